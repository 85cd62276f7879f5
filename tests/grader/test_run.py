"""What `Run` tells a challenge's author, checked against the template's kernel as written."""

import re

import numpy as np

from grader.course.challenge import all_challenges
from grader.course.scaffold import template
from grader.files.paths import CONTENT
from grader.judging.case_runner import CaseRunner
from simulator.machine import Limits

SIZE = 4 * 64 * 4  # the template's tensors, in bytes


def run_of(grade_text, old="", new=""):
    challenge = template()
    text = challenge.solution().text
    assert old in text
    program = grade_text(text.replace(old, new), challenge).cases[0].program
    return CaseRunner(challenge.cases[0], 0).run(program, Limits(), log_writes=True)[0]


def test_instructions_name_their_pipes_buffers_and_values(grade_text):
    run = run_of(grade_text)
    assert (run.finished, run.passed, run.outputs_written, run.diagnostics) == (True, True, True, [])
    load, store = run.instructions("copy")
    assert (load.block, load.core, load.pipe, store.pipe, load.loops) == (0, "AIV0", "MTE2", "MTE3", {})
    (source,), (target,) = load.reads, load.writes
    assert (source.buffer, target.buffer.space) == (run.buffers[0], "ub")
    assert (source.start, source.stop, target.size) == (0, SIZE, SIZE)
    assert np.array_equal(target.values, run.data.x)
    assert target.overlaps(store.reads[0]) and not source.overlaps(store.writes[0])
    assert [each.kind for each in run.instructions(feeding=True)] == ["copy", "simd", "copy"]
    assert run.instructions(core="AIC") == run.instructions("copy", pipe="VECTOR") == []


def test_work_that_reaches_no_output_is_not_feeding(grade_text):
    run = run_of(grade_text, "tla.copy(gm_y, ub)", "pass")
    assert (run.finished, run.outputs_written, run.instructions(feeding=True)) == (True, False, [])


def test_a_kernel_that_hangs_has_not_finished(grade_text):
    run = run_of(grade_text, "tla.set_flag(loaded)", "if tla.arch.block_idx() == 1: tla.set_flag(loaded)")
    assert (run.finished, run.passed, run.diagnostics[0].code) == (False, False, "deadlock")


def test_the_manuals_rule_tells_one_buffer_from_two(grade_text):
    page = (CONTENT / "docs/authoring.md").read_text(encoding="utf-8")
    exec(re.search(r"(?s)```python\n(def two_buffers.*?)```", page)[1], names := {})
    adding = all_challenges()[0]
    program = grade_text(adding.solution().text, adding).cases[0].program
    assert names["two_buffers"](CaseRunner(adding.cases[0], 0).run(program, Limits())[0])
    assert not names["two_buffers"](run_of(grade_text))


def test_the_challenges_that_authors_copy_use_only_the_documented_members():
    for challenge in (template(), *all_challenges()):
        text = (challenge.folder / "cases.py").read_text(encoding="utf-8")
        assert not re.findall(r"run\.(?:trace|program)|feeding\(|from simulator", text), challenge
