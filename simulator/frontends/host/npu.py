"""`torch.npu` and `torch_npu.npu`. A launch has ended when it returns, so there is nothing to wait for."""

import sys
import time
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch

from simulator.frontends.host.torch_random import default_generator
from simulator.isa.chips import ASCEND_950, ATLAS_A2

__all__ = [
    "Event", "Stream", "config", "current_device", "current_stream", "default_stream", "device",
    "device_count", "empty_cache", "get_device_name", "get_device_properties", "get_rng_state", "init",
    "initial_seed", "is_available", "is_bf16_supported", "is_initialized", "manual_seed", "manual_seed_all",
    "seed", "seed_all", "set_compile_mode", "set_device", "set_rng_state", "set_stream", "stream",
    "synchronize",
]  # fmt: skip


_selected = 0
config = SimpleNamespace(allow_internal_format=False)  # Scripts set it, but every tensor stays dense.


class DeviceProperties(NamedTuple):
    name: str
    cube_core_num: int
    vector_core_num: int


class Event:
    """It uses the host's clock, so it times the simulator and not a card."""

    def __init__(self, enable_timing: bool = False, **options: Any) -> None:
        self._seconds = 0.0

    def record(self, stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end_event: "Event") -> float:
        return (end_event._seconds - self._seconds) * 1000

    def query(self) -> bool:
        return True

    def wait(self, stream: Any = None) -> None: ...

    def synchronize(self) -> None: ...


class Stream:
    npu_stream = 0

    def __init__(self, device: Any = None, **options: Any) -> None: ...

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def wait_event(self, event: Event) -> None: ...

    def wait_stream(self, stream: "Stream") -> None: ...

    def synchronize(self) -> None: ...


_STREAM = Stream()


def set_device(device: Any) -> None:
    """Every index names the one simulated device, so a script that picks card 3 runs too."""
    global _selected
    _selected = device if isinstance(device, int) else torch.device(device).index or 0


def current_device() -> int:
    return _selected


def device_count() -> int:
    return 1


def get_device_properties(device: Any = None) -> DeviceProperties:
    """pyasc runs on Atlas A2. It has fewer cores, so its counts also suit a script that mixes dialects."""
    name, chip = ("Ascend910B1", ATLAS_A2) if "asc" in sys.modules else ("Ascend950PR", ASCEND_950)
    return DeviceProperties(name, chip.ai_cores, 2 * chip.ai_cores)


def get_device_name(device: Any = None) -> str:
    return get_device_properties().name


def current_stream(device: Any = None) -> Stream:
    return _STREAM


def stream(stream: Any) -> AbstractContextManager[None]:
    return nullcontext()


def manual_seed(seed: int) -> None:
    default_generator.manual_seed(seed)


def seed() -> None:
    manual_seed(torch.Generator().seed())


def initial_seed() -> int:
    return default_generator.initial_seed()


def get_rng_state(device: Any = None) -> torch.Tensor:
    return default_generator.get_state()


def set_rng_state(new_state: torch.Tensor, device: Any = None) -> None:
    default_generator.set_state(new_state)


def is_available() -> bool:
    return True


def synchronize(*args: Any, **options: Any) -> None: ...


def _is_in_bad_fork() -> bool:  # `torch.manual_seed` calls this.
    return False


default_stream, device, manual_seed_all, seed_all = current_stream, stream, manual_seed, seed
is_initialized = is_bf16_supported = is_available
empty_cache = init = set_stream = set_compile_mode = synchronize
