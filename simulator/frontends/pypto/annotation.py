"""The one name of the module `pypto.tensor` that `pypto` itself does not offer."""

from typing import Any

from simulator.frontends.pypto.tensor import Tensor
from simulator.frontends.pypto.types import DataType

__all__ = ["TensorAnnotation"]


class TensorAnnotation(Tensor):
    """Describes a kernel's parameter. Unlike `Tensor`, it means DT_FP32 when it is given no type."""

    def __init__(self, shape: Any = None, dtype: DataType | None = None, *args: Any, **keywords: Any) -> None:
        super().__init__(shape, dtype or DataType.DT_FP32, *args, **keywords)
