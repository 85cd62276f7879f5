"""Ascend C. `semantics` has the meaning of its calls, and `python` lets pyasc kernels make them."""
