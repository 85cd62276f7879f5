"""The parent's side of a C++ submission: it asks the child for an executable, and runs that on a case."""

import json
import os
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.course.challenge import Challenge
from grader.course.cpp_submission import tree_of
from grader.course.source import Submission, read_bytes
from grader.messages import fault
from grader.runners import limits
from grader.runners.native import hosts, prepare_for
from grader.runners.native.builder import PROGRAM, SOURCES
from grader.runners.replies import Refusal, read_refusal
from grader.runners.stagers import Stager
from simulator.compiler.ir.arguments import TensorSpec
from simulator.compiler.ir.program import Program
from simulator.diagnostics import Diagnostic, Location
from simulator.errors import KernelError
from simulator.frontends.ascendc.cpp import sources
from simulator.frontends.ascendc.cpp.process import Image, Names, Start, running, start_here
from simulator.frontends.ascendc.cpp.toolchain import compiler, shared_cache
from simulator.isa.code import Block
from simulator.messages import using_dialect

if TYPE_CHECKING:
    from grader.cases import Case
    from simulator.machine import GlobalTensor, Options
    from simulator.trace.events import Trace

_NEEDED_TO_RUN = ("numpy.random", "simulator.frontends.ascendc.cpp.first_launch")


class Build:
    """The `Order` for C++. One executable serves all its cases."""

    def __init__(
        self, challenge: Challenge, submission: Submission, cases: Sequence["Case"], start: Start | None
    ) -> None:
        prepare_for(challenge)
        self.challenge, self.tree = challenge, tree_of(submission, challenge)
        is_kernel = challenge.form == "kernel"
        self.launches = list(dict.fromkeys(hosts.launch_of(challenge.kernel, c) for c in cases if is_kernel))
        self.texts, self.start = self.tree.texts, start or start_here
        self._cases, self._scratch = cases, tempfile.TemporaryDirectory(prefix="npu-dojo-")
        self._folder = Path(self._scratch.name).resolve()
        paths = {str(self._folder / SOURCES / path): file for path, file in self.tree.files.items()}
        for path, file in paths.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(file.text.encode(errors="replace"))
        self.names = Names({path: file.shown for path, file in paths.items()}, self.tree.kernel_line)

    def send(self, stager: Stager) -> None:
        challenge, case = self.challenge, self._cases[0]
        tensors = [each.name for each in case.arguments if isinstance(each.spec(), TensorSpec)]
        # The sandbox's child starts with no variables, and must find the same compiler and prepared files.
        variables = {"XDG_CACHE_HOME": str(shared_cache().parents[1]), "CXX": os.environ.get("CXX", "")}
        stager.send(
            {
                "dialect": challenge.dialect,
                "file": challenge.file,
                "folder": "",
                "kernels": [challenge.kernel],
            }
            | {"scratch": str(self._folder), "compiler": compiler()[0], "variables": variables}
            | {"form": challenge.form, "units": self.tree.units, "name": challenge.kernel, "tensors": tensors}
            | {
                "chip": challenge.chip,
                "launches": self.launches,
                "shown": hosts.shown_launch(challenge.kernel, case),
            }
        )

    def receive(self, stager: Stager) -> "dict[str, Any]":
        for module in _NEEDED_TO_RUN:  # They load while the compiler works.
            import_module(module)
        try:
            built = self._read(stager.receive())
        except KernelError as error:
            built = Refusal(error.diagnostic, on_import=True)
        return dict.fromkeys((case.name for case in self._cases), built)

    def _read(self, reply: bytes) -> "Executable | Refusal":
        if not reply.startswith(b'{"built": "'):
            refusal = read_refusal(reply)
            return refusal._replace(diagnostic=self._renamed(refusal.diagnostic))
        image = read_bytes(self._folder / PROGRAM, limits.MAX_PROGRAM_BYTES)
        if len(image) > limits.MAX_PROGRAM_BYTES:
            raise fault("limit-exceeded.program-size", limit=limits.MAX_PROGRAM_BYTES >> 20)
        return Executable(self, Image(image, self.names), json.loads(reply)["built"])

    def close(self) -> None:
        self._scratch.cleanup()

    def _renamed(self, found: Diagnostic) -> Diagnostic:
        """The compiler saw copies of the files."""

        def known(location: Location) -> Location:
            return tuple(self.names.line(line) for line in location if self.names.shown(line.file))

        fields = {
            name: value.replace(f"{self._folder / SOURCES}/", "") if isinstance(value, str) else value
            for name, value in found.fields.items()
        }
        location = known(found.location)
        if found.key == "invalid-kernel.cpp-signature":
            location = (self.tree.kernel_line,)
        notes = tuple(note._replace(location=known(note.location)) for note in found.notes)
        return found._replace(fields=fields, location=location, notes=notes)


class Executable:
    def __init__(self, build: Build, image: Image, operator: str) -> None:
        self._challenge, self._launches = build.challenge, build.launches
        self._texts, self._start = build.texts, build.start
        self._image, self._operator = image, operator

    def run(
        self, case: "Case", tensors: Sequence["GlobalTensor"], numbers: dict[str, Any], options: "Options"
    ) -> tuple["Trace", Program]:
        """Also returns the calls that ran, as the body of a program."""
        from simulator.frontends.ascendc.cpp.first_launch import first_launch
        from simulator.frontends.ascendc.cpp.spelling import SUFFIX

        challenge, arguments = self._challenge, list[str]()
        if challenge.form == "operator":
            arguments = [self._operator, *hosts.operator_arguments(case, numbers)]
        elif challenge.form == "kernel":
            sizes = [len(tensor.data) for tensor in tensors]
            index = self._launches.index(hosts.launch_of(challenge.kernel, case))
            arguments = [str(index), *hosts.kernel_arguments(case, sizes, numbers)]
        for file, text in self._texts.items():
            sources.set_text(file, text)
        with running(self._image, arguments, self._start) as process, using_dialect(SUFFIX):
            trace, ops = first_launch(process, tensors, options, challenge.form == "kernel", challenge.chip)
        body = Block([], ops, [])
        return trace, Program(trace.kernel, challenge.dialect, trace.chip, [], {}, [], [], [], [], [], body)
