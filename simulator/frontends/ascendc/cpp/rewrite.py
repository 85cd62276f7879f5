"""Turns preprocessed Ascend C into plain C++. Every line keeps its number."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from simulator.frontends.ascendc.cpp.arrays import QUALIFIERS, with_arrays_on_chip
from simulator.frontends.ascendc.cpp.toolchain import is_learners

# The compiler erases these once they have been read here.
MARKS = (
    *("__global__", "__vector__", "__cube__", "__kfc_workspace__", "__simd_vf__"),
    *("__mix__(...)", "KERNEL_TASK_TYPE_DEFAULT(...)", "__launch_bounds__(...)"),
    *QUALIFIERS,
)
LINE_MARK = re.compile(r'^# \d+ "(.*)".*$', re.MULTILINE)
QUOTED = r""""(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+\'"""  # a string or a character
_LITERAL = re.compile(rf"{QUOTED}|^#.*$", re.MULTILINE)
_PLACES = re.compile(r"(?<=inline) *\[ *(host *, *)?aicore( *, *host)? *\]")  # where a function may run
_CLOSERS = {"(": ")", "{": "}", ">": "<"}
_TYPES = {"vector": "AIV_ONLY", "cube": "AIC_ONLY", "1,2": "MIX_AIC_1_2", "1,1": "MIX_AIC_1_1"}
_TYPES |= {"0,1": "MIX_AIV_1_0", "1,0": "MIX_AIC_1_0"}
_USES_CUBE = re.compile(
    r"\b(Mmad\w*|asc_mmad\w*|Matmul\w*|LoadData\w*|Fixpipe|(TPosition|QuePosition)::(A|B|CO)[12]|Hardware::L\w+)\b"
)
_USES_VECTOR = re.compile(r"\b(VECIN|VECOUT|VECCALC|Hardware::UB|TBuf<>|REGIST_MATMUL_OBJ|RegisterMatmul)")
# What lets one block wait for another. Only then must all blocks run side by side.
_JOINS_BLOCKS = re.compile(
    r"\b(SyncAll|IB(Set|Wait)|\w+PreBlock|\w+DCache|DataCacheClean\w+|volatile)\b|CrossCoreSetFlag\s*<\s*(?!(0x0?)?[24]\b)"
)
_SIMT_COMMAS = 3  # in the launch of a kernel that is all SIMT: blocks, threads, bytes of UB, stream
_USES_THREADS = re.compile(r"\bthreadIdx\s*\.")
_KERNEL_HEAD = re.compile(
    r"\b__global__\b[^;{}]*?\bvoid\s+(?:__launch_bounds__\s*\((?:[^()]|\([^()]*\))*\)\s*|__\w+__\s+)*(\w+)\s*\("
)

Edit = tuple[int, int, str]  # The text replaces what lies between two positions.


class KernelText(NamedTuple):
    name: str
    qualifiers: str
    parameters: dict[str, str]
    start: int  # of the body, inside its braces
    stop: int


def learners_part(text: str) -> str:
    files = LINE_MARK.split(text)  # the text before the first mark, then each file's name and a piece
    return "".join(piece for file, piece in zip(files[1::2], files[2::2], strict=True) if is_learners(file))


def rewritten(text: str, chip: str, twin: str = "") -> str:
    """`twin` is the same source as the other kind of core sees it, if that differs."""
    own = learners_part(text + twin)
    if "aicore]" in own or "[aicore" in own:
        text = _PLACES.sub("", text)
    text = with_arrays_on_chip(text, own)
    return edited(
        text,
        lambda code: [
            *_launches(code),
            *_vector_functions(code),
            *_launch_bounds(code),
            *_kernels(code, _LITERAL.sub(" ", own), chip),
        ],
    )


def edited(text: str, edits_of: Callable[[str], list[Edit]]) -> str:
    """Applies edits to kernels and launches. `edits_of` sees the code with its literals blanked."""
    if not (first := re.search(r"__global__|__simd_vf__|__launch_bounds__|<<<", text)):
        return text
    # Only the code from the first use on needs looking at, and most of the text is the standard library's.
    begin = text.rfind("\n\n", 0, max(first.start() - 4096, 0)) + 1
    head, tail = text[:begin], text[begin:]
    edits = edits_of(without_literals(tail))
    for start, stop, new in sorted(edits, reverse=True):
        tail = tail[:start] + new + tail[stop:]
    return head + tail


def files_read(preprocessed: bytes) -> set[str]:
    escaped = set(re.findall(rb'\n# 1 "(.*)"', preprocessed))
    return {os.fsdecode(name.decode("unicode_escape").encode("latin-1")) for name in escaped}


def without_literals(text: str) -> str:
    return _LITERAL.sub(lambda found: " " * len(found[0]), text)


def partner(code: str, position: int) -> int:
    """Returns the position of the bracket that matches this one, or -1. For `>` it looks backwards."""
    opener, step, depth = code[position], -1 if code[position] == ">" else 1, 0
    while 0 <= position < len(code):
        depth += (code[position] == opener) - (code[position] == _CLOSERS[opener])
        if not depth:
            return position
        position += step
    return -1


