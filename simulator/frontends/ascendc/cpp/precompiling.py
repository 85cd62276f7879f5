"""Compiles the common lists of our headers beforehand, so that a build only reads the result."""

import json
import os
import re
from collections.abc import Sequence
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

# None of these depends on a macro that a source may define first.
COMMON = (
    ("kernel_operator.h",),
    ("kernel_operator.h", "dojo/operators/kernels.h"),
    ("register/op_impl_registry.h",),
    ("register/op_def_registry.h",),
    ("register/op_def_registry.h", "tiling/tiling_api.h"),
)


def headers_for(source: Path) -> Sequence[str]:
    """Returns the longest of the common lists that the source itself includes."""
    included = set(re.findall(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([\w/.]+)', code_of(source)))
    return max(filter(included.issuperset, COMMON), key=len, default=())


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
