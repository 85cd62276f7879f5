"""How long a vector instruction on UB takes, or a function of the vector library.

Each is a list of steps. On A2, every step is an instruction that passes over all the data. On the 950, the
steps are the body of a loop on registers.
"""

from functools import cache, lru_cache

from simulator.isa.chips import Chip
from simulator.isa.code import Block, Op
from simulator.isa.layouts import ceil_div
from simulator.machine.timing.costs import per_register
from simulator.machine.timing.dual_issue import Timer

FOLD = "vfold"  # a step that reduces each row to one number
_SIMPLE = "vsimple"  # a step such as an addition
_FOLD_INSTRUCTIONS = 3  # on A2: to fold a row to one repeat, to reduce that, and to spread the result
_MOST_REMEMBERED = 256

# A number stands for so many simple steps. These are estimates; see docs/cycles.md.
_STEPS = {
    **dict.fromkeys(("copy", "gather_blocks"), ""),
    "ln": "log",
    "rsqrt": "sqrt div",
    "reciprocal": "div",
    "pow": "6 log 2 exp",
    **dict.fromkeys(("floor", "ceil", "trunc", "round"), "round"),
    **dict.fromkeys(("frac", "at_least", "at_most", "axpy", "reglu", "extract", "dequantize"), "2"),
    **dict.fromkeys(("sign", "xor", "quantize", "antiquantize", "drop_out", "cumsum of rows"), "3"),
    "sin": "27",
    "cos": "34",
    **dict.fromkeys(("tan", "atan", "erf"), "24 div"),
    **dict.fromkeys(("asin", "acos"), "24 sqrt"),
    **dict.fromkeys(("sinh", "cosh"), "2 exp div 1"),
    **dict.fromkeys(("asinh", "acosh"), "4 sqrt 1 log"),
    "tanh": "3 exp 2 div",
    "atanh": "3 div log 1",
    "erfc": "30 div exp",
    **dict.fromkeys(("log2", "log10"), "log 1"),
    **dict.fromkeys(("lgamma", "digamma", "philox"), "40"),
    "fmod": "div 5",
    "exp_series": "12",
    **dict.fromkeys(("swish", "faster_gelu", "sigmoid"), "1 exp 1 div"),
    "gelu": "6 exp 2 exp 1 div 1",
    "faster_gelu_v2": "9 div 3",
    "geglu": "5 exp 1 div 1",
    "swiglu": "1 exp 1 div 1",
    "softmax": "fold 1 exp fold div",
    "log_softmax": "fold 1 exp fold div log 1",
    "simple_softmax": "1 exp div",
    **dict.fromkeys(("flash", "flash_update"), "fold 1 exp fold"),
    **dict.fromkeys(("shifted_flash", "shifted_flash_update"), "fold 2 fold 2 exp fold"),
    "softmax_grad": "1 fold 2",
    "softmax_grad_front": "1 fold",
    "rms_norm": "1 fold 2",
    **dict.fromkeys(("layer_norm", "layer_norm_rstd"), "1 fold 3 fold 3"),
    "deep_norm": "3 fold 3 fold 3",
    "normalize": "4",
    "layer_norm_grad": "5 fold 3 fold 6",
    "layer_norm_grad_beta": "3",
    "welford_update": "6",
    **dict.fromkeys(("welford_merge", "welford_parts"), "1 fold 4 fold"),
    **{f"{name} of rows": "fold" for name in ("sum", "mean", "wide mean", "max", "min", "prod")},
    **dict.fromkeys(("sort", "top_k"), "80"),
}


@cache
def _steps_of(function: str) -> tuple[str, ...]:
    words = _STEPS.get(function, function.replace(" ", "_")).split()
    return tuple(
        step for word in words for step in ([_SIMPLE] * int(word) if word.isdigit() else [f"v{word}"])
    )


class Passes:
    def __init__(self, chip: Chip, function: str, dtype: str, result: str = "") -> None:
        """`dtype` is that of the sources, and `result` that of a cast."""
        self._chip, self._types = chip, (f"v:{dtype}", f"v:{result or dtype}")
        self.steps = (f"v{function}",) if f"v{function}" in chip.vector_cycles else _steps_of(function)
        rates = [per_register(chip, step, dtype) for step in self.steps]
        self.per_repeat = sum(rates) or 1  # if the steps come one after another
        self.cycles = lru_cache(maxsize=_MOST_REMEMBERED)(self._cycles)

    def _cycles(self, repeats: int, sources: int = 1, rows: int = 1) -> int:
        """`repeats` counts those of all rows."""
        if self._chip.registers:
            return self._as_loops(repeats, sources, rows)
        return self._as_instructions(repeats, rows)

    def fused(self, repeats: int, sources: int) -> int:
        """Returns what it adds to a loop that runs anyway. `sources` are not yet in registers."""
        return self.cycles(repeats + 1, sources) - self.cycles(1, sources)

    def _as_instructions(self, repeats: int, rows: int) -> int:
        chip, folds = self._chip, self.steps.count(FOLD)
        instructions = max(len(self.steps), 1) + folds * (_FOLD_INSTRUCTIONS - 1)
        reducing = folds * rows * chip.vector_cycles["vreduce"]
        # About every second simple step has two sources, and those meet in the banks.
        conflicts = repeats * self.steps.count(_SIMPLE) // 2
        return instructions * chip.vector_latency + repeats * self.per_repeat + reducing + conflicts

    def _as_loops(self, repeats: int, sources: int, rows: int) -> int:
        """Each fold ends a loop over a row, and the next loop waits for its result."""
        types = [self._types[0]]

        def add(ops: list[Op], name: str, *args: int, inner: Block | None = None) -> int:
            types.append(self._types[name == "vcast"])
            ops.append(Op(name, list(args), [len(types) - 1], {}, [inner] if inner else [], ()))
            return len(types) - 1

        row: list[Op] = []
        loops: list[Block] = []
        folded, steps = 0, list(self.steps)
        while steps or not loops:
            ops: list[Op] = []
            index, running = add([], "index"), add([], "running")
            add(ops, "mask_first", index)
            values = [add(ops, "vload") for _ in range(sources)]
            while steps and steps[0] != FOLD:
                values = [add(ops, steps.pop(0), *values, folded)]
            if steps[:1] == [FOLD]:
                loops.append(Block([index, running], ops, [add(ops, "vadd", running, *values)]))
                folded, steps = add(row, "vreduce", add(row, "for", inner=loops[-1])), steps[1:]
            else:
                add(ops, "vstore", *values)
                loops.append(Block([index], ops, []))
                add(row, "for", inner=loops[-1])
        body = each_row = Block([], row, [])
        if rows > 1:
            body = Block([], [], [])
            add(body.ops, "for", inner=each_row)
        runs = {id(body): 1, id(each_row): rows} | {
            id(loop): ceil_div(repeats, rows) * rows for loop in loops
        }
        return Timer(self._chip, body, types).cycles(runs)
