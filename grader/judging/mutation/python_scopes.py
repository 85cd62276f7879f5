"""Finds the names that each line of a Python solution can see, by watching it being staged."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from types import FrameType, ModuleType
from typing import Any

from grader.course.challenge import Challenge
from grader.runners.kernels import reply_for
from grader.runners.stagers import TrustingStager
from simulator.compiler.staging.scalars import Scalar

Scope = Mapping[str, Any]


def scopes(challenge: Challenge) -> Mapping[int, Scope]:
    """Returns the variables at the first visit of each line. A line that no case reaches has none."""
    solution = challenge.solution()
    seen: dict[int, Scope] = defaultdict(dict)

    def watch(frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename != solution.file:
            return None
        if event == "line" and frame.f_lineno not in seen:
            names = {**frame.f_globals, **frame.f_locals}
            seen[frame.f_lineno] = {name: value for name, value in names.items() if name[0] not in "_."}
        return watch

    earlier = sys.gettrace()
    sys.settrace(watch)
    try:
        for _, cases in challenge.compilations():
            reply_for(TrustingStager, challenge, solution, cases[0])
    finally:
        sys.settrace(earlier)
    return seen


def kind_of(value: object) -> object:
    """Values of one kind can be mistaken for each other. Modules and functions have none."""
    if isinstance(value, Scalar) or type(value) in (int, float):
        return "number"
    if isinstance(value, ModuleType) or (callable(value) and not isinstance(value, type)):
        return None
    if isinstance(value, type):
        return value.__base__ if value.__base__ is not object else None
    return type(value)
