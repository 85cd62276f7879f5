"""Builds and runs a submission in C++. `docs/sandbox.md` says what each side may do."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.course.challenge import Challenge

__all__ = ["prepare"]


def prepare(with_operators: bool = True, chip: str = "atlas_a2") -> None:
    """Builds the C++ library and our runtime, if they are missing. No limit of a submission covers that."""
    from simulator.frontends.ascendc.cpp import compiling, prepared

    prepared.prepare(with_operators, compiling.ARCHITECTURE_OF[chip])


def prepare_for(challenge: "Challenge") -> None:
    prepare(with_operators=challenge.form != "kernel", chip=challenge.chip)
