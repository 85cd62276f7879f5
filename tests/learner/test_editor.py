"""What Pyright, the engine of VS Code's Pylance, makes of a workspace."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.course.challenge import all_challenges
from grader.learning.editor import kernel_modules
from grader.learning.stubs import offered_by


def pyright(*files):
    """Returns its remarks. Its Python is isolated, as an editor's may be, so only the workspace can help."""
    bare = Path("bare")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    python = bare / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", python, *files]
    environment = {**os.environ, "PYTHONPATH": "", "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    return json.loads(done.stdout)["generalDiagnostics"]


@pytest.mark.slow
def test_pyright_knows_every_name_and_raises_no_false_alarm(kernel):
    names = [f"{module}.{name}" for module in kernel_modules() for name in offered_by(module)]
    lines = [f"import {module}" for module in kernel_modules()]
    lines += [
        f"reveal_type({name})" for name in [*names, "catlass.tla.params.CopyL0C2DstParams().l0c2ub_mode"]
    ]
    lines += ["# pyright: reportAttributeAccessIssue=error"]
    Path("names.py").write_text("\n".join(lines), encoding="utf-8")
    solutions = [kernel.with_name(f"{challenge.id}.py") for challenge in all_challenges()]
    for challenge, path in zip(all_challenges(), solutions, strict=True):
        path.write_text(challenge.solution().text, encoding="utf-8")

    remarks = pyright("names.py", "typings", kernel, *solutions)
    assert [remark["message"] for remark in remarks if remark["severity"] != "information"] == []
    types = dict(remark["message"].removeprefix('Type of "').split('" is ', 1) for remark in remarks)
    assert [name for name in names if types[name] == '"Unknown"'] == []
    assert "dst" in types["catlass.tla.copy"] and "dst" in types["asc.data_copy"]
    assert "out_dtype" in types["pypto.matmul"] and "other" in types["pypto.add"]
    assert "L0C2UBMode" in types["catlass.tla.params.CopyL0C2DstParams().l0c2ub_mode"]


def test_each_function_of_a_kernel_language_explains_itself():
    for module in ("catlass.tla", "asc", "pypto"):
        offered = offered_by(module)
        assert [
            name for name, value in offered.items() if inspect.isfunction(value) and not value.__doc__
        ] == []


def test_the_stubs_install_no_name(kernel):
    code = "import importlib.util as u; s = u.find_spec('catlass'); print(s and s.origin)"
    found = subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, text=True, check=True)
    assert found.stdout.strip() == "None"


def test_start_renews_its_own_files_and_keeps_the_learners(command, kernel):
    stub, settings = Path("typings/catlass/tla/__init__.pyi"), Path("pyrightconfig.json")
    fresh = stub.read_text(encoding="utf-8")
    stub.write_text(fresh.partition("\n")[0], encoding="utf-8")
    settings.write_text("{}")
    command("start", 9)
    assert (stub.read_text(encoding="utf-8"), settings.read_text(encoding="utf-8")) == (fresh, "{}")


@pytest.mark.parametrize("words", [[9], ["list"], ["hint", "--todo", 1]])
def test_stubs_of_an_earlier_release_are_renewed_by_any_use(command, kernel, words):
    stub, own = Path("typings/catlass/tla/__init__.pyi"), Path("typings/asc/__init__.pyi")
    fresh = stub.read_bytes()
    stub.write_text("# npu-dojo: generated.\nfrom simulator.dialects.tla.transfer import copy as copy\n")
    own.write_text("# mine")
    assert not command(*words).err
    assert (stub.read_bytes(), own.read_text()) == (fresh, "# mine")


def test_stubs_that_are_current_or_deleted_are_left_alone(command, kernel):
    stub = Path("typings/catlass/tla/__init__.pyi")
    stub.unlink()
    command("list")
    assert not stub.exists()


def test_settings_in_a_pyproject_are_not_overridden(command):
    Path("pyproject.toml").write_text("[tool.pyright]\n")
    command("start", 9)
    assert Path("typings/catlass").is_dir() and not Path("pyrightconfig.json").exists()


def test_start_works_where_the_stubs_cannot_be_written(command):
    Path("typings").write_text("in the way")
    outcome = command("start", 9)
    assert outcome.status == 0 and "warning" in outcome.err and "challenge09" in outcome.out
