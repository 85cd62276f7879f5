"""Code that was written against the first release keeps working.

`released_course/` is a teacher's copy of the challenges that look deepest into a run. Never update it.
"""

from pathlib import Path

import numpy as np
import pytest

from grader.course.challenge import Challenge, course_folders
from grader.course.todos import body_of, find_todos, with_bodies
from grader.judging.grading import Options, grade
from grader.judging.soundness import wrong_answers
from grader.runners.stagers import TrustingStager
from grader.testing import assert_passes
from simulator.frontends import tla
from simulator.frontends.tla.host.compiling import compile as compile_tla
from simulator.frontends.tla.host.tensors import from_dlpack
from simulator.host.launch import LaunchError

COURSE = Path(__file__).with_name("released_course")
released = pytest.mark.parametrize("folder", course_folders(COURSE), ids=lambda folder: folder.name)


def graded(challenge, text):
    return grade(challenge, challenge.solution()._replace(text=text), 0, Options(stager=TrustingStager))


@released
def test_a_teachers_copy_passes_its_solution(folder):
    verdict = assert_passes(folder.name, COURSE / "solutions" / folder.name, course=COURSE)
    assert verdict.challenge.folder == folder


@released
def test_its_checkpoints_accept_the_finished_todos(folder):
    challenge = Challenge(folder)
    skeleton = challenge.skeleton().text
    last = max(find_todos(skeleton).values())
    text = with_bodies(challenge.solution().text, {last.number: body_of(skeleton, last)})
    states = [todo.state for todo in graded(challenge, text).todos]
    assert states == ["right"] * (last.number - 1) + ["open"]


@pytest.mark.slow
@released
def test_its_wrong_answers_get_their_diagnostics(folder):
    challenge = Challenge(folder)
    answers = wrong_answers(challenge)
    assert [graded(challenge, each.text).diagnostics[0].code for each in answers] == [a.code for a in answers]


@tla.kernel
def store(gm_x: tla.Tensor, index: tla.Int32):
    gm_x[index] = 1.0


def test_a_faulty_launch_raises_the_released_exception():
    arguments = (from_dlpack(np.zeros(8, np.float32), layout_tag=tla.arch.RowMajor), tla.Int32(99))
    with pytest.raises(LaunchError) as raised:
        compile_tla(store, *arguments)(*arguments, block_num=1)
    assert raised.value.diagnostic.code == raised.value.trace.diagnostics[0].code == "out-of-bounds"
