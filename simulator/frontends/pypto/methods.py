"""Gives `Tensor` its methods and operators. Most are functions of `pypto` that take a tensor first."""

from collections.abc import Sequence
from types import FunctionType

from simulator.frontends.pypto import (
    division,
    elementwise,
    functions,
    indexing,
    matmul,
    missing,
    reductions,
    shaping,
    slicing,
    sorting,
)
from simulator.frontends.pypto.symbolic import SymInt
from simulator.frontends.pypto.tensor import Tensor, operand
from simulator.frontends.pypto.types import VENDOR_TYPES

METHODS = {
    elementwise: "add sub mul div greater maximum where exp log sqrt relu logical_not",
    functions: "ceil cos cosh erfc exp2 expm1 floor hypot log10 log1p log2 lrelu prelu reciprocal round"
    " rsqrt sigmoid sign signbit sin sinh tanh tril triu trunc",
    division: "fmod gcd remainder",
    reductions: "amax amin cumprod cumsum softmax sum var",
    sorting: "argmax argmin topk",
    shaping: "clone expand_clone fillpad pad permute reshape transpose unsqueeze view",
    indexing: "gather index_add index_add_ scatter scatter_ scatter_update",
    matmul: "matmul",
    missing: "acosh asinh axpy_ gathermask get_cache_policy mrgsort quant_mx sort32",
}


class _Methods(Tensor):
    """The members that are not simply a function of the same name."""

    def move(self, other: Tensor) -> None:
        shaping.move(self, other)

    def assemble(self, input: Tensor, offsets: Sequence[SymInt]) -> None:
        shaping.assemble(input, offsets, self)

    def fill_(self, other: float) -> Tensor:
        self.move(shaping.full(self.shape, other, self.dtype))
        return self

    def triu_(self, diagonal: SymInt = 0) -> Tensor:
        self.move(functions.triu(self, diagonal))
        return self

    def tril_(self, diagonal: SymInt = 0) -> Tensor:
        self.move(functions.tril(self, diagonal))
        return self

    def __rsub__(self, other: float) -> Tensor:
        return elementwise.neg(elementwise.sub(self, other))

    def __rtruediv__(self, other: float) -> Tensor:
        return elementwise.mul(functions.reciprocal(self), other)

    def __matmul__(self, other: Tensor) -> Tensor:
        summed = VENDOR_TYPES["i32"] if operand("@", other).type == "i8" else other.dtype
        return matmul.matmul(self, other, summed)

    __getitem__, __setitem__ = slicing.read, slicing.write
    __add__ = __radd__ = elementwise.add
    __mul__ = __rmul__ = elementwise.mul
    __sub__, __truediv__ = elementwise.sub, elementwise.div
    __neg__, __pow__ = elementwise.neg, functions.pow
    __lt__, __le__, __gt__, __ge__ = elementwise.lt, elementwise.le, elementwise.gt, elementwise.ge
    __eq__, __ne__ = elementwise.eq, elementwise.ne  # type: ignore[assignment]
    __mod__, __floordiv__ = division.remainder, division.floor_div


for _name, _member in vars(_Methods).items():
    if isinstance(_member, FunctionType):
        _member.__qualname__ = _member.__qualname__.replace("_Methods", "Tensor")  # shown in a `TypeError`
        setattr(Tensor, _name, _member)
for _module, _names in METHODS.items():
    for _name in _names.split():
        setattr(Tensor, _name, getattr(_module, _name))
