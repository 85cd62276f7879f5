"""Our implementation of the kernel vocabulary of `catlass.tla` 2.1.0."""

from simulator.frontends.tla import params
from simulator.frontends.tla.cube import mmad, mmad_mx
from simulator.frontends.tla.functions import TlaJitFunction, extern, jit, kernel
from simulator.frontends.tla.layout import (
    IndexTree,
    make_coord,
    make_layout,
    make_layout_with_tag,
    make_shape,
    make_stride,
)
from simulator.frontends.tla.numeric import (
    BFloat16,
    Bool,
    Constexpr,
    Float,
    Float4E1M2,
    Float4E2M1,
    Float8E4M3FN,
    Float8E5M2,
    Float8E8M0,
    Float16,
    Float32,
    Int8,
    Int16,
    Int32,
    Int64,
    Integer,
    Numeric,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    as_numeric,
    cast,
)
from simulator.frontends.tla.pointer import Pointer, TypedPointer, allocate, make_ptr, recast_ptr
from simulator.frontends.tla.printing import print
from simulator.frontends.tla.registers import MaskSSA, ReductionOp, VectorSSA
from simulator.frontends.tla.spaces import AddressSpace, __version__, mask, pipes
from simulator.frontends.tla.structure import arch, const_expr, cube, range, range_constexpr, vec, vector
from simulator.frontends.tla.sync import (
    cross_core_set_flag,
    cross_core_wait_flag,
    cross_flag,
    flag,
    local_mem_bar,
    mutex,
    mutex_guard,
    pipe_barrier,
    set_flag,
    wait_flag,
)
from simulator.frontends.tla.tensor import Tensor, TypedTensor
from simulator.frontends.tla.tiling import get_tile, make_tensor, make_tensor_like, tile_view
from simulator.frontends.tla.transfer import copy
from simulator.frontends.tla.vector_ops import (
    abs,
    add,
    arange,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    cmp,
    create_mask,
    deinterleave,
    div,
    exp,
    full,
    gather,
    interleave,
    log,
    max,
    min,
    mul,
    neg,
    shift_left,
    shift_right,
    sqrt,
    squeeze,
    sub,
    update_mask,
    where,
)

__all__ = [
    "params", "gather", "TlaJitFunction", "extern", "jit", "kernel", "IndexTree", "make_coord", "make_layout",
    "make_layout_with_tag", "make_shape", "make_stride", "BFloat16", "Bool", "Constexpr", "Float",
    "Float4E1M2", "Float4E2M1", "Float8E4M3FN", "Float8E5M2", "Float8E8M0", "Float16", "Float32", "Int8",
    "Int16", "Int32", "Int64", "Integer", "Numeric", "UInt8", "UInt16", "UInt32", "UInt64", "as_numeric",
    "cast", "Pointer", "TypedPointer", "allocate", "make_ptr", "recast_ptr", "print", "MaskSSA",
    "ReductionOp", "VectorSSA", "AddressSpace", "__version__", "mask", "pipes", "arch", "const_expr", "cube",
    "range", "range_constexpr", "vec", "vector", "cross_core_set_flag", "cross_core_wait_flag", "cross_flag",
    "flag", "local_mem_bar", "mutex", "mutex_guard", "pipe_barrier", "set_flag", "wait_flag", "Tensor",
    "TypedTensor", "get_tile", "make_tensor", "make_tensor_like", "tile_view", "copy", "mmad", "mmad_mx",
    "abs", "add", "arange", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "cmp", "create_mask",
    "deinterleave", "div", "exp", "full", "interleave", "log", "max", "min", "mul", "neg", "shift_left",
    "shift_right", "sqrt", "squeeze", "sub", "update_mask", "where",
]  # fmt: skip
