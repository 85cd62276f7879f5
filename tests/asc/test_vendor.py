"""Where the real pyasc 1.1.1 is installed, it is the oracle for what is accepted and what exists."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.cases import Constant
from grader.course.challenge import find_challenge
from simulator.frontends.ascendc import python as asc
from simulator.frontends.ascendc.python import adv

pytestmark = pytest.mark.needs("pyasc")
NUMPY = {"f16": "float16", "f32": "float32", "i8": "int8", "i32": "int32"}


def real_python(folder, *arguments, text=""):
    command = [sys.executable, "-I", *arguments]
    options = {"cwd": folder, "env": os.environ | {"HOME": str(folder)}}
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True, **options)
    return json.loads(done.stdout.splitlines()[-1])


def test_it_translates_the_solution_for_every_case(tmp_path):
    challenge = find_challenge("challenge10")

    def job(text, case):
        given = [a.value if isinstance(a, Constant) else {"dtype": NUMPY[a.dtype]} for a in case.arguments]
        return [text, challenge.kernel, given]

    text = challenge.solution().text
    jobs = [job(text, case) for case in challenge.cases]
    jobs.append(job(text.replace("asc.mmad(", "asc.mmad(0, "), challenge.cases[0]))
    script = Path(__file__).with_name("ask_vendor.py")
    *sources, broken = real_python(tmp_path, script, text=json.dumps(jobs))
    assert broken is None
    for source in sources:
        assert all(name in source for name in ("Nd2NzParams", "LoadData3DParamsV2", "Mmad(", "Fixpipe"))


def test_each_of_its_names_is_implemented_or_known_to_be_missing(tmp_path):
    code = "import asc, json; print(json.dumps([asc.__all__, asc.adv.__all__]))"
    names, library = real_python(tmp_path, "-c", code)
    assert {*names} - {*asc.__all__} <= {"jit", "adv", "basic", "core", "fwk"}
    assert {*library} == {*adv.__all__}
