"""The fork server. It imports the dialects once, so that a child costs a fork instead of a new Python.

A child inherits this process's memory. So the server never reads a request or a reply, and never loads a
challenge: it holds nothing of any submission, case or seed.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import NoReturn

assert sys.platform == "linux"

_PRELOADED = ("difflib", "traceback", "unicodedata", "encodings.ascii")


def main(job: str, libraries: str, hidden: str = "[]") -> None:
    packages = json.loads(libraries)
    sys.path += [path for path in packages if path not in sys.path]
    try:
        from grader.runners.sandbox.confinement import Confinement

        confinement = Confinement(list(map(Path, packages)), list(map(Path, json.loads(hidden))))
        if job == "probe":
            confinement.apply(None, steps=1)
            os._exit(0)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")

    from grader.runners import child

    def confine(request: child.Request) -> None:
        folder = Path(request["folder"]) if request["folder"] else None
        confinement.apply(folder, steps=1 + len(request["kernels"]))

    def become_child(streams: list[int]) -> NoReturn:
        try:
            os.setsid()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.closerange(len(streams), os.sysconf("SC_OPEN_MAX"))
            sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
            child.main(confine)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    for name in _PRELOADED:
        importlib.import_module(name)
    channel = socket.socket(fileno=os.dup(0))
    while True:
        dialect, streams, _, _ = socket.recv_fds(channel, 64, 3)
        if not dialect:
            return
        child.preload(dialect.decode())
        gc.freeze()  # A child's collector would copy every page that it visits.
        if not (pid := os.fork()):
            become_child(streams)
        for stream in streams:
            os.close(stream)
        with contextlib.suppress(OSError):  # If the grader has exited, still kill the child.
            channel.send(b"%d" % pid)
            channel.recv(16)
        os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(OSError):
            channel.send(b"%d" % status)
