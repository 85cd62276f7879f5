"""The limits of one launch, which turn an endless kernel into a diagnostic."""

import time
from collections.abc import Callable

from simulator.diagnostics import Location
from simulator.errors import fault
from simulator.machine.options import Limits

_STEPS_BETWEEN_CHECKS = 10_000
INSTRUCTIONS_BETWEEN_CHECKS = 16


class Budget:
    def __init__(self, limits: Limits, pulse: Callable[[int], None] | None = None) -> None:
        self.limits, self._pulse = limits, pulse
        self.fuel = _STEPS_BETWEEN_CHECKS  # loops count this down, and call `refuel` below zero
        self._steps = self._instructions = 0
        self._deadline = None if limits.seconds is None else time.process_time() + limits.seconds

    def spend(self, steps: int, location: Location) -> None:
        """Leaves `fuel` alone: it decides whose turn it is, which must not depend on how a function ran."""
        before, self._steps = self._steps, self._steps + steps
        if before // _STEPS_BETWEEN_CHECKS != self._steps // _STEPS_BETWEEN_CHECKS:
            self._check_steps(location)

    def charge(self, steps: int, location: Location) -> None:
        self.fuel -= steps
        if self.fuel < 0:
            self.refuel(location)

    def refuel(self, location: Location) -> None:
        self._steps += _STEPS_BETWEEN_CHECKS - self.fuel
        self.fuel = _STEPS_BETWEEN_CHECKS
        self._check_steps(location)

    def _check_steps(self, location: Location) -> None:
        if self.limits.steps is not None and self._steps > self.limits.steps:
            raise fault("limit-exceeded.steps", location, limit=self.limits.steps)
        self.check_time(location)

    def pulse(self) -> None:
        if self._pulse:
            self._pulse(self._steps + self._instructions)

    def check_time(self, location: Location) -> None:
        self.pulse()
        if self._deadline is not None and time.process_time() > self._deadline:
            raise fault("limit-exceeded.run-time", location, limit=self.limits.seconds)

    def count_instructions(self, location: Location) -> None:
        self._instructions += INSTRUCTIONS_BETWEEN_CHECKS
        if self.limits.instructions is not None and self._instructions > self.limits.instructions:
            raise fault("limit-exceeded.instructions", location, limit=self.limits.instructions)
        self.check_time(location)
