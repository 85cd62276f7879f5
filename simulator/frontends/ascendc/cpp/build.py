"""Builds an executable from Ascend C sources. Whatever has not changed comes from the cache."""

import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp.compile_errors import diagnostic_of
from simulator.frontends.ascendc.cpp.lines import MARKER
from simulator.frontends.ascendc.cpp.rewrite import MARKS, rewritten
from simulator.frontends.ascendc.cpp.toolchain import INCLUDE, cache_path, cached, run_compiler
from simulator.messages import catalogue, current_language

__all__ = ["Settings", "build", "compile_source", "is_executable", "link"]

ARCHITECTURES = ("dav-2201", "dav-3510")
GREETING = b"NPU Dojo executable "  # and the version of the messages; see `runtime/transport.cpp`
_RUNTIME = INCLUDE.with_name("runtime")
_LANGUAGE = (
    "-std=gnu++17",
    "-fno-sanitize=undefined",
    "-w",
    "-Wno-c++11-narrowing",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-fno-caret-diagnostics",
)
_PREDEFINED = ("DOJO_BUILD", "__NPU_ARCH__=2201", "__CCE_AICORE__=220")
# Hooks on raw accesses, with the lines that they stand on. Programs hold names of other chips in templates,
# so a template's body is parsed only when it is used.
_CODE = (
    *("-O0", "-gline-tables-only", f"-fdebug-compilation-dir={MARKER}", "-fdelayed-template-parsing"),
    *("-fsanitize=thread", "-ferror-limit=1"),
    *("-mllvm", "-tsan-instrument-read-before-write", "-mllvm", "-tsan-instrument-func-entry-exit=0"),
    *("-mllvm", "-tsan-instrument-atomics=0"),
)


class Settings(NamedTuple):
    architecture: str = ARCHITECTURES[0]
    include_folders: Sequence[str | Path] = ()
    definitions: Sequence[str] = ()  # each NAME or NAME=VALUE
    more: Sequence[str] = ()  # further options for the preprocessor and the compiler


def is_executable(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF" and GREETING in file.read()


def build(sources: Sequence[Path], settings: Settings, objects: Sequence[Path] = ()) -> Path:
    """Returns the executable, which lies in the cache. Raises `KernelError` for the first error."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return link([*pool.map(partial(compile_source, settings=settings), sources), *objects])


def compile_source(source: Path, settings: Settings, dependencies: Sequence[str] = ()) -> Path:
    """Returns the object file. `dependencies` are options that make the compiler list the headers."""
    if settings.architecture != ARCHITECTURES[0]:
        raise fault("unsupported.cpp-architecture", name=settings.architecture)
    folders = [*(Path(folder).absolute() for folder in settings.include_folders), INCLUDE]
    options = [f"-I{folder}" for folder in folders] + [
        f"-D{each}" for each in (*_PREDEFINED, *settings.definitions)
    ]
    options += ["-include", str(INCLUDE / "dojo/builtins.h"), *settings.more, *dependencies]
    text = _checked([*_LANGUAGE, "-O0", *options, "-E", "-x", "c++", source.absolute()])

    standard = [option for option in settings.more if option.startswith("-std=")]

    def compile_to(target: Path) -> None:
        plain = target.with_suffix(".cpp")
        plain.write_bytes(os.fsencode(rewritten(os.fsdecode(text))))
        _checked(
            [*_LANGUAGE, *_CODE, *standard, *(f"-D{mark}=" for mark in MARKS), "-c", plain, "-o", target]
        )

    return cached(
        cache_path(".o", text, *settings.more, Path(__file__).read_bytes(), _rewriter()), compile_to
    )


def kept_object(data: bytes) -> Path:
    return cached(cache_path(".o", data), lambda target: target.write_bytes(data))


def link(objects: Sequence[Path]) -> Path:
    runtime = _runtime()
    path = cache_path(".out", *(each.read_bytes() for each in objects), *map(str, runtime))
    return cached(path, lambda target: _checked([*objects, *runtime, "-o", target]))


def _checked(arguments: Sequence[object]) -> bytes:
    done = run_compiler(arguments)
    if done.returncode:
        raise KernelError(diagnostic_of(done.stderr.decode(errors="replace")))
    return done.stdout


@cache
def _rewriter() -> bytes:
    return Path(__file__).with_name("rewrite.py").read_bytes()


def _runtime() -> list[Path]:
    """Returns the objects of our own part of every program."""
    used = [_RUNTIME / "runtime.h", INCLUDE / "acl/acl.h"]
    used += [INCLUDE / f"dojo/{name}.h" for name in ("builtins", "launch", "call", "core", "tensors")]
    shared = b"".join(path.read_bytes() for path in used)
    options = [
        *_LANGUAGE,
        "-O2",
        "-g0",
        "-funwind-tables",
        f"-I{INCLUDE}",
        f"-DDOJO_PYTHON={json.dumps(sys.executable, ensure_ascii=False)}",
    ]
    paths = {
        source: cache_path(".o", shared, source.read_bytes(), sys.executable)
        for source in sorted(_RUNTIME.glob("*.cpp"))
    }
    if not all(path.exists() for path in paths.values()):
        print(catalogue(current_language()).term("cpp-first-build"), file=sys.stderr, flush=True)

    def compiled(source: Path) -> Path:
        return cached(paths[source], lambda target: _checked([*options, "-c", source, "-o", target]))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compiled, paths))
