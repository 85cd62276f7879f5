"""The simulated device's random numbers. As on a card, they are a stream apart from the CPU's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

_SEED_MASK = 0x5DEECE66D  # A card's generator gives other numbers than the CPU's for the same seed.
_RANDOM = re.compile(
    "rand|normal|uniform|bernoulli|multinomial|poisson|binomial|exponential|cauchy|geometric|dropout|rrelu"
    "|gumbel|standard_gamma|dirichlet|attention|fractional|lowrank"
)


class NpuGenerator(torch._C.Generator):
    """What `torch.Generator("npu")` returns."""

    device = property(lambda self: torch.device("npu"))

    def manual_seed(self, seed: int) -> "NpuGenerator":
        super().manual_seed(int(seed) ^ _SEED_MASK)
        return self

    def initial_seed(self) -> int:
        return super().initial_seed() ^ _SEED_MASK


default_generator = NpuGenerator().manual_seed(torch.initial_seed())


@cache
def may_draw(function_name: str) -> bool:
    return bool(_RANDOM.search(function_name))


@contextmanager
def drawing_on_device() -> Iterator[None]:
    """Lends the CPU's generator the device's state, since some functions take no `generator`."""
    saved = torch.get_rng_state()
    torch.set_rng_state(default_generator.get_state())
    try:
        yield
    finally:
        default_generator.set_state(torch.get_rng_state())
        torch.set_rng_state(saved)
