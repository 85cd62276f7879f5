"""Makes a program count what its SIMT threads compute, for the estimate of cycles.

It adds calls of `runtime/thread_ops.cpp` to the compiler's unoptimised LLVM code, which unlike machine code
is the same for every host.
"""

import re
from collections.abc import Iterator
from itertools import count

from simulator.isa.access_hints import MOST_DEPTH, PARTS_SHIFT, UNCACHED, UNUSED
from simulator.isa.chips import THREADS

USES_THREADS = re.compile(r"\b(threadIdx|blockDim|GetThreadIdx|asc_atomic_\w+|Simt)\b")
_NAME = r'(?:[-\w.$]+|"[^"]*")'
_FUNCTION = re.compile(rf"^(define [^@\n]*@({_NAME})[^\n]*\{{\n)(.*?)^\}}$", re.MULTILINE | re.DOTALL)
_LIBRARY = re.compile(r"main$|_ZZ?N?K?(St|4dojo|7AscendC(?!4Simt))")  # A call of these has a fixed weight.
_INSTRUCTION = re.compile(rf"  (?:(%{_NAME}) = )?(?:(?:must|no)?tail )?(\w+) ?(.*)")
_VALUE = re.compile(rf"%(?!struct\.|class\.|union\.|\"){_NAME}")
_CALLEE = re.compile(rf"@({_NAME})\(")
_COPY = re.compile(r"align (\d+) (\S+), ptr (?:\w+ )*align (\d+) (\S+), i64 (\d+),")
_ENDS = frozenset({"br", "switch", "indirectbr", "ret", "resume", "unreachable", "call", "invoke", "callbr"})
_SIMPLE = frozenset(
    {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "fcmp", "select", "switch"}
    | {"fadd", "fsub", "fmul", "fneg", "fptosi", "fptoui", "sitofp", "uitofp"}
)
_FREE_CALLS = frozenset({"lifetime", "dbg", "memcpy", "memset", "stacksave", "stackrestore", "expect"})
_WIDEST_ACCESS = 16  # bytes


def metered(code: str) -> str:
    slots, own = count(), {found[2] for found in _FUNCTION.finditer(code) if not _LIBRARY.match(found[2])}

    def function(found: re.Match[str]) -> str:
        if found[2] not in own:
            return found[0]
        return found[1] + "\n".join(_Function(found[3], own).lines(slots)) + "}"

    code = _FUNCTION.sub(function, code)
    variables = "".join(f"@dojo.ops.{slot} = internal global ptr null\n" for slot in range(next(slots)))
    return f"{code}\n{variables}declare void @dojo_count_ops(ptr, i32)\ndeclare void @dojo_hint(i32)\n"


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
    def __init__(self, body: str, own: set[str]) -> None:
        self._body, self._own = body, own
        self._variables: dict[str, str] = {}  # by each pointer into one
        # 1 for an address with an index, and one more for each load that a value has come through.
        self._ranks: dict[str, int] = {}

    def lines(self, slots: Iterator[int]) -> Iterator[str]:
        ops = 0
        for line in self._body.split("\n"):
            if found := _INSTRUCTION.match(line):
                result, name, rest = found.groups()
                ops += self._weight(name, rest)
                if ops and name in _ENDS:
                    yield f"  call void @dojo_count_ops(ptr @dojo.ops.{next(slots)}, i32 {ops})"
                    ops = 0
                if hint := self._follow(result, name, rest):
                    yield f"  call void @dojo_hint(i32 {hint})"
            yield line

    def _weight(self, name: str, rest: str) -> int:
        if name in ("sdiv", "udiv", "srem", "urem"):
            if divisor := re.search(r", -?(\d+)(,|$)", rest):
                return 1 if int(divisor[1]).bit_count() == 1 else THREADS.ops["div_by_constant"]
            return THREADS.ops["div64" if "i64" in rest else "div"]
        if name in ("fdiv", "frem"):
            return THREADS.ops["fdiv" if name == "fdiv" else "fmod"]
        if name in ("call", "invoke") and (callee := _CALLEE.search(rest)) and callee[1] not in self._own:
            plain = _plain_name(callee[1])
            is_free = plain in _FREE_CALLS or "4dojo" in callee[1]
            return THREADS.ops.get(plain) or THREADS.ops.get(plain.removesuffix("f"), int(not is_free))
        if name == "getelementptr":
            return len(_VALUE.findall(rest)[1:])
        return int(name in _SIMPLE or (name == "br" and rest.startswith("i1")))

    def _follow(self, result: str, name: str, rest: str) -> int:
        """Notes where the result comes from. Returns the hint for the instruction's access."""
        ranks, variables, values = self._ranks, self._variables, _VALUE.findall(rest)
        rank, hint = max((ranks.get(variables.get(value, value), 0) for value in values), default=0), 0
        if name == "alloca":
            variables[result] = result
        elif name == "getelementptr" and values:
            rank = max(rank, len(values) > 1)
            if values[0] in variables:
                variables[result] = variables[values[0]]
        elif name == "store" and values and values[-1] in variables:
            ranks[variables[values[-1]]] = rank
        elif name == "load" and rank and values[0] not in variables:
            hint, rank = min(rank - 1, MOST_DEPTH), rank + 1
        elif name in ("call", "invoke") and (callee := _CALLEE.search(rest)):
            plain = _plain_name(callee[1])
            if plain == "memcpy" and (copy := _COPY.search(rest)):
                hint = self._copy(*copy.groups())
            elif plain in ("asc_ldca", "asc_ldcg"):
                hint, rank = min(max(rank - 1, 0), MOST_DEPTH) | UNCACHED * (plain == "asc_ldcg"), rank + 1
            elif plain.startswith(("asc_atomic_", "Atomic")) and result:
                hint = UNUSED * (len(re.findall(rf"{re.escape(result)}(?![-\w.$])", self._body)) == 1)
        if result:
            ranks[result] = rank
        return hint

    def _copy(self, target_alignment: str, target: str, alignment: str, source: str, size: str) -> int:
        """A structure moves in parts that are no wider than its alignment."""
        variables = self._variables
        rank = self._ranks.get(variables.get(source, source), 0)
        if target in variables:
            self._ranks[variables[target]] = rank + (rank and source not in variables)
            if source in variables:
                return 0
        parts = min(int(size) // min(int(target_alignment), int(alignment), _WIDEST_ACCESS), 0xFF)
        return min(max(rank - 1, 0), MOST_DEPTH) | (parts << PARTS_SHIFT if parts > 1 else 0)
