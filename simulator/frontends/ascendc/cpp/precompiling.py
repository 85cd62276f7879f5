"""Compiles the common lists of our headers beforehand, so that a build only reads the result."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from simulator.frontends.ascendc.cpp.compiling import (
    CODE,
    LANGUAGE,
    Precompiled,
    Settings,
    checked,
    preprocessed,
)
from simulator.frontends.ascendc.cpp.kernel_text import code_of
from simulator.frontends.ascendc.cpp.rewrite import files_read
from simulator.frontends.ascendc.cpp.toolchain import INCLUDE, cached, compiler

COMMON = (
    ("kernel_operator.h",),
    ("kernel_operator.h", "dojo/operators/kernels.h"),
    ("register/op_impl_registry.h",),
    ("register/op_def_registry.h",),
    ("register/op_def_registry.h", "tiling/tiling_api.h"),
)
_INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
_READ_ONCE = re.compile(
    r"\A\s*#\s*ifndef\s+(\w+H(?:PP)?_*)\s*#\s*define\s+\1\s(.*)#\s*endif\s*\Z|#\s*pragma\s+once", re.DOTALL
)


def headers_for(source: Path) -> Sequence[str]:
    """Returns the longest of the common lists that the source includes at its start.

    Precompiled headers count as read before the first line. So the start ends at the first line that could
    tell, such as `#define NDEBUG` or `#if 0`.
    """
    included, depth = set[str](), 0
    with suppress(OSError, RecursionError):  # The compiler will say what is wrong with such a header.
        for line in _lines(source, set()):
            if (found := _INCLUDE.match(line)) and not depth:
                if found[1] == '"' and not (INCLUDE / found[2]).is_file():
                    break  # It lies in another folder, and may hold anything.
                included.add(found[2])
            elif _sees_order(line, included):
                break
            depth += line.count("{") - line.count("}")
    return max(filter(included.issuperset, COMMON), key=len, default=())


def _sees_order(line: str, included: set[str]) -> bool:
    """A tiling struct often comes first, so code may name types once a tiling header is included."""
    if line.lstrip().startswith("#"):
        return True
    return bool(re.search(r"::|\busing\b", line)) and not any("tiling" in name for name in included)


def _lines(file: Path, seen: set[str]) -> Iterator[str]:
    """Yields its code without the include guard, and with the headers beside it in their places."""
    for line in _READ_ONCE.sub(r"\2", code_of(file)).splitlines():
        found = _INCLUDE.match(line)
        if not (found and found[1] == '"' and (header := file.parent / found[2]).is_file()):
            yield line
        elif (name := os.path.realpath(header)) not in seen:
            seen.add(name)
            yield from _lines(header, seen)


def precompiled(headers: Sequence[str], architecture: str, path: Path) -> Precompiled:
    """Makes what is missing, in files that differ from `path` only in their suffix."""
    expand = partial(_expand, headers, architecture)
    expanded = cached(path.with_suffix(".h"), expand)  # The compiler reads it with the precompiled code.
    empty = cached(path.with_suffix(".empty"), Path.touch)
    return Precompiled(
        cached(path.with_suffix(".pch"), partial(_compile, expanded)),
        cached(path.with_suffix(".macros"), partial(expand, options=["-dM"])),
        cached(path.with_suffix(".overlay"), partial(_write_overlay, expanded, empty)),
    )


def _expand(headers: Sequence[str], architecture: str, target: Path, options: Sequence[str] = ()) -> None:
    source = target.with_name("headers.h")
    source.write_text("".join(f'#include "{header}"\n' for header in headers), encoding="ascii")
    text = preprocessed(source, Settings(architecture), options)
    target.write_bytes(text.replace(os.fsencode(source), b"<headers>"))


def _compile(expanded: Path, target: Path) -> None:
    """Templates are parsed at once here. Otherwise each build would load the text of them all."""
    options = ("-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-x", "c++-header")
    checked([*compiler(), *LANGUAGE, *CODE, *options, expanded, "-o", target])


def _write_overlay(expanded: Path, empty: Path, target: Path) -> None:
    """The macros keep the standard headers from being read twice. Ours have `#pragma once` instead."""
    ours = sorted(name for name in files_read(expanded.read_bytes()) if Path(name).is_relative_to(INCLUDE))
    files = [{"type": "file", "name": name, "external-contents": empty.name} for name in ours]
    overlay = {"version": 0, "use-external-names": False, "overlay-relative": True, "roots": files}
    target.write_bytes(os.fsencode(json.dumps(overlay, ensure_ascii=False)))
