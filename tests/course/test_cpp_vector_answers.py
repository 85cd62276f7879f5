"""The vector challenges in C++, answered in other ways: right ones pass, and shortcuts fail."""

import pytest

from grader.course.challenge import find_challenge
from grader.course.todos import body_of, find_todos, with_bodies
from grader.judging.grading import Options, grade
from grader.runners.stagers import TrustingStager

pytestmark = pytest.mark.needs("ziglang")

TAKE = """auto a = inQueueX.DeQue<float>(), b = inQueueY.DeQue<float>(), c = outQueueZ.AllocTensor<float>();
{}
inQueueY.FreeTensor(b), inQueueX.FreeTensor(a), outQueueZ.EnQue<float>(c);"""
STEPS = "CopyIn(at, count), Compute(count), CopyOut(at, count);"
OTHER_WAYS = {
    "two buffers, and the operator of tensors": (
        19,
        {
            1: "pipe.InitBuffer(outQueueZ, 2, 8192), pipe.InitBuffer(inQueueY, 2, 8192);\n"
            "pipe.InitBuffer(inQueueX, 2, 8192);",
            3: TAKE.format("c = a / b;"),
        },
    ),
    "times one over Y": (
        19,
        {3: TAKE.format("Duplicate(c, 1.0f, TILE), Div(c, c, b, TILE), Mul(c, c, a, TILE);")},
    ),
    "one power, its inverse, and ties away from zero": (
        20,
        {
            3: "auto cosh = spareBuf.Get<float>();\nExp(wide, wide, TILE), Duplicate(cosh, 1.0f, TILE);\n"
            "Div(cosh, cosh, wide, TILE), Add(cosh, cosh, wide, TILE), Muls(wide, cosh, 0.5f, TILE);",
            4: "Cast(yLocal, wide, RoundMode::CAST_ROUND, TILE);",
        },
    ),
    "halved in the exponent, in one TBuf": (
        20,
        {
            1: "pipe.InitBuffer(wideBuf, 2 * TILE * sizeof(float));",
            3: "Muls(wide[TILE], wide, -1.0f, TILE), Adds(wide, wide, -0.69314718f, 2 * TILE);\n"
            "Exp(wide, wide, 2 * TILE), PipeBarrier<PIPE_V>(), Add(wide, wide, wide[TILE], TILE);",
        },
    ),
    "the blocks take tiles in turn": (
        21,
        {
            1: "begin = GetBlockIdx() * TILE, end = length;",
            3: "for (uint32_t at = begin; at < end; at += GetBlockNum() * TILE) {\n"
            f"uint32_t count = Smaller(TILE, end - at);\n{STEPS}\n}}",
        },
    ),
    "aligned shares, with DataCopy where it fits and zeros where not": (
        21,
        {
            1: "uint32_t share = length / GetBlockNum() / 16 * 16;\nbegin = GetBlockIdx() * share;\n"
            "end = GetBlockIdx() + 1 == GetBlockNum() ? length : begin + share;",
            4: "DataCopyExtParams copy{1, count * 2, 0, 0, 0};\n"
            "DataCopyPadExtParams<half> zeros{true, 0, uint8_t(-count % 16), 0};\n"
            "if (count % 16) DataCopyPad(xLocal, xGm[offset], copy, zeros);\n"
            "else DataCopy(xLocal, xGm[offset], count);\nDataCopyPad(yLocal, yGm[offset], copy, zeros);",
            5: "DataCopyPad(zGm[offset], zLocal, DataCopyParams{1, uint16_t(count * 2), 0, 0});",
        },
    ),
    "another formula, which is done with X early, and deeper queues": (
        23,
        {
            2: "auto x = queueX.DeQue<float>(), z = queueZ.AllocTensor<float>();\n"
            "Muls(z, x, 1 - weight, TILE), queueX.FreeTensor(x);\nauto y = queueY.DeQue<float>();\n"
            "Axpy(z, y, weight, TILE), queueZ.EnQue(z), queueY.FreeTensor(y);",
            4: "TQue<QuePosition::VECIN, 2> queueX, queueY;\nTQue<QuePosition::VECOUT, 2> queueZ;",
        },
    ),
}
SHORTCUTS = {
    "a loop over elements": (
        19,
        {3: TAKE.format("for (int i = 0; i < TILE; i++) c.SetValue(i, a.GetValue(i) / b.GetValue(i));")},
        "requirement-unmet.scalar-loop",
    ),
    "the library": (
        20,
        {3: "auto t = spareBuf.Get<float>();\nCosh(t, wide, TILE), Adds(wide, t, 0.0f, TILE);"},
        "requirement-unmet.own",
    ),
    "one element for each other block": (
        21,
        {
            1: "uint32_t b = GetBlockIdx(), others = GetBlockNum() - 1;\n"
            "begin = Smaller(b, length), end = b < others ? Smaller(b + 1, length) : length;"
        },
        "requirement-unmet.own",
    ),
}


def verdict_on(number, changes, cases=slice(None)):
    """Grades the solution with other code in some TODOs. `None` leaves one as the skeleton has it."""
    challenge = find_challenge(str(number))
    challenge.cases = challenge.cases[cases]
    skeleton, solution = challenge.skeleton().text, challenge.solution()
    bodies = {todo: body_of(skeleton, find_todos(skeleton)[todo]) for todo in changes}
    bodies |= {todo: [bodies[todo][0], *code.split("\n")] for todo, code in changes.items() if code}
    answer = solution._replace(text=with_bodies(solution.text, bodies))
    return grade(challenge, answer, 1, Options(stager=TrustingStager))


@pytest.mark.parametrize("name", OTHER_WAYS)
def test_another_right_answer_passes_with_no_warning(name):
    verdict = verdict_on(*OTHER_WAYS[name])
    assert verdict.passed and not verdict.diagnostics, verdict.to_json()["diagnostics"]


def test_a_transpose_with_bank_conflicts_passes_but_misses_par():
    verdict = verdict_on(29, {3: "length = TILE;"}, slice(None))
    assert verdict.passed and not verdict.diagnostics
    assert verdict.cycles > 1.15 * find_challenge("challenge29").par


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_fails(name):
    number, changes, key = SHORTCUTS[name]
    verdict = verdict_on(number, changes, slice(-1, None) if number == 21 else slice(1))
    assert not verdict.passed and verdict.diagnostics[0].key == key


@pytest.mark.parametrize(
    ("number", "undone", "right"),
    [
        (19, [2, 3, 4], [1]),
        (19, [4], [1, 2, 3]),
        (20, [4], [1, 2, 3]),
        (21, [5], [1, 2, 3, 4]),
        (23, [2, 3, 4], [1]),
    ],
)
def test_the_checklist_confirms_work_that_is_half_done(number, undone, right):
    todos = verdict_on(number, dict.fromkeys(undone)).todos
    assert [todo.number for todo in todos if todo.state == "right"] == right
    assert all(todo.number in undone for todo in todos if todo.state == "wrong")
