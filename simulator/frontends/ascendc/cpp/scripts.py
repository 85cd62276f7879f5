"""Runs a project's own shell script. It finds our compiler and CMake package in place of the toolkit's."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from simulator.frontends.ascendc.cpp.session import run_command
from simulator.frontends.ascendc.cpp.toolchain import compiler

__all__ = ["run_shell_script"]

_TOOLKIT = Path(__file__).with_name("toolkit")
_HOMES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_CANN_PACKAGE_PATH")


def run_shell_script(script: Path, arguments: Sequence[str]) -> int:
    compiler()  # says at once what to install
    folders = [_TOOLKIT / "bin", Path(sys.executable).parent, os.environ.get("PATH", os.defpath)]
    environment = {
        **dict.fromkeys(_HOMES, str(_TOOLKIT)),
        "PATH": os.pathsep.join(map(str, folders)),
        "NPU_DOJO_PYTHON": sys.executable,
        "ASC_DIR": str(_TOOLKIT / "cmake"),
        "CMAKE_TOOLCHAIN_FILE": str(_TOOLKIT / "cmake/toolchain.cmake"),
        "BASH_ENV": str(_TOOLKIT / "bash_env.sh"),
    }
    # Bash takes a byte order mark or a carriage return for a part of a command.
    text = os.fsdecode(script.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    if "\r\n" in text or len(text) != len(os.fsdecode(script.read_bytes())):
        return run_command(["bash", "-c", text.replace("\r\n", "\n"), str(script), *arguments], environment)
    return run_command(["bash", str(script), *arguments], environment)
