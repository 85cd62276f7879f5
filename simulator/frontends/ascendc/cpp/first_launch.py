"""Runs a program up to its first launch, and gives that launch tensors which the host has never seen.

The program is ended afterwards. So only the kernel's instructions can bring about a result.
"""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.diagnostics import Diagnostic
from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp.channel import Ended, Kind
from simulator.frontends.ascendc.cpp.device import Allocation, Device
from simulator.frontends.ascendc.cpp.launches import Launcher, Request, request_in
from simulator.frontends.ascendc.cpp.process import Process
from simulator.frontends.ascendc.cpp.stops import stop_of
from simulator.frontends.ascendc.semantics.state import CHIP
from simulator.frontends.host.observer import Observer, observing
from simulator.isa.code import Op
from simulator.isa.declarations import require
from simulator.machine import GlobalTensor, Options
from simulator.trace.events import Printed, Trace

_DEVICE_BYTES = 256 << 20
_MOST_PRINTED = 4096  # characters of the host's


class Launched(NamedTuple):
    trace: Trace
    ops: list[Op]  # of the calls that ran


class _Unheard(Observer):
    """The host's copies are not judged."""

    def warned(self, diagnostic: Diagnostic) -> None:
        pass


def first_launch(
    process: Process, tensors: Sequence[GlobalTensor], options: Options, fixed_blocks: bool, chip: str = ""
) -> Launched:
    """With `fixed_blocks`, the launch must ask for those of `options`. With `chip`, it must be for that."""
    launcher = Launcher(process.channel, Device(_DEVICE_BYTES), process.lines)
    try:
        with observing(_Unheard()):
            request = _until_launch(process, launcher.device)
        require(not fixed_blocks or request.blocks == options.blocks, "it made a launch of its own")
        require(chip in ("", request.facts.chip), "it is for another chip")
        _put_in(tensors, request, launcher.device)
        trace = launcher.launch(request, options)
        # A workspace may be far larger than the tensors, and nobody asks what it lacks.
        trace.unwritten = {index: gaps for index, gaps in trace.unwritten.items() if index < len(tensors)}
    except Ended:
        trace = _refused(fault("invalid-kernel.cpp-no-launch"))
    except KernelError as error:
        trace = _refused(error)
    if error_at_end := process.limit_hit():
        trace.diagnostics, trace.cycles = [error_at_end.diagnostic], None
    trace.printed[:0] = [Printed("host", line) for line in process.printed()[:_MOST_PRINTED].splitlines()]
    return Launched(trace, launcher.ops())


def _refused(error: KernelError) -> Trace:
    return Trace("", CHIP.name, 0, diagnostics=[error.diagnostic])


def _until_launch(process: Process, device: Device) -> Request:
    channel = process.channel
    channel.take(channel.receive().body_size)  # its greeting
    while (message := channel.receive()).kind != Kind.LAUNCH:
        if message.kind == Kind.STOP:
            raise stop_of(message, channel, process.lines)
        device.answer(message, channel)
    return request_in(message)


def _put_in(tensors: Sequence[GlobalTensor], request: Request, device: Device) -> None:
    """The tensors replace the memory of the first pointers, and become the trace's first allocations."""
    numbers = list(dict.fromkeys(number for number, _ in request.parameters))[: len(tensors)]
    found = [device.allocations[number].size for number in numbers if number in device.allocations]
    wanted = [len(tensor.data) for tensor in tensors]
    if found != wanted:
        raise fault("invalid-kernel.cpp-case-tensors", (request.line,), found=found, wanted=wanted)
    given = {
        number: Allocation("", request.line, len(tensor.data), tensor.data, tensor.blank)
        for number, tensor in zip(numbers, tensors, strict=True)
    }
    device.allocations = given | {n: each for n, each in device.allocations.items() if n not in given}
