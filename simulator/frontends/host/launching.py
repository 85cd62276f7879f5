"""Compiles and launches for a host script, whatever its dialect."""

import linecache
import sys
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from simulator.compiler.execution import run
from simulator.compiler.ir.arguments import ArgumentSpec, TensorSpec
from simulator.compiler.ir.program import Program
from simulator.compiler.ir.verify import verify
from simulator.diagnostics import Diagnostic, Location
from simulator.errors import KernelError
from simulator.frontends import runnable, stage
from simulator.frontends.host.blas import one_blas_thread
from simulator.frontends.host.observer import as_plain_text, current, refusal, reported, warn
from simulator.frontends.host.prints import printed_lines
from simulator.frontends.host.progress import Progress
from simulator.frontends.host.replicas import only_identical_blocks_race
from simulator.isa.code import walk
from simulator.machine import GlobalTensor, Limits
from simulator.machine.memory.arguments import groups_of
from simulator.trace.events import Shape, Trace

__all__ = ["LaunchError", "compile_kernel", "launch", "sources_of"]

MAX_BLOCKS = 65535  # what the hardware's launch descriptor holds
_MAX_LOWERED_OPS = 1_000_000
_UNLIMITED = Limits(steps=None, instructions=None, seconds=None)  # Ctrl-C ends an endless kernel.


class LaunchError(KernelError):
    """A launch found a fault. `diagnostic` is the first, and `trace` has the others and the timeline."""

    __module__ = "simulator.host.launch"  # A traceback then shows the public import path.

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace.diagnostics[0])
        self.trace = trace

    def __str__(self) -> str:
        return "\n".join(map(as_plain_text, self.trace.diagnostics))


def compile_kernel(dialect: str, kernel: object, specs: Sequence[ArgumentSpec]) -> Program:
    """Stages and verifies a kernel. Raises `KernelError` if it breaks a rule."""
    try:
        program = stage(dialect, kernel, specs)
        verify(program)
        program = runnable(program, _MAX_LOWERED_OPS)
    except KernelError as error:
        raise reported(error.diagnostic) from None
    current().compiled(dialect, kernel, specs)
    return program


@one_blas_thread()
def launch(
    program: Program,
    buffers: Sequence[np.ndarray | GlobalTensor],
    scalars: Sequence[int | float] = (),
    *,
    blocks: int = 1,
    dynamic_ub: int = 0,
    log_writes: bool = False,
    shapes: Sequence[ArgumentSpec] = (),
) -> Trace:
    """Runs a program in place on flat bytes (see `host_array`). Raises `LaunchError` if it has a fault.

    `shapes` has the layout of each buffer among its tensors, by which the debugger names elements.
    """
    if not isinstance(blocks, int) or not 1 <= blocks <= MAX_BLOCKS:
        raise refusal("usage.host-blocks", got=repr(blocks), limit=MAX_BLOCKS)
    given = [each if isinstance(each, GlobalTensor) else GlobalTensor(each) for each in buffers]
    tensors = [each if each.data.flags.writeable else each._replace(data=each.data.copy()) for each in given]
    log_writes = log_writes or current().logs_writes
    before = copies_of(tensors) if current().keeps_values and not current().timing_only else None
    with (progress := Progress()).launch(program.name, blocks):
        options = {"dynamic_ub": dynamic_ub, "log_writes": log_writes, "allowed": current().allowed}
        options |= {"timing_only": current().timing_only, "non_finite": not current().timing_only}
        simulate = partial(run, program, tensors, scalars, limits=_UNLIMITED, **options)
        trace = simulate(blocks=blocks, progress=progress.advance, pulse=progress.pulse)
    if only_identical_blocks_race(program, trace):
        warn("race.host-replicas", kernel=program.name, blocks=blocks)
        printed, trace = trace.printed, simulate(blocks=1)  # The races may have hidden other faults.
        trace.printed = printed
    layouts = [spec for spec in shapes if isinstance(spec, TensorSpec)]
    trace.shapes = {index: Shape(*spec[:4]) for index, spec in enumerate(layouts)}
    if before is not None:
        again = options | {
            "blocks": trace.blocks,
            "limits": _UNLIMITED,
            "keep_values": True,
            "non_finite": False,
        }
        trace.again = one_blas_thread()(lambda: run(program, copies_of(before), scalars, **again))
    trace.sources = sources_at(_locations_in(program)) | sources_of(trace.diagnostics)
    if trace.printed:
        sys.stdout.write("".join(f"{line}\n" for line in printed_lines(program, trace)))
    sys.stdout.flush()
    current().launched(trace)
    if not trace.passed:
        raise LaunchError(trace)
    for buffer, original, used in zip(program.buffers, given, tensors, strict=False):
        if used is not original and not np.array_equal(used.data, original.data):
            raise refusal("usage.host-read-only", name=buffer.name)
    return trace


def copies_of(tensors: Sequence[GlobalTensor]) -> list[GlobalTensor]:
    """The copies overlap as the tensors do."""
    copies = list(tensors)
    for group in groups_of(tensors):
        whole = np.empty(max(offset + size for _, offset, size, *_ in group), np.uint8)
        for index, offset, size, *_ in group:
            copies[index] = tensors[index]._replace(data=whole[offset : offset + size])
            copies[index].data[:] = tensors[index].data
    return copies


def sources_of(diagnostics: Sequence[Diagnostic]) -> dict[str, str]:
    """Returns the text of each file that these diagnostics quote."""
    return sources_at(at for each in diagnostics for at in (each.location, *(n.location for n in each.notes)))


def _locations_in(program: Program) -> list[Location]:
    """Returns every location that an event or an allocation can have. A long run has far fewer ops."""
    # These two make no event, and an `asc` kernel's first ones have the location of its launch.
    ops = (op for op in walk(program.body) if op.name not in ("on_core", "configure"))
    return [op.location for op in ops] + [buffer.location for buffer in program.buffers]


def sources_at(locations: Iterable[Location]) -> dict[str, str]:
    files = dict.fromkeys(line.file for location in locations for line in location)
    return {file: "".join(linecache.getlines(file)) for file in files}
