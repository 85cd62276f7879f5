"""Turns one source into an object file. Whatever has not changed comes from the cache."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp import core_kinds, device_overloads
from simulator.frontends.ascendc.cpp.compile_errors import diagnostic_of
from simulator.frontends.ascendc.cpp.lines import MARKER
from simulator.frontends.ascendc.cpp.metering import USES_THREADS, metered
from simulator.frontends.ascendc.cpp.rewrite import MARKS, learners_part, rewritten
from simulator.frontends.ascendc.cpp.toolchain import INCLUDE, cache_path, cached, compiler, is_zig, run_tool
from simulator.isa.chips import ASCEND_950, ATLAS_A2, THREADS

# The chip, and the macros that tell a source which it is.
_TARGETS = {
    "dav-2201": (ATLAS_A2.name, ("__NPU_ARCH__=2201", "__CCE_AICORE__=220")),
    "dav-3510": (ASCEND_950.name, ("__NPU_ARCH__=3510", "__CCE_AICORE__=310")),
}
ARCHITECTURES = tuple(_TARGETS)
ARCHITECTURE_OF = {chip: architecture for architecture, (chip, _) in _TARGETS.items()}
LANGUAGE = (
    "-std=gnu++17",
    "-fno-sanitize=undefined",
    "-w",
    "-Wno-c++11-narrowing",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-fno-caret-diagnostics",
)
# Programs hold names of other chips in templates, so a template's body is parsed only when it is used.
_DELAYED = "-fdelayed-template-parsing"
# Hooks on raw accesses, with the lines that they stand on.
CODE = (
    *("-O0", "-gline-tables-only", f"-fdebug-compilation-dir={MARKER}"),
    *("-fsanitize=thread", "-ferror-limit=1"),
    *("-mllvm", "-tsan-instrument-read-before-write", "-mllvm", "-tsan-instrument-func-entry-exit=0"),
    *("-mllvm", "-tsan-instrument-atomics=0", "-mllvm", "-tsan-distinguish-volatile"),
    *(f"-D{mark}=" for mark in MARKS),
)
_TO_LLVM = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
_FROM_LLVM = ("-c", "-Xclang", "-fsanitize=thread")


class Precompiled(NamedTuple):
    code: Path  # for the compiler
    macros: Path  # for the preprocessor
    emptied: Path  # an overlay of the file system, in which the headers are empty


class Settings(NamedTuple):
    architecture: str = ARCHITECTURES[0]
    include_folders: Sequence[str | Path] = ()
    definitions: Sequence[str] = ()  # each NAME or NAME=VALUE
    more: Sequence[str] = ()  # further options for the preprocessor and the compiler
    # Returns the precompiled headers that fit a source, if there are any. It allows no other settings.
    precompiled: Callable[[Path], Precompiled | None] = lambda source: None


def compile_source(source: Path, settings: Settings, dependencies: Sequence[str] = ()) -> Path:
    """Returns the object file. `dependencies` are options that make the compiler list the headers."""
    try:
        return _compiled(source, settings, dependencies)
    except KernelError as error:
        if not error.diagnostic.fields.get("text", "").startswith(device_overloads.CLASHES):
            raise
    definitions = (*settings.definitions, device_overloads.DEFINITION)
    marked = settings._replace(definitions=definitions, precompiled=lambda _: None)
    return _compiled(source, marked, dependencies)


def _compiled(source: Path, settings: Settings, dependencies: Sequence[str]) -> Path:
    if settings.architecture not in _TARGETS:
        raise fault("unsupported.cpp-architecture", name=settings.architecture)
    chip, ready = _TARGETS[settings.architecture][0], settings.precompiled(source)
    text = preprocessed(source, settings, dependencies, ready)
    options = [option for option in settings.more if option.startswith("-std=")]
    options += ["-include-pch", str(ready.code), "-Xclang", "-fno-validate-pch"] if ready else []

    def compile_to(target: Path, code: str, twin: str = "") -> None:
        plain = target.with_suffix(".cpp")
        plain.write_bytes(os.fsencode(rewritten(code, chip, twin)))
        command = [*compiler(), *LANGUAGE, *CODE, _DELAYED]
        if chip != ASCEND_950.name or not USES_THREADS.search(learners_part(code)):
            checked([*command, *options, "-c", plain, "-o", target])
            return
        steps = target.with_suffix(".ll")
        checked([*command, *options, *_TO_LLVM, plain, "-o", steps])
        steps.write_bytes(os.fsencode(metered(os.fsdecode(steps.read_bytes()))))
        checked([*command, *_FROM_LLVM, steps, "-o", target])

    if not core_kinds.depends_on_kind(text):
        path = cache_path(".o", text, chip, *settings.more, *options, own_code())
        return cached(path, partial(compile_to, code=os.fsdecode(text)))
    options += core_kinds.OPTIONS
    vector, cube = (
        preprocessed(source, settings, core_kinds.macros_of(kind, settings.architecture), ready)
        for kind in ("vector", "cube")
    )

    def compile_both(target: Path) -> None:
        from simulator.frontends.ascendc.cpp.operators.private_symbols import with_private_symbols

        first, twin = target.with_name("vector.o"), target.with_name("cube.o")
        compile_to(first, core_kinds.specialised(vector, "vector", text), os.fsdecode(cube))
        compile_to(twin, core_kinds.specialised(cube, "cube", text))
        twin.write_bytes(with_private_symbols(twin.read_bytes()))
        linker = [compiler()[0], "ld.lld"] if is_zig() else [*compiler(), "-nostdlib"]
        checked([*linker, "-r", first, twin, "-o", target])

    return cached(cache_path(".o", vector, cube, chip, *settings.more, *options, own_code()), compile_both)


def preprocessed(
    source: Path, settings: Settings, more: Sequence[str] = (), ready: Precompiled | None = None
) -> bytes:
    """Of the headers that are `ready` it takes only the macros, and leaves out the code."""
    folders = [*(Path(folder).absolute() for folder in settings.include_folders), INCLUDE]
    options = [f"-I{folder}" for folder in folders]
    options += [
        f"-D{each}"
        for each in ("DOJO_BUILD", "__CCE__", *_TARGETS[settings.architecture][1], *settings.definitions)
    ]
    if ready:
        options += ["-imacros", str(ready.macros), "-ivfsoverlay", str(ready.emptied)]
    else:
        options += ["-include", str(INCLUDE / "dojo/builtins.h")]
    options += [*settings.more, *more]
    text = checked([*compiler(), *LANGUAGE, "-O0", *options, "-E", "-x", "c++", source.absolute()])
    if device_overloads.DEFINITION in settings.definitions:
        return os.fsencode(device_overloads.kept_apart(os.fsdecode(text)))
    return text


def checked(command: Sequence[object]) -> bytes:
    """Runs the compiler or the linker, and returns its output. Raises `KernelError` for the first error."""
    done = run_tool(command)
    if done.returncode:
        raise KernelError(diagnostic_of(done.stderr.decode(errors="replace"), done.returncode))
    return done.stdout


@cache
def own_code() -> bytes:
    """Returns what decides an object file, besides its source."""
    return repr(THREADS.ops).encode() + b"".join(
        Path(__file__).with_stem(name).read_bytes()
        for name in ("compiling", "precompiling", "rewrite", "arrays", "core_kinds", "metering", "unrolling")
    )
