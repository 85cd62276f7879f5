"""Takes the command line of the vendor's compiler, for the scripts and CMake projects that call it."""

import argparse
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from simulator.errors import KernelError
from simulator.frontends.ascendc.cpp import build
from simulator.frontends.ascendc.cpp.channel import tell_session

_SOURCES = (".asc", ".cpp", ".cc", ".cxx", ".cce", ".c")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bisheng", add_help=False, allow_abbrev=False)
    parser.add_argument("-o", type=Path)
    parser.add_argument("--npu-arch", default=build.ARCHITECTURES[0])
    parser.add_argument("-c", "-dc", action="store_true")
    for flag in ("-shared", "-MD", "-MMD", "--version"):
        parser.add_argument(flag, action="store_true")
    for option in ("-I", "-isystem", "-D", "-U", "-include", "-MF", "-MT", "-L", "-l", "-x"):
        parser.add_argument(option, action="append", default=[])
    return parser


def _objects_in(path: Path) -> list[Path]:
    """A library of ours is a zip of objects. They are linked into the program, so there is one runtime."""
    if not zipfile.is_zipfile(path):
        return [path]
    with zipfile.ZipFile(path) as library:
        return [build.kept_object(library.read(name)) for name in library.namelist()]


def write_library(output: Path | BinaryIO, objects: Sequence[Path]) -> None:
    with zipfile.ZipFile(output, "w") as library:
        for position, path in enumerate(objects):
            library.write(path, f"{position}.o")


def run(words: list[str]) -> None:
    """Options that concern the vendor's code generation, and the toolkit's own libraries, are dropped."""
    args, rest = _parser().parse_known_args(words)
    if args.version:
        print("bisheng of NPU Dojo")
        return
    files = [Path(word) for word in rest if not word.startswith("-")]
    files += [
        path
        for name in args.l
        for folder in args.L
        for suffix in (".so", ".a")
        if (path := Path(folder, f"lib{name}{suffix}")).exists()
    ]
    more = [word for word in rest if word.startswith("-std=") and word[-2] == "2"]
    more += [f"-U{name}" for name in args.U] + [word for name in args.include for word in ("-include", name)]
    settings = build.Settings(args.npu_arch, args.I + args.isystem, args.D, more)
    dependencies = (
        ["-MD", "-MF", args.MF[0], *(word for each in args.MT for word in ("-MT", each))] if args.MF else []
    )
    objects = []
    for path in files:
        is_source = path.suffix in _SOURCES or (args.x and path.suffix not in (".o", ".a", ".so"))
        objects += [build.compile_source(path, settings, dependencies)] if is_source else _objects_in(path)
    objects = list(dict.fromkeys(objects))  # A library may be named twice.
    output = args.o or Path(files[0].with_suffix(".o").name if args.c else "a.out")
    output.unlink(missing_ok=True)
    if args.shared:
        write_library(output, objects)
    else:
        shutil.copy(objects[0] if args.c else build.link(objects), output)


if __name__ == "__main__":
    try:
        run(sys.argv[1:])
    except KernelError as error:
        tell_session(error.diagnostic)
        sys.exit(1)
