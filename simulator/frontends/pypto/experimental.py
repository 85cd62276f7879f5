"""`pypto.experimental`."""

from simulator.frontends.pypto.matmul import matmul
from simulator.frontends.pypto.settings import accessors
from simulator.frontends.pypto.shaping import swapped
from simulator.frontends.pypto.tensor import Tensor, operand
from simulator.frontends.pypto.types import DataType

__all__ = ["get_operation_options", "set_operation_options", "transposed_batchmatmul"]

set_operation_options, get_operation_options = accessors("operation")


def transposed_batchmatmul(tensor_a: Tensor, tensor_b: Tensor, out_dtype: DataType) -> Tensor:
    """Multiplies (M, B, K) by (B, K, N), batch by batch, and returns (M, B, N)."""
    batches = swapped(operand("transposed_batchmatmul", tensor_a), 0, 1)
    return swapped(matmul(batches, tensor_b, out_dtype), 0, 1)
