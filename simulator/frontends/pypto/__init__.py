"""PyPTO 0.2.0. A kernel stages to tensor ops, which `simulator.compiler.lowering` schedules.

Each module's `__all__` is its share of the vendor's `pypto` namespace.
"""

from simulator.frontends.pypto import methods as methods  # It completes the class `Tensor`.
