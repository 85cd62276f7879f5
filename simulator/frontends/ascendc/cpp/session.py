"""Runs a command, and serves as the device of every Ascend C program that it starts."""

import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp import sources
from simulator.frontends.ascendc.cpp.channel import (
    GREETING,
    SOCKET_VARIABLE,
    Channel,
    Ended,
    Kind,
    Message,
    refusal_in,
)
from simulator.frontends.ascendc.cpp.device import Device
from simulator.frontends.ascendc.cpp.launches import Launcher, request_in
from simulator.frontends.ascendc.cpp.lines import Lines
from simulator.frontends.ascendc.cpp.stops import stop_of
from simulator.frontends.host.observer import current
from simulator.frontends.host.progress import Progress
from simulator.isa.chips import CHIPS
from simulator.machine import Limits, Options

__all__ = ["run_command"]

_VERSION = b"2"
_SECONDS_BETWEEN_LOOKS = 0.01


class _Program:
    def __init__(self, connection: socket.socket) -> None:
        self.channel, self.device, self.progress = Channel(connection), Device(), Progress()
        self.launcher: Launcher | None = None
        self.has_invalid_outputs = False

    def serve(self) -> bool:
        """Answers the messages that have arrived. Returns False once the program has ended, or must end."""
        try:
            while self._answer(self.channel.receive()):
                if not self.channel.has_unread():
                    return True
        except KernelError as error:
            current().failed(error.diagnostic)
        except Ended:
            pass
        return False

    def _answer(self, message: Message) -> bool:
        channel, device = self.channel, self.device
        if message.kind == Kind.REFUSED:
            found = refusal_in(message)
            for line in found.location:
                sources.remember(line.file)
            raise KernelError(found)
        if self.launcher is None:
            executable = Path(os.fsdecode(channel.take(message.body_size)))
            if message.head != GREETING + _VERSION:
                raise fault("usage.cpp-other-version", path=str(executable))
            self.launcher = Launcher(channel, device, Lines(executable.read_bytes))
        elif message.kind == Kind.STOP:
            stop = stop_of(message, channel, self.launcher.lines)
            if self.has_invalid_outputs and stop.diagnostic.key == "invalid-kernel.cpp-crash-abort":
                return False  # The host's own check has failed, with `assert`.
            raise stop
        elif message.kind == Kind.LAUNCH:
            return self._launch(self.launcher, message)
        else:
            device.answer(message, channel)
        return True

    def _launch(self, launcher: Launcher, message: Message) -> bool:
        request = request_in(message)
        with self.progress.launch(request.name, request.blocks):
            options = Options(limits=Limits(None, None), allowed=current().allowed)
            options = options._replace(progress=self.progress.advance, pulse=self.progress.pulse)
            options = options._replace(keep_values=current().keeps_values)
            timing = current().timing_only
            trace = launcher.launch(request, options._replace(timing_only=timing, non_finite=not timing))
        printed = "".join(f"{line.text.rstrip()}\n" for line in trace.printed)
        if not trace.passed:
            print(printed, end="", flush=True)
        self.has_invalid_outputs = trace.timing_only
        current().launched(trace)
        if trace.passed:  # The program prints the lines itself, since a script may have redirected it.
            data, nanoseconds = os.fsencode(printed), round((trace.cycles or 0) / CHIPS[trace.chip].clock_ghz)
            self.channel.give_turn(-1, False, len(data), 0, nanoseconds)
            if data:
                self.channel.send(data)
        return trace.passed


def run_command(command: Sequence[str], environment: Mapping[str, str] = {}, shown_as: str = "") -> int:
    """Returns its status. Launches and faults go to the current observer. No process is left behind.

    `shown_as` is what the program finds in `argv[0]`.
    """
    sys.stdout.flush()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/device")  # A socket's path must be short.
        listener.listen()
        process = subprocess.Popen(
            [shown_as or command[0], *command[1:]],
            executable=command[0],
            env={**os.environ, **environment, SOCKET_VARIABLE: address},
            start_new_session=True,
        )
        try:
            _serve(listener, process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode < 0:
        current().failed(
            fault("invalid-kernel.cpp-signal", text=signal.Signals(-process.returncode).name).diagnostic
        )
    return process.returncode if process.returncode >= 0 else 1


def _serve(listener: socket.socket, process: subprocess.Popen[bytes]) -> None:
    programs: dict[socket.socket, _Program] = {}
    try:
        while True:
            ended = process.poll() is not None
            ready = select.select([listener, *programs], [], [], 0 if ended else _SECONDS_BETWEEN_LOOKS)[0]
            if ended and not ready:
                return
            for program in programs.values():
                program.progress.pulse()
            for each in ready:
                if each is listener:
                    connection = listener.accept()[0]
                    programs[connection] = _Program(connection)
                elif not programs[each].serve():
                    programs.pop(each)
                    each.close()  # The program ends when it sees this.
    finally:
        for each in programs:
            each.close()
