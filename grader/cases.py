"""What a challenge's `cases.py` is written in. `docs/authoring.md` describes each name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grader.course.run import Data, Run
from grader.messages import fault
from simulator.compiler.ir.arguments import ArgumentSpec, ConstantSpec, ScalarSpec, TensorSpec, dense_tensor
from simulator.diagnostics import Diagnostic, Location
from simulator.isa.dtypes import BITS
from simulator.isa.layouts import LAYOUTS

__all__ = [
    "Case",
    "Checkpoint",
    "Constant",
    "Input",
    "Output",
    "Run",
    "Scalar",
    "Tolerance",
    "Workspace",
    "Write",
    "any_size",
]

Reference = Callable[[Data], Mapping[str, np.ndarray]]


class Tolerance(NamedTuple):
    """An element passes if `|actual - expected| <= absolute + relative * |expected|`."""

    absolute: float | Callable[[Data], Any] = 0.0
    relative: float = 0.0


@dataclass(eq=False, repr=False)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    layout: str = "RowMajor"
    _: KW_ONLY
    dynamic: bool | tuple[int, ...] = False  # every size, or the axes, that the kernel learns at launch
    pitch: int | None = None

    def __post_init__(self) -> None:
        _require(self.dtype in BITS, f"{self.name}: dtype must be one of {', '.join(BITS)}")
        _require(self.layout in LAYOUTS, f"{self.name}: layout must be one of {', '.join(LAYOUTS)}")
        _require(len(self.shape) in (1, 2), f"{self.name}: shape must have one or two axes")
        self.shape = tuple(map(int, self.shape))

    def spec(self) -> TensorSpec:
        spec = dense_tensor(self.dtype, self.layout, self.shape)
        spec = spec._replace(pitch=self.pitch or spec.pitch)
        if self.dynamic is True:
            return spec.fully_dynamic()
        axes = tuple(self.dynamic or ())
        across_pitch = len(self.shape) == 2 and 1 - LAYOUTS[self.layout].pitch_axis in axes
        return spec._replace(dynamic_axes=axes, dynamic_pitch=across_pitch)


class Input(Tensor):
    """A tensor that the kernel must leave as it is."""


class Workspace(Tensor):
    """Global memory that starts blank, and that the kernel may use as it likes."""


@dataclass(eq=False, repr=False, kw_only=True)
class Output(Tensor):
    tolerance: Tolerance | None = None  # None compares bit for bit
    preset: bool = False  # it starts with data from `inputs`, not blank


class Scalar(NamedTuple):
    name: str
    dtype: str
    value: float | None = None  # None takes it from `inputs`

    def spec(self) -> ScalarSpec:
        return ScalarSpec(self.dtype)


class Constant(NamedTuple):
    name: str
    value: Any

    def spec(self) -> ConstantSpec:
        return ConstantSpec(self.value)


class Write(NamedTuple):
    """What one instruction stored."""

    buffer: str
    space: str
    block: int
    core: str  # "AIC", "AIV0" or "AIV1"
    values: np.ndarray
    location: Location


class Checkpoint(NamedTuple):
    """Judges one TODO by its writes: True is right, False is wrong, and None cannot tell."""

    todo: int
    check: Callable[[list[Write], Run], bool | None]
    after: Sequence[int] | None = None  # the TODOs whose results it uses; None means all before it


Requirement = Callable[[Run], Diagnostic | None]


@dataclass(eq=False, repr=False)
class Case:
    name: str
    arguments: Sequence[Tensor | Scalar | Constant]
    inputs: Callable[["np.random.Generator"], Mapping[str, Any]]
    reference: Reference
    _: KW_ONLY
    blocks: int = 1
    dynamic_ub: int = 0
    kernel: str | None = None
    mistakes: Mapping[str, Reference] = field(default_factory=dict)
    checkpoints: Sequence[Checkpoint] = ()
    requirements: Sequence[Requirement] = ()

    def __post_init__(self) -> None:
        names = [argument.name for argument in self.arguments]
        _require(len(set(names)) == len(names), f"{self.name}: two arguments have one name")
        has_output = any(isinstance(argument, Output) for argument in self.arguments)
        _require(has_output, f"{self.name}: no argument is an Output")
        _require(self.blocks >= 1, f"{self.name}: blocks must be at least 1")

    def specs(self) -> list[ArgumentSpec]:
        return [argument.spec() for argument in self.arguments]


def any_size(rng: "np.random.Generator", most: int, *units: int, least: int = 1) -> int:
    """Draws a size for a random case. Half of them lie at a multiple of one of the units, or next to it."""
    size = int(rng.integers(least, most + 1))
    if units and rng.random() < 0.5:
        unit = int(rng.choice(units))
        size = round(size / unit) * unit + int(rng.integers(-1, 2))
    return min(max(size, least), most)


def checked_cases(cases: object, file: str) -> list[Case]:
    if not (isinstance(cases, list | tuple) and cases and all(isinstance(case, Case) for case in cases)):
        raise fault("usage.no-cases", file=file)
    names = [case.name for case in cases]
    for name in names:
        if names.count(name) > 1:
            raise fault("usage.case-named-twice", file=file, name=name)
    return list(cases)


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise ValueError(reason)
