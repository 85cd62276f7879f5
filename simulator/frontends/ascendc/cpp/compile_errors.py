"""Turns what the compiler printed into one diagnostic: the first cause, on the learner's line."""

import re
from functools import cache
from pathlib import Path

from simulator.diagnostics import Diagnostic, Line, Note
from simulator.frontends.ascendc.cpp.sources import remember
from simulator.frontends.ascendc.cpp.toolchain import INCLUDE, is_learners

_REMARK = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_INCLUDED = re.compile(r"^In file included from (.+?):(\d+):$", re.MULTILINE)
_UNKNOWN = re.compile(
    r"(?:no (?:member|type|template) named|undeclared identifier|unknown type name) '(\w+)'"
    r"|'(.+)' file not found"
)
_EXHAUSTED = re.compile(r"out of memory|bad_alloc|Stack dump|PLEASE submit|unexpectedly|due to signal")
_VARIANT = re.compile(r"^(asc_\w+?)(?:_(?:r[adhnouz]|rna|sat|sync|v\d))+$")  # of a function of the C API
_ONLY_ON_950 = ("Reg", "MicroAPI", "Simt", "Mutex", "asc_vf_call", "threadIdx", "blockIdx", "blockDim")
# What a build writes in place of the 950's syntax, which the learner wrote.
_WRITTEN_FOR = {"VectorFunction": "__simd_vf__", "launch_threads": "<<<blocks, threads, bytes, stream>>>"}
_MAX_TEXT = 300


def diagnostic_of(output: str, status: int) -> Diagnostic:
    remarks = _REMARK.findall(output)
    errors = [position for position, remark in enumerate(remarks) if remark[2] == "error"]
    if not errors and (status < 0 or _EXHAUSTED.search(output)):
        return Diagnostic("limit-exceeded.cpp-compiler", {})
    if not errors:
        return _of_linker(output)
    remarks = remarks[errors[0] : errors[1] if errors[1:] else None]
    places = [remarks[0][:2], *(each[:2] for each in remarks if "requested here" in each[3])]
    places += reversed(_INCLUDED.findall(output.partition(" error: ")[0]))
    location = tuple(Line(file, int(number)) for file, number in places if is_learners(file))[:3]
    for line in location:
        remember(line.file)
    text = remarks[0][3]
    if (unknown := _UNKNOWN.search(text)) and _is_real_but_lacking(unknown[1] or unknown[2], text):
        return Diagnostic("unsupported.cpp-name", {"text": unknown[1] or unknown[2]}, location[:1])
    # Of all the forms that did not fit, show one that has the right number of arguments.
    reasons = [each[3].partition(": ")[2] for each in remarks if each[3].startswith("candidate")]
    reasons = [each for each in reasons if each and not re.search(r"requires .*argument", each)]
    reasons.sort(key=lambda each: "conflicting types" not in each)
    advice = Note("cpp-closest-form", {"text": _plain(reasons[0])}) if reasons else None
    if unknown and unknown[1] in _ONLY_ON_950:
        advice = Note("cpp-only-on-950", {"text": unknown[1]})
    elif unknown and (syntax := _WRITTEN_FOR.get(unknown[1])):
        text, advice = f"unknown syntax '{syntax}'", Note("cpp-only-on-950", {"text": syntax})
    return Diagnostic("invalid-kernel.cpp-compile", {"text": _plain(text)}, location, help=advice)


def _of_linker(output: str) -> Diagnostic:
    if missing := re.search(r"undefined (?:symbol: |reference to `)(.+?)'?$", output, re.MULTILINE):
        variant = "no-main" if missing[1] == "main" else "undefined"
        return Diagnostic(f"invalid-kernel.cpp-{variant}", {"text": _plain(missing[1])})
    return Diagnostic("invalid-kernel.cpp-compile", {"text": _plain(output.strip().partition("\n")[0])})


def _plain(text: str) -> str:
    return re.sub(r" \(aka '[^']*'\)|AscendC::|std::__1::|dojo::", "", text).replace("_Float16", "half")[
        :_MAX_TEXT
    ]


def _is_real_but_lacking(name: str, complaint: str) -> bool:
    """A name that our headers have is only misused, as when its namespace is left out."""
    if name not in _real_names() and _VARIANT.sub(r"\1", name) not in _real_names():
        return False
    if "::Simt'" in complaint:  # Its mathematics shares names with the vector instructions.
        return True
    word = re.compile(rf"\b{re.escape(name)}\b")
    texts = (re.sub(r"//.*", "", path.read_text(encoding="utf-8")) for path in INCLUDE.rglob("*.h"))
    return "." in name or not any(map(word.search, texts))


@cache
def _real_names() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("real_names.txt").read_text(encoding="utf-8").split())
