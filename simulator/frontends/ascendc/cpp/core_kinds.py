"""Sources that know their kind of core at compile time. They are compiled once for each kind.

The copy for vector cores is the program, host included. Each of its kernels hands a cube core over to its
twin in the other copy, whose symbols are private. `include/dojo/twins.h` pairs them.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from simulator.frontends.ascendc.cpp.rewrite import LINE_MARK, Edit, edited, files_read, kernels_of
from simulator.frontends.ascendc.cpp.toolchain import is_learners

# A variable with no value holds 0xAA bytes, so that `dojo::event_id` can tell it from a wrong number.
OPTIONS = ("-ftrivial-auto-var-init=pattern",)
_NUMBERS = {"cube": "1", "vector": "2"}
_WORDS = {"cube": "CUBE", "vector": "VEC"}
_FAMILIES = {"dav-2201": "C220", "dav-3510": "C310"}
_MACRO = re.compile(rb"\b__DAV_(C\d+_)?(VEC|CUBE)__\b")
_CORE_TYPE = re.compile(r"(?:(?:\bAscendC\s*)?::\s*)?\bg_coreType\b")
# The end of the text before a use that must be constant: in a template's list, or after one of these words.
_NEEDS_CONSTANT = re.compile(rb"\b(constexpr|static_assert|template)\b[^;{}]*$|\w\s*<[^;{}<>]*$")
_LOOK_BACK = 200


def depends_on_kind(text: bytes) -> bool:
    """Takes a preprocessed source. A test of `g_coreType` at run time needs no second copy."""
    if b"__global__" not in text:
        return False
    before = (
        text[max(use.start() - _LOOK_BACK, 0) : use.start()] for use in re.finditer(b"g_coreType", text)
    )
    return any(map(_needs_constant, before)) or any(map(_MACRO.search, _sources(text)))


def _needs_constant(before: bytes) -> bool:
    is_our_macro = before.endswith(b"(::") and b"constexpr" not in before[-20:]  # ASCEND_IS_AIC or _AIV
    return not is_our_macro and bool(_NEEDS_CONSTANT.search(before))


def _sources(text: bytes) -> Iterator[bytes]:
    for file in filter(is_learners, files_read(text)):
        with suppress(OSError):  # `#line` may name any file.
            yield Path(file).read_bytes() if Path(file).is_file() else b""


def macros_of(kind: str, architecture: str) -> list[str]:
    return [f"-D__DAV_{family}{_WORDS[kind]}__" for family in ("", f"{_FAMILIES[architecture]}_")]


def specialised(preprocessed: bytes, kind: str, origin: bytes) -> str:
    """Makes `g_coreType` a constant, and pairs the kernels. `origin` tells this source from any other."""
    source = int.from_bytes(hashlib.sha256(origin).digest()[:7], "little")
    text = os.fsdecode(preprocessed)
    marks = list(LINE_MARK.finditer(text))
    pieces = [text[: marks[0].start()]]
    for mark, stop in zip(marks, [*(each.start() for each in marks[1:]), len(text)], strict=True):
        piece = text[mark.end() : stop]
        is_affected = "g_coreType" in piece and is_learners(mark[1])
        pieces += mark[0], _CORE_TYPE.sub(_NUMBERS[kind], piece) if is_affected else piece
    return edited("".join(pieces), lambda code: list(_pairings(code, kind, source)))


def _pairings(code: str, kind: str, source: int) -> Iterator[Edit]:
    for kernel in kernels_of(code):
        named = {name: "..." * ("..." in text) for name, text in kernel.parameters.items() if " " not in name}
        if kind == "vector":
            arguments = "".join(f", {name}{pack}" for name, pack in named.items())
            start = (
                f" if (::g_coreType == 1) return ::dojo::run_twin({source}, __PRETTY_FUNCTION__{arguments});"
            )
            yield kernel.start, kernel.start, start
        else:
            parameters = ", ".join(f"decltype({name})&{pack} {name}" for name, pack in named.items())
            start = ' [[gnu::used, gnu::retain, gnu::section("dojo_twins")]] static ::dojo::Twin dojo_twin{'
            yield (
                kernel.start,
                kernel.start,
                f"{start}{source}, __PRETTY_FUNCTION__, (void*)+[]({parameters}) {{",
            )
            yield kernel.stop, kernel.stop, "}};"