def _launches(code: str) -> list[Edit]:
    edits = []
    for found in re.finditer(r"<<<([^;{}]*?)>>>(?=\s*\()", code):
        end = len(code[: found.start()].rstrip())
        end = partner(code, end - 1) if code[end - 1] == ">" else end
        callee = re.search(r"(::\s*)?(\w+\s*::\s*)*\w+\s*$", code[max(end - 400, 0) : max(end, 0)])
        if callee and not callee[0].strip().endswith("operator"):
            start = end - len(callee[0])
            launch = (
                "launch_threads"
                if _flat(re.sub("<<|>>|->", "", found[1])).count(",") == _SIMT_COMMAS
                else "launch"
            )
            edits.append((start, start, f"::dojo::{launch}(::dojo::Here(), [&](auto&... dojo_arguments) {{ "))
            edits.append((found.start(), found.start(1), "(dojo_arguments...); }, "))
            edits.append((found.end(1), found.end(), ")"))
    return edits


def _vector_functions(code: str) -> list[Edit]:
    """Each records its operations while it runs, however it is called."""
    edits = []
    for found in re.finditer(r"\b__simd_vf__\b[^;{}]*\{", code):
        line = f"__builtin_LINE() - {len(found[0].splitlines()) - 1}"
        start = f" ::dojo::VectorFunction dojo_function{{::dojo::Here(__builtin_FILE(), {line})}};"
        edits.append((found.end(), found.end(), start))
    return edits


def _launch_bounds(code: str) -> list[Edit]:
    edits = []
    for found in re.finditer(r"\b__launch_bounds__\s*(\()[^;{}]*\{", code):
        most = " ".join(code[found.end(1) : partner(code, found.start(1))].split())
        line = f"__builtin_LINE() - {len(found[0].splitlines()) - 1}"
        start = f" ::dojo::bound_threads({most}, ::dojo::Here(__builtin_FILE(), {line}));"
        if "," not in _flat(most):  # The vendor documents only one argument.
            edits.append((found.end(), found.end(), start))
    return edits


def kernels_of(code: str) -> Iterator[KernelText]:
    for found in _KERNEL_HEAD.finditer(code):
        close = partner(code, found.end() - 1)
        if brace := re.compile(r"\s*\{").match(code, close + 1):  # Otherwise it is only declared.
            qualifiers = code[max(code.rfind(each, 0, found.start()) for each in ";{}") + 1 : found.end()]
            parameters = _parameters(code[found.end() : close])
            yield KernelText(found[1], qualifiers, parameters, brace.end(), partner(code, brace.end() - 1))


def _kernels(code: str, own: str, chip: str) -> list[Edit]:
    edits = []
    for kernel, qualifiers, parameters, first, last in kernels_of(code):
        description = {
            "name": kernel,
            "chip": chip,
            "parameters": list(parameters),
            "type": _kernel_type(qualifiers, code[first:last], own),
            "joins_blocks": bool(_JOINS_BLOCKS.search(own)),
        }
        start = f" if (!::dojo::enter({json.dumps(json.dumps(description))})) return;"
        if _USES_THREADS.search(code, first, last):
            start += " ::dojo::require_thread();"
        for name, text in parameters.items():
            if "*" in text and ("__kfc_workspace__" in text or name.lower() == "workspace"):
                start += f" ::dojo::set_system_workspace({name});"
        edits.append((first, first, start))
    return edits


def _flat(text: str) -> str:
    """Drops brackets with all that they hold."""
    while (flatter := re.sub(r"<[^<>]*>|\([^()]*\)", "", text)) != text:
        text = flatter
    return text


def _parameters(text: str) -> dict[str, str]:
    """Returns the declaration of each, by its name."""
    text = _flat(text)
    names = [re.findall(r"\w+", part.partition("=")[0]) for part in text.split(",")]
    return {
        words[-1] if len(words) > 1 and not part.strip().endswith("*") else f"argument {position + 1}": part
        for position, (words, part) in enumerate(zip(names, text.split(","), strict=True))
    }


def _kernel_type(qualifiers: str, body: str, own: str) -> str:
    """A kernel that declares no type gets the cores that its file uses."""
    declaration = re.compile(r"KERNEL_TASK_TYPE_DEFAULT\s*\(\s*KERNEL_TYPE_(\w+)")
    marked = re.search(r"__(vector|cube)__|__mix__\s*\(([^)]*)\)", qualifiers)
    if marked:
        return _TYPES.get(marked[1] or re.sub(r"\s", "", marked[2]), marked[0])
    if declared := declaration.search(body) or declaration.search(own):
        return declared[1]
    if _USES_CUBE.search(own):
        return "MIX_AIC_1_2" if _USES_VECTOR.search(own) else "MIX_AIC_1_0"
    return "MIX_AIV_1_0"
