"""Makes a program count what its SIMT threads compute, for the estimate of cycles.

It adds calls of `runtime/thread_ops.cpp` to the compiler's unoptimised LLVM code, which unlike machine code
is the same for every host.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from simulator.frontends.ascendc.cpp.unrolling import LOOP_HEAD, NAME, VALUE, folded_values
from simulator.isa.access_hints import (
    MOST_PARTS,
    MOST_WAITS,
    PARTS_SHIFT,
    UNCACHED,
    UNUSED,
    WAIT_SHIFT,
    WIDE_PARTS,
)
from simulator.isa.chips import THREADS

USES_THREADS = re.compile(r"\b(threadIdx|blockDim|GetThreadIdx|asc_atomic_\w+|Simt)\b")
_FUNCTION = re.compile(rf"^(define [^@\n]*@({NAME})[^\n]*\{{\n)(.*?)^\}}$", re.MULTILINE | re.DOTALL)
_LIBRARY = re.compile(r"main$|_ZZ?N?K?(St|4dojo|7AscendC(?!4Simt))")  # A call of these has a fixed weight.
_INSTRUCTION = re.compile(rf"  (?:(%{NAME}) = )?(?:(?:must|no)?tail )?(\w+) ?(.*)")
_CALLEE = re.compile(rf"@({NAME})\(")
_COPY = re.compile(r"align (\d+) (\S+), ptr (?:\w+ )*align (\d+) (\S+), i64 (\d+),")
_ENDS = frozenset({"br", "switch", "indirectbr", "ret", "resume", "unreachable", "call", "invoke", "callbr"})
_SIMPLE = frozenset(
    {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "fcmp", "select", "switch"}
    | {"fadd", "fsub", "fmul", "fneg", "fptosi", "fptoui", "sitofp", "uitofp"}
)
_FREE_CALLS = frozenset({"lifetime", "dbg", "memcpy", "memset", "stacksave", "stackrestore", "expect"})
_WIDEST_ACCESS = 8  # bytes
_ANGLE = re.compile(r"@(?:llvm\.)?(?:sin|cos|tan)(?:f|\.f32)\(float (?:noundef )?([^,)]+)\)")
# From an angle of 71476 on, the vendor's library takes a much longer way to reduce it.
_RUNTIME = """
declare void @dojo_count_ops(ptr, i32)
declare void @dojo_hint(i32)
define internal void @dojo.count_if_large(ptr %slot, i32 %ops, float %angle) {
  %square = fmul float %angle, %angle
  %is_large = fcmp ogt float %square, 5108827648.0
  br i1 %is_large, label %large, label %small
large:
  call void @dojo_count_ops(ptr %slot, i32 %ops)
  ret void
small:
  ret void
}
"""


def metered(code: str) -> str:
    slots, waits = count(), count(1)
    own = {found[2] for found in _FUNCTION.finditer(code) if not _LIBRARY.match(found[2])}

    def function(found: re.Match[str]) -> str:
        if found[2] not in own:
            return found[0]
        return found[1] + "\n".join(_Function(found[3], own, waits).lines(slots)) + "}"

    code = _FUNCTION.sub(function, code)
    variables = "".join(f"@dojo.ops.{slot} = internal global ptr null\n" for slot in range(next(slots)))
    return f"{code}\n{variables}{_RUNTIME}"


def _plain_name(symbol: str) -> str:
    """Returns a function's name without its namespaces and types."""
    if symbol.startswith("llvm."):
        return symbol.split(".")[1]
    rest = re.sub(r"^_ZL?N?K?(St)?", "", symbol)
    while rest != symbol and (length := re.match(r"\d+", rest)):
        stop = length.end() + int(length[0])
        symbol, rest = rest[length.end() : stop], rest[stop:]
    return symbol


