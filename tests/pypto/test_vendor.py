"""Where the real `pypto` 0.2.0 is installed, it is the oracle for what is accepted and what exists."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.cases import Constant
from grader.course.challenge import find_challenge
from tests.pypto.harness import pypto, source
from tests.pypto.probes import PROBES

pytestmark = pytest.mark.needs("pypto", "torch")
TORCH = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "i8": "int8", "i32": "int32"}
HEADER = "import pypto\nV, C = pypto.set_vec_tile_shapes, pypto.set_cube_tile_shapes\n"


def real_python(folder, *arguments, text=""):
    command = [sys.executable, "-I", *arguments]
    options = {"cwd": folder, "env": os.environ | {"HOME": str(folder)}}  # It leaves logs in both.
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True, **options)
    return json.loads(done.stdout.splitlines()[-1])


def accepted(jobs, folder):
    return real_python(folder, Path(__file__).with_name("ask_vendor.py"), text=json.dumps(jobs))


def test_it_accepts_and_refuses_the_same_probes(tmp_path):
    jobs = [[HEADER + source(p.body), "k", [{"shape": [p.size] * 2, "dtype": p.dtype}] * 3] for p in PROBES]
    answers = zip(PROBES, accepted(jobs, tmp_path), strict=True)
    assert [probe for probe, answer in answers if answer != (probe.manual_only or not probe.key)] == []


def test_it_accepts_the_solution_for_every_case(tmp_path):
    challenge = find_challenge("challenge12")

    def argument(each):
        return each.value if isinstance(each, Constant) else {"shape": each.shape, "dtype": TORCH[each.dtype]}

    # With no card it compiles for Atlas A2, whose later passes refuse a scope that holds both kinds of core.
    text = challenge.solution().text
    forms = (text, "TENSOR_GRAPH"), (text.replace("sg_set_scope=1", "sg_set_scope=-1"), "EXECUTE_GRAPH")
    jobs = [
        [form, challenge.kernel, [*map(argument, case.arguments)], stage]
        for form, stage in forms
        for case in challenge.cases
    ]
    assert accepted(jobs, tmp_path) == [True] * len(jobs)


def test_each_of_its_functions_and_methods_is_implemented_or_known_to_be_missing(tmp_path):
    code = """
import inspect, json, pypto
ours = lambda thing: inspect.isfunction(thing) and thing.__module__.startswith("pypto")
print(json.dumps([[n for n, v in vars(x).items() if n[0] != "_" and ours(v)] for x in (pypto, pypto.Tensor)]))
"""
    functions, methods = real_python(tmp_path, "-c", code)
    internal = {
        "convert_to_element",
        "get_scatter_mode",
        "op_wrapper",
        "to_sym",
        "to_syms",
        "base",
        "to_tensor",
    }
    assert {*functions} - {*dir(pypto)} <= internal
    assert {*methods} - {*dir(pypto.Tensor)} <= internal
