"""Runs one launch of a C++ program: each core's calls become its stream of instructions."""

import json
import os
import struct
import sys
from collections.abc import Generator
from typing import Any

from simulator import machine
from simulator.diagnostics import Diagnostic, Line, Location, Note
from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp import sources
from simulator.frontends.ascendc.cpp.channel import Channel, Ended, Kind, Message
from simulator.frontends.ascendc.cpp.device import Device
from simulator.frontends.ascendc.cpp.flags import KernelFacts, cross_flags, local_flags
from simulator.frontends.ascendc.cpp.lines import Lines
from simulator.frontends.ascendc.cpp.sites import Site, Staged
from simulator.frontends.ascendc.semantics.enums import KernelType
from simulator.frontends.ascendc.semantics.state import CHIP, CORES, paired_vectors
from simulator.frontends.host.blas import one_blas_thread
from simulator.frontends.host.launching import MAX_BLOCKS, sources_at, sources_of
from simulator.frontends.host.observer import current
from simulator.frontends.host.progress import progress_line
from simulator.isa import dtypes
from simulator.isa.declarations import Buffer, Declarations
from simulator.machine.core import Core
from simulator.machine.units.scalar import Junk, await_loads
from simulator.messages import current_language
from simulator.trace.events import Trace

NO_LIMITS_VARIABLE = "NPU_DOJO_NO_LIMITS"
_WANTS_REPLY, _FINISHED = 1, 2  # the last word of a batch; see `runtime/cores.cpp`
_MAX_CALLS = 1_000_000  # of one core
_REPLIES_IN_A_TURN = 64  # A core may be waiting for a value in GM that another core will write.


class Launcher:
    """Of one running program."""

    def __init__(self, channel: Channel, device: Device, lines: Lines) -> None:
        self.channel, self.device, self.lines = channel, device, lines
        self._sites: list[Site] = []
        self._staged: dict[tuple[KernelFacts, str], dict[int, Staged]] = {}  # by the sites' numbers
        self._limited = NO_LIMITS_VARIABLE not in os.environ
        self._line = Line("", 0)  # of the launch
        self._stopped: KernelError | None = None

    def stop_of(self, message: Message) -> KernelError:
        """Returns the error for a program that says it cannot go on."""
        line, key, text = message.fields()
        places = struct.unpack(f"{message.body_size // 4}i", self.channel.take(message.body_size))
        sources.remember(line.file)
        return KernelError(
            Diagnostic(key, {"text": text}, (line,) if line.file else self.lines.location_of(places))
        )

    @one_blas_thread()
    def launch(self, message: Message) -> Trace:
        self._line, described, numbers = message.fields()
        kernel, (blocks, *arguments) = json.loads(described), map(int, numbers.split())
        sources.remember(self._line.file)
        if not 1 <= blocks <= MAX_BLOCKS:
            raise fault("invalid-kernel.cpp-blocks", (self._line,), got=blocks, limit=MAX_BLOCKS)
        kind = KernelType.__members__.get(kernel["type"])
        if kind is None or kind not in CORES:
            raise fault("unsupported.cpp-name", (self._line,), text=f"KERNEL_TYPE_{kernel['type']}")
        facts, allocations = KernelFacts(kind, kernel["joins_blocks"]), self.device.allocations
        names = dict(reversed(list(zip(arguments, kernel["parameters"], strict=False))))
        buffers = [
            Buffer(names.get(number, each.name), "gm", "argument", location=(each.line,))
            for number, each in allocations.items()
        ]
        flags = local_flags()[0], cross_flags(facts.joins_blocks)
        declared = Declarations(kernel["name"], CHIP.name, CORES[kind], buffers, (), *flags)
        loaded = machine.Kernel(declared._replace(paired_vectors=paired_vectors(kind)))
        indices = {number: index for index, number in enumerate(allocations)}
        with progress_line(kernel["name"], blocks, current_language()) as progress:
            options = machine.Options(
                blocks, limits=machine.Limits(None, None), allowed=current().allowed, progress=progress
            )
            tensors = [each.tensor() for each in allocations.values()]
            trace = machine.run(
                loaded, lambda core: self._stream(core, facts, loaded, indices), tensors, options
            )
        for number, index in indices.items():
            allocations[number].blank = index in trace.unwritten and bool(trace.unwritten[index].all())
        trace.sources = sources_at([(self._line,), *(site.location for site in self._sites)])
        trace.sources |= sources_of(trace.diagnostics)
        sys.stdout.write("".join(f"{line.text.rstrip()}\n" for line in trace.printed))
        sys.stdout.flush()
        return trace

    def _batch(self, core: Core, reply: int) -> list[int]:
        """Lets a core's C++ code run on, and returns the calls that it made."""
        if self._stopped:
            raise self._stopped
        try:
            self.channel.give_turn(
                core.block, core.kind == "cube", core.sub_block, max(len(core.neighbours) - 1, 1), reply
            )
            while (message := self.channel.receive()).kind == Kind.SITE:
                line, name, description = message.fields()
                sources.remember(line.file)
                location = (line,) if line.file else self.lines.location_of([line.number]) or (self._line,)
                self._sites.append(Site(name, description, location))
            if message.kind == Kind.BATCH:
                return memoryview(message.head).cast("q").tolist()
            self._stopped = (
                self.stop_of(message)
                if message.kind == Kind.STOP
                else fault("invalid-kernel.cpp-in-kernel", message.fields()[:1])
            )
        except Ended:
            self._stopped = fault("invalid-kernel.cpp-ended", (self._line,))
        raise self._stopped

    def _stream(
        self, core: Core, facts: KernelFacts, kernel: machine.Kernel, indices: dict[int, int]
    ) -> Generator[None, Any, None]:
        staged, kept = self._staged.setdefault((facts, core.kind), {}), [0]
        if core.kind == "vector":  # The vendor's compiler adds these barriers.
            core.settings["vector_barriers"] = 1
        reply = calls = replies = 0
        site: Staged | None = None
        while True:
            words, position, result = self._batch(core, reply), 0, None
            pause = words.pop()
            while position < len(words):
                number = words[position]
                site = staged.get(number) or staged.setdefault(
                    number, self._sites[number].staged(facts, kernel, core.kind)
                )
                run, count, handles, allocations, elements, gives, _ = site
                operands = words[position + 1 : (position := position + 1 + count)]
                for each in handles:
                    operands[each] = kept[operands[each]]
                for each in allocations:
                    operands[each] = indices[operands[each]]
                for each, element in elements:
                    operands[each] = element(operands[each])
                result = yield from run(core, operands)
                if gives == "handle":
                    kept.append(result)
                calls += 1
            if pause == _FINISHED or site is None:
                return
            if calls > _MAX_CALLS and self._limited:
                raise fault("limit-exceeded.cpp-calls", site.location, limit=_MAX_CALLS)
            if pause == _WANTS_REPLY:
                reply, replies = _bits(core, result, site.location), replies + 1
                if not replies % _REPLIES_IN_A_TURN:
                    yield None


def _bits(core: Core, value: Any, location: Location) -> int:
    """A C++ variable cannot carry the mark of unwritten bytes, so they are reported as they enter it."""
    await_loads(core, core.scalar.epoch)
    if isinstance(value, Junk):
        found = core.launch.origins.explain(value.origin, Note("cpp-into-variable", {}, location))
        core.launch.report(found._replace(key="uninitialized-read.cpp-variable", severity="warning"))
        return 0
    return dtypes.wrap(value if isinstance(value, int) else int.from_bytes(value.tobytes(), "little"), "i64")
