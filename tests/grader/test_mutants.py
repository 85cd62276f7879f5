"""One-step changes to the solution of Challenge 09. What each must get is reasoned here, not recorded."""

import ast
import re
from itertools import count

import pytest

from grader.course.challenge import find_challenge

SOURCE = find_challenge("challenge09").solution().text
LINES = SOURCE.split("\n")
CALLS = [node for node in ast.walk(ast.parse(SOURCE)) if isinstance(node, ast.Call)]
VECTOR_STARTS = LINES.index("    with tla.vector():")
HARMLESS = None
KIB = 1024


def calls(name):
    return [call for call in CALLS if ast.unparse(call.func) == name]


def with_lines(changes):
    return "\n".join(changes.get(index, line) for index, line in enumerate(LINES))


def with_nodes(*changes):
    """Replaces nodes of one line by texts."""
    index = changes[0][0].lineno - 1
    line = LINES[index]
    for node, text in sorted(changes, key=lambda change: -change[0].col_offset):
        line = line[: node.col_offset] + text + line[node.end_col_offset :]
    return with_lines({index: line})


def find(pattern):
    return [index for index, line in enumerate(LINES) if re.search(pattern, line)]


def other_pipes(index):
    pipes = ("MTE2", "VECTOR", "MTE3") if index > VECTOR_STARTS else ("MTE2", "MTE1", "CUBE", "FIX")
    return [pipe for pipe in pipes if pipe not in LINES[index]]


def on_pipe(pipe, *indices):
    return with_lines({index: re.sub(r"arch\.\w+", f"arch.{pipe}", LINES[index]) for index in indices})


def without(*indices):
    return with_lines(dict.fromkeys(indices, ""))


def mutex_mutants():
    for lock in find(r"\.lock\("):
        unlock = next(i for i in count(lock) if LINES[i] == LINES[lock].replace(".lock", ".unlock"))
        for index in (lock, unlock):
            yield f"drop line {index + 1}", without(index), "unbalanced-sync"
            for pipe in other_pipes(index):
                yield f"line {index + 1} on {pipe}", on_pipe(pipe, index), "unbalanced-sync"
        # Every mutex is the only link between its two pipes.
        yield f"drop the pair at {lock + 1}", without(lock, unlock), "race"
        for pipe in other_pipes(lock):
            yield f"the pair at {lock + 1} on {pipe}", on_pipe(pipe, lock, unlock), "race"


def cross_flag_mutants():
    (signal,), (wait,) = find("cross_core_set_flag"), find("cross_core_wait_flag")
    yield "drop the cross-core set", without(signal), "deadlock"
    yield "drop the cross-core wait", without(wait), "unbalanced-sync race"
    yield "drop both", without(signal, wait), "race"
    for pipe in other_pipes(signal):
        yield f"set on {pipe}", on_pipe(pipe, signal), "race"
    yield "wait on MTE3", on_pipe("MTE3", wait), "race"
    # VECTOR waits for MTE2's chunk of X, which now waits for the product.
    yield "wait on MTE2", on_pipe("MTE2", wait), HARMLESS
    yield "wait on SCALAR", on_pipe("SCALAR", wait), HARMLESS


def allocation_mutants():
    capacities = {"l1": 512 * KIB, "l0a": 64 * KIB, "l0b": 64 * KIB, "l0c": 256 * KIB, "ub": 248 * KIB}
    constants = {"M": 256, "N": 256, "K": 256, "K_STEP": 64, "HALF_M": 128, "CHUNK_M": 64}
    sizes = {}
    for call in calls("tla.allocate"):
        elements, dtype, space, _ = call.args
        size = eval(ast.unparse(elements), constants) * {"Float16": 2, "Float32": 4}[dtype.attr]
        sizes[call] = (space.attr, size)
    for call, (space, size) in sizes.items():
        elements, line = call.args[0], call.lineno
        for change in ("- 1", "// 2"):
            text = with_nodes((elements, f"{ast.unparse(elements)} {change}"))
            yield f"allocation at {line} {change}", text, "out-of-bounds"
        total = sum(other for where, other in sizes.values() if where == space)
        for factor in (2, 4):
            fits = total + (factor - 1) * size <= capacities[space]
            text = with_nodes((elements, f"{ast.unparse(elements)} * {factor}"))
            yield f"allocation at {line} * {factor}", text, HARMLESS if fits else "over-capacity"


def coordinate_mutants():
    for call in calls("tile"):
        for axis, node in enumerate(call.args[3:]):
            static = isinstance(node, ast.Constant)
            # The compiler refuses a tile that surely starts outside its parent.
            code = "invalid-kernel" if static else "out-of-bounds"
            yield f"axis {axis} at {call.lineno} + 1", with_nodes((node, f"{ast.unparse(node)} + 1")), code
            if not static:
                # Two cores, or a store and the previous chunk's copy, may then meet on one tile.
                codes = "race output-unwritten wrong-result"
                yield (
                    f"axis {axis} at {call.lineno} * 0",
                    with_nodes((node, f"{ast.unparse(node)} * 0")),
                    codes,
                )


