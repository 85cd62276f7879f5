"""`pypto.runtime`: launches the latest `pypto.function`. The vendor's tests use these private names."""

from simulator.frontends.host.observer import refusal
from simulator.frontends.pypto import recording
from simulator.frontends.pypto.host.jit import launch_with
from simulator.frontends.pypto.tensor import Tensor
from simulator.frontends.pypto.types import RunMode

__all__ = [
    "RunMode",
    "_device_fini",
    "_device_init",
    "_device_run_once_data_from_host",
    "_device_synchronize",
]


def _device_run_once_data_from_host(*tensors: Tensor) -> None:
    if not recording.latest:
        raise refusal("usage.pypto-nothing-recorded")
    (latest,) = recording.latest
    names = [*latest.parameters, *(f"tensor_{n}" for n in range(len(latest.parameters), len(tensors)))]
    launch_with(latest, dict(zip(names, tensors, strict=False)), dict.fromkeys(names))


def _device_synchronize() -> None:
    """A launch has ended when it returns, and the device needs no setting up."""


_device_init = _device_fini = _device_synchronize
