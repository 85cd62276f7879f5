"""What a learner would write in the TODOs of Challenge 09: other right answers, and near misses."""

import pytest

from grader.course.challenge import find_challenge
from grader.judging.grading import Options, grade
from grader.runners.stagers import TrustingStager
from grader.runners.vendor import submission_jobs
from simulator.messages import catalogue
from tests.tla.harness import edited

CHALLENGE = find_challenge("9")
SOLUTION = CHALLENGE.solution()
IMPORT = "import catlass.tla as tla"
LOAD = "tla.copy(l1_a, gm_a)\n        tla.copy(l1_b, gm_b)"
MMAD = "tla.mmad(l0_c, l0_a, l0_b, init_c=k_tile == 0)"
SPLIT = "tla.params.CopyL0C2DstParams(l0c2ub_mode=tla.params.L0C2UBMode.SPLIT_M)"
ADD = "tla.add(acc_reg.load(), x_reg.load())"
RELU = "tla.max(total, 0.0)"
ELSE = "\n            else:"

# Each entry is one kernel, with several edits at once.
RIGHT = {
    "operators and keywords": {
        LOAD: "tla.copy(src=gm_b, dst=l1_b); tla.copy(dst=l1_a, src=gm_a)",
        MMAD: "tla.mmad(acc=l0_c, lhs=l0_a, rhs=l0_b, init_c=True if k_tile == 0 else False)",
        ADD: "x_reg.load() + acc_reg.load()",
        RELU: "tla.max(0, total)",
    },
    "a branch and a mask": {
        IMPORT: "from catlass import params, tla",
        LOAD: "for dst, src in ((l1_a, gm_a), (l1_b, gm_b)): tla.copy(dst, src)",
        MMAD: f"if k_tile > 0: tla.mmad(l0_c, l0_a, l0_b){ELSE} tla.mmad(l0_c, l0_a, l0_b, True)",
        SPLIT: SPLIT.replace("tla.", ""),
        RELU: "tla.where(tla.cmp(total, 0.0, 'gt'), total, tla.full(0.0, tla.Float32))",
    },
    "helpers": {
        IMPORT: f"{IMPORT}\nfrom catlass.params import *\ndef relu(v): return (v + tla.abs(v)) * 0.5",
        MMAD: "first = not k_tile >= 1; tla.mmad(l0_c, l0_a, l0_b, init_c=first, unit_flag=0)",
        SPLIT: SPLIT.replace("tla.params.", ""),
        ADD: "acc_reg.load(); total += x_reg.load()",
        RELU: "relu(total), mask=tla.create_mask(pattern=tla.mask.ALL)",
    },
}
# The old text, the new, and words of the advice.
REFUSED = [
    (LOAD, "tla.copy(gm_a, l1_a)", "destination comes first"),
    (LOAD, "tla.copy(l1_a_ptr, gm_a)", "make_tensor_like"),
    (LOAD, "tla.copy(l1_a)", "src"),
    (MMAD, "tla.mmadd(l0_c, l0_a, l0_b)", "`mmad`"),
    (MMAD, "tla.mmad(l0_a, l0_b, l0_c)", "The order is"),
    (MMAD, "tla.mmad(l0_c, l0_a, l0_b, init=True)", "Did you mean `init_c`"),
    (MMAD, "tla.mmad(l0_c, l0_a, l0_b, init_c=not k_tile)", "Compare it explicitly"),
    (MMAD, "tla.mmad(l0_c, l0_a, l0_b, init_c=1)", "True, False"),
    (MMAD, "l0_c += l0_a @ l0_b", "tla.mmad"),
    (SPLIT, "tla.params.L0C2UBMode.SPLIT_M", "CopyL0C2DstParams"),
    (SPLIT, "tla.CopyL0C2DstParams()", "params.CopyL0C2DstParams"),
    (SPLIT, "tla.params.CopyL0C2DstParams(mode=2)", "l0c2ub_mode"),
    (SPLIT, "tla.params.CopyL0C2DstParams(l0c2ub_mode=tla.params.SPLIT_M)", "L0C2UBMode.SPLIT_M"),
    (ADD, "acc_reg + x_reg", ".load()"),
    (ADD, "tla.add(acc_reg, x_reg)", ".load()"),
    (ADD, "tla.load(acc_reg)", "x.load(...)"),
    (ADD, "acc_reg.load + x_reg.load", "parentheses"),
    (RELU, "max(total, 0.0)", "tla.max"),
    (RELU, "tla.maximum(total, 0.0)", "`max`"),
    (RELU, "tla.relu(total)", "tla.max(v, 0.0)"),
    (RELU, "total if total > 0 else 0", "tla.cmp"),
    (RELU, "tla.where(tla.cmp(total, 0.0, 'gt'), total, 0.0)", "tla.full"),
]


def attempt(edits):
    text = SOLUTION.text
    for old, new in edits.items():
        text = edited(text, old, new)
    return SOLUTION._replace(text=text)


def graded(edits):
    return grade(CHALLENGE, attempt(edits), 1, Options(stager=TrustingStager))


@pytest.mark.parametrize("name", RIGHT)
def test_another_right_answer_passes(name):
    verdict = graded(RIGHT[name])
    assert verdict.passed
    assert not verdict.diagnostics


@pytest.mark.parametrize(("old", "new", "words"), REFUSED, ids=[new for _, new, _ in REFUSED])
def test_a_near_miss_is_told_the_way_out(old, new, words):
    (diagnostic,) = graded({old: new}).diagnostics
    assert diagnostic.code == "invalid-kernel"
    assert words in f"{catalogue().message(diagnostic)} {catalogue().help(diagnostic)}"


def test_the_vendor_agrees(vendor):
    edits = [*RIGHT.values(), *({old: new} for old, new, _ in REFUSED)]
    answers = vendor([submission_jobs(CHALLENGE, attempt(each))[0] for each in edits])
    assert [answer is None for answer in answers] == [each in RIGHT.values() for each in edits]