class _Function:
    def __init__(self, body: str, own: set[str], waits: Iterator[int]) -> None:
        self._body, self._own = body, own
        self._variables: dict[str, str] = {}  # by each pointer into one
        # 1 for an address with an index, and one more for each load that a value has come through.
        self._ranks: dict[str, int] = {}
        # By rank, since the last point that no load can be moved across.
        self._waits: dict[int, int] = defaultdict(lambda: next(waits) & MOST_WAITS)

    def lines(self, slots: Iterator[int]) -> Iterator[str]:
        ops, loop_heads = 0, set(LOOP_HEAD.findall(self._body))
        folded = folded_values(self._body)
        for line in self._body.split("\n"):
            if found := _INSTRUCTION.match(line):
                result, name, rest = found.groups()
                if result not in folded:
                    ops += self._weight(name, rest, [each not in folded for each in VALUE.findall(rest)])
                if ops and name in _ENDS:
                    yield f"  call void @dojo_count_ops(ptr @dojo.ops.{next(slots)}, i32 {ops})"
                    ops = 0
                if name == "call" and (angle := _ANGLE.search(rest)):
                    counter = f"ptr @dojo.ops.{next(slots)}, i32 {THREADS.ops['large_angle']}"
                    yield f"  call void @dojo.count_if_large({counter}, float {angle[1]})"
                if hint := self._follow(result, name, rest):
                    yield f"  call void @dojo_hint(i32 {hint})"
            elif line.partition(":")[0] in loop_heads:
                self._waits.clear()
            yield line

    def _weight(self, name: str, rest: str, varies: list[bool]) -> int:
        """`varies` says for each named operand whether the compiler lacks its value."""
        if name in ("sdiv", "udiv", "srem", "urem"):
            if divisor := re.search(r", -?(\d+)(,|$)", rest):
                return 1 if int(divisor[1]).bit_count() == 1 else THREADS.ops["div_by_constant"]
            if not varies[-1]:
                return THREADS.ops["div_by_constant"]
            return THREADS.ops["div64" if "i64" in rest else "div"]
        if name in ("fdiv", "frem"):
            return THREADS.ops["fdiv" if name == "fdiv" else "fmod"]
        if name in ("call", "invoke") and (callee := _CALLEE.search(rest)) and callee[1] not in self._own:
            plain = _plain_name(callee[1])
            is_free = plain in _FREE_CALLS or "4dojo" in callee[1]
            return THREADS.ops.get(plain) or THREADS.ops.get(plain.removesuffix("f"), int(not is_free))
        if name == "getelementptr":
            return sum(varies[1:])
        return int(name in _SIMPLE or (name == "br" and rest.startswith("i1 %") and varies[0]))

    def _follow(self, result: str, name: str, rest: str) -> int:
        """Notes where the result comes from. Returns the hint for the instruction's access."""
        ranks, variables, values = self._ranks, self._variables, VALUE.findall(rest)
        rank, hint = max((ranks.get(variables.get(value, value), 0) for value in values), default=0), 0
        if name == "alloca":
            variables[result] = result
        elif name == "getelementptr" and values:
            rank = max(rank, len(values) > 1)
            if values[0] in variables:
                variables[result] = variables[values[0]]
        elif name == "store" and values and values[-1] in variables:
            ranks[variables[values[-1]]] = rank
        elif name == "store" or (name == "br" and (rank > 1 or "!llvm.loop" in rest)):
            self._waits.clear()
        elif name == "load" and values and values[0] not in variables and (rank or "volatile " in rest):
            hint, rank = self._load(rank)
        elif name in ("call", "invoke") and (callee := _CALLEE.search(rest)):
            plain = _plain_name(callee[1])
            if plain == "memcpy" and (copy := _COPY.search(rest)):
                hint = self._copy(*copy.groups())
            elif plain in ("asc_ldca", "asc_ldcg"):
                hint, rank = self._load(rank)
                hint |= UNCACHED * (plain == "asc_ldcg")
            elif plain.startswith(("asc_atomic_", "Atomic")) and result:
                hint = UNUSED * (len(re.findall(rf"{re.escape(result)}(?![-\w.$])", self._body)) == 1)
        if result:
            ranks[result] = rank
        return hint

    def _load(self, rank: int) -> tuple[int, int]:
        """Returns the hint, and the rank of the result."""
        rank = max(rank, 1)
        return self._waits[rank] << WAIT_SHIFT, rank + 1

    def _copy(self, target_alignment: str, target: str, alignment: str, source: str, size: str) -> int:
        """A structure moves in parts that are no wider than its alignment."""
        variables, hint = self._variables, 0
        rank = self._ranks.get(variables.get(source, source), 0)
        if rank and source not in variables:
            hint, rank = self._load(rank)
        if target not in variables:
            self._waits.clear()
        else:
            self._ranks[variables[target]] = rank
            if source in variables:
                return 0
        width = min(int(target_alignment), int(alignment), _WIDEST_ACCESS)
        parts = min(int(size) // width, MOST_PARTS)
        return hint | parts << PARTS_SHIFT | WIDE_PARTS * (width == _WIDEST_ACCESS)