def layout_mutants():
    swaps = {"zN": "nZ", "nZ": "zN", "RowMajor": "ColumnMajor", "L0Clayout": "zN"}
    for call in calls("tla.make_tensor_like"):
        layout = call.args[2]
        text = with_nodes((layout, f"tla.arch.{swaps[layout.attr]}"))
        yield f"layout at {call.lineno}", text, "invalid-kernel"


def operand_mutants():
    def swapped(call, first, second):
        one, other = call.args[first], call.args[second]
        return with_nodes((one, ast.unparse(other)), (other, ast.unparse(one)))

    for call in calls("tla.copy"):
        # Only the vector cores have a route in both directions. A swap there also changes the pipe.
        code = "uninitialized-read" if call.lineno > VECTOR_STARTS else "invalid-kernel"
        code = "output-unwritten" if ast.unparse(call.args[0]) == "y_chunk" else code
        yield f"swap the copy at {call.lineno}", swapped(call, 0, 1), code
    yield "swap mmad's operands", swapped(*calls("tla.mmad"), 1, 2), "invalid-kernel"
    yield "swap add's operands", swapped(*calls("tla.add"), 0, 1), HARMLESS


REWRITES = [
    ("tla.add(acc_reg.load(), x_reg.load())", "acc_reg.load() + x_reg.load()", HARMLESS),
    ("tla.copy(l1_a, gm_a)", "tla.copy(src=gm_a, dst=l1_a)", HARMLESS),
    ("init_c=k_tile == 0", "init_c=True if k_tile == 0 else False", HARMLESS),
    ("init_c=k_tile == 0", "init_c=k_tile < 1", HARMLESS),
    ("import catlass.tla as tla", "from catlass import tla", HARMLESS),
    ("tla.range(", "range(", HARMLESS),
    ("CHUNK_M = 64", "CHUNK_M = 32", HARMLESS),
    ("K_STEP = 64", "K_STEP = 128", HARMLESS),
    ('"acc", id=3', '"acc", id=0', HARMLESS),  # Each core has mutexes of its own.
    ('"l0c", id=2', '"l0c", id=1', "unbalanced-sync"),
    ("K_STEP = 64", "K_STEP = 256", "over-capacity"),
    ("init_c=k_tile == 0", "init_c=k_tile == 1", "wrong-result"),
    ("init_c=k_tile == 0", "init_c=False", "uninitialized-read"),
    ("tla.max(total, 0.0)", "tla.max(total, 0.001)", "wrong-result"),
    ("tla.range(K // K_STEP)", "tla.range(K // K_STEP - 1)", "wrong-result"),
    ("tla.range(N // LANES)", "tla.range(N // LANES - 1)", "wrong-result"),
    ("tla.range(HALF_M // CHUNK_M)", "tla.range(1)", "output-unwritten"),
    ("tla.copy(y_chunk,", "tla.copy(x_chunk,", "input-modified"),
]
MUTANTS = [
    *mutex_mutants(),
    *cross_flag_mutants(),
    *allocation_mutants(),
    *coordinate_mutants(),
    *layout_mutants(),
    *operand_mutants(),
    *((new, SOURCE.replace(old, new), code) for old, new, code in REWRITES),
]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("L0C2UBMode.SPLIT_M", "L0C2UBMode.NO_SPLIT_VEC_0", "set l0c2ub_mode to SPLIT_M"),
        ("L0C2UBMode.SPLIT_M", "L0C2UBMode.SPLIT_N", "half of the columns"),
        ("tla.cross_flag(", "tla.cross_flag(mode=0, name=", "Use mode 2"),
        ("tla.max(total, 0.0)", "tla.max(total, 0.0) * 2.0", "2 times the right one"),
    ],
)
def test_the_help_names_the_mistake(grade_text, old, new, says):
    verdict = grade_text(SOURCE.replace(old, new), checkpoints=False)
    assert says in verdict.to_json()["diagnostics"][0]["help"]


@pytest.mark.parametrize(("text", "codes"), [pytest.param(*rest, id=name) for name, *rest in MUTANTS])
def test_a_mutant_gets_its_cause_first_or_passes_if_harmless(grade_text, text, codes):
    assert text != SOURCE
    verdict = grade_text(text, checkpoints=False)
    found = verdict.to_json()["diagnostics"]
    if codes is HARMLESS:
        assert (verdict.passed, found) == (True, [])
    else:
        assert verdict.status == 1
        assert found[0]["code"] in codes.split(), found[0]
        assert found[0]["line"]
