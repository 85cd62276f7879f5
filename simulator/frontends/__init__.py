"""Vendor vocabulary in, IR out. Each dialect is a package with a module `entry` that has a `stage`."""

from collections.abc import Sequence
from importlib import import_module

from simulator.compiler.ir.arguments import ArgumentSpec
from simulator.compiler.ir.program import DIALECTS, Program
from simulator.compiler.ir.serial import MAX_OPS
from simulator.compiler.ir.verify_tensors import TENSOR_DIALECTS
from simulator.errors import KernelError
from simulator.frontends.missing import lack_behind

__all__ = ["PACKAGES", "runnable", "stage"]

PACKAGES = {"tla": f"{__name__}.tla", "asc": f"{__name__}.ascendc.python", "pypto": f"{__name__}.pypto"}


def stage(dialect: str, kernel: object, specs: Sequence[ArgumentSpec]) -> Program:
    """Traces a kernel for arguments of these types and shapes. Raises `KernelError` if it breaks a rule."""
    if dialect not in DIALECTS:
        raise ValueError(f"unknown dialect {dialect!r}")
    try:
        return import_module(f"{PACKAGES[dialect]}.entry").stage(kernel, specs)
    except KernelError as error:
        if error.diagnostic.code == "invalid-kernel" and (lack := lack_behind(error)):
            raise KernelError(lack._replace(location=error.diagnostic.location)) from None
        raise


def runnable(program: Program, limit: int = MAX_OPS) -> Program:
    """Returns what the machine runs for a verified program: itself, or its tensor ops lowered."""
    if program.dialect not in TENSOR_DIALECTS:
        return program
    from simulator.compiler.lowering import lower

    return lower(program, limit)
