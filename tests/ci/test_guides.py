"""The commands and the examples of the manual's guides, run as they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LANGUAGES = pytest.mark.parametrize("suffix", [".md", ".zh.md"])
SCALE = """
import catlass.tla as tla

@tla.kernel(auto_sync="v0")
def vector_scale_kernel(x: tla.Tensor, y: tla.Tensor, factor: float):
    pointer = tla.allocate(64, tla.Float32, tla.AddressSpace.ub, 256)
    with tla.vector():
        for i in range((x.shape[0] + 63) // 64):
            part = tla.tile_view(x, tla.make_shape(64), tla.make_coord(i))
            ub = tla.make_tensor_like(pointer, part, tla.arch.RowMajor)
            tla.copy(ub, part)
            with tla.vec.func(mode="simd"):
                ub.store(ub.load() * factor)
            tla.copy(tla.tile_view(y, tla.make_shape(64), tla.make_coord(i)), ub)
"""


def blocks(page, kind):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return list(map(textwrap.dedent, re.findall(rf"(?s)```{kind}\n(.*?) *```", text)))


@LANGUAGES
@pytest.mark.skipif(os.name != "posix", reason="the guide is written for a POSIX shell")
def test_from_an_empty_repository_to_a_graded_pull_request(command, monkeypatch, suffix):
    Path("npu-dojo").symlink_to(ROOT)
    *steps, check = "".join(blocks(f"ci{suffix}", "sh")).splitlines()
    Path("gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n", encoding="utf-8")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Path("gitconfig").resolve()))
    subprocess.run(["sh", "-ec", "\n".join(steps)], check=True)
    monkeypatch.chdir("course")
    assert command(*shlex.split(check)[1:], "--json").verdicts == {"ada": "passed"}

    example = {}
    exec(*blocks(f"ci{suffix}", "python"), example)
    example["test_ada"]()


@LANGUAGES
@pytest.mark.slow
def test_a_cohort_whole_and_in_shards(command, answers, write, tmp_path, suffix):
    write(tmp_path / "submissions", {"ada.py": answers.right, "李雷.py": answers.typo})
    whole, in_shards = (block.splitlines() for block in blocks(f"cohorts{suffix}", "sh"))
    for lines in (whole, in_shards):
        outcomes = [command(*shlex.split(line)[1:], "--json") for line in lines]
        assert outcomes[-1].verdicts == {"ada": "passed", "李雷": "invalid-kernel"}
        assert "李雷" in Path("grade-results/index.html").read_text(encoding="utf-8")
        shutil.rmtree("grade-results")


def test_a_new_challenge_takes_the_cases_of_the_guide(command):
    new, check, grade = (shlex.split(line)[1:] for line in blocks("authoring.md", "sh")[0].splitlines())
    assert command(*new).status == 0
    assert command(*check, "--seeds", 1).status == 0
    (cases,) = Path("my-course/challenges").glob("*/cases.py")
    cases.write_text(
        [each for each in blocks("authoring.md", "python") if "CASES =" in each][-1], encoding="utf-8"
    )
    answer = Path(grade[1], "vector_scale.py")
    answer.write_text(SCALE, encoding="utf-8")
    assert command(*grade).status == 0
    answer.write_text(SCALE.replace("* factor", "* 2.0"), encoding="utf-8")
    assert "error[wrong-result]" in command(*grade).out


def test_the_script_of_the_page_on_running(command):
    Path("script.py").write_text(blocks("running.md", "python")[0], encoding="utf-8")
    run = [sys.executable, "-m", "grader", "run", Path("script.py").resolve()]
    assert b"No fault found" in subprocess.run(run, cwd=ROOT, check=True, capture_output=True).stderr


def test_the_commands_of_the_page_on_the_viewer(command, answers, write, tmp_path):
    write(tmp_path, {f"challenge09/{answers.file}": answers.right})
    for line in blocks("viewer.md", "sh")[0].splitlines():
        assert command(*shlex.split(line, comments=True)[1:]).status == 0
    assert all(Path(f"run.{suffix}").stat().st_size > 1000 for suffix in ("html", "svg", "json"))
