"""The contract of `grade`: its arguments, its JSON, its exit statuses and its terminal output."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.cli.parser import COMMANDS
from grader.course.challenge import find_challenge
from grader.judging.grading import Options, grade_path
from grader.runners.stagers import TrustingStager

ROOT = Path(__file__).parents[2]


@pytest.fixture
def racy(solution, tmp_path):
    lines = [line for line in solution.split("\n") if not ("mutex_l0." in line and "CUBE" in line)]
    (tmp_path / "racy.py").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "racy.py"


def line_of(path, text):
    return next(
        number for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1) if text in line
    )


def test_the_solution_passes_on_twenty_seeds_with_no_warning(challenge09):
    folder = challenge09.solution_folder
    for seed in range(20):
        verdict = grade_path(challenge09, folder, seed, Options(stager=TrustingStager))
        assert (verdict.passed, verdict.diagnostics) == (True, [])


def test_json_of_a_pass(command, challenge09):
    outcome = command("challenge09", challenge09.solution_folder, "--json", "--seed", 7)
    verdict = outcome.json
    assert (outcome.status, outcome.err) == (0, "")
    assert [verdict[key] for key in ("schema", "challenge", "passed", "seed")] == [1, "challenge09", True, 7]
    assert [(todo["number"], todo["state"]) for todo in verdict["todos"]] == [
        (n, "right") for n in range(1, 6)
    ]
    assert verdict["cases"][0]["name"] == "256x256x256"
    assert all(case["passed"] and case["cycles"] > 0 for case in verdict["cases"])


def test_a_race_is_reported_once_with_both_lines(command, racy):
    outcome = command("9", "--json", racy)
    assert outcome.status == 1
    assert set(outcome.codes) == {"race"}
    first = outcome.json["diagnostics"][0]
    assert first["file"] == "racy.py"
    lines = {first["line"], *(related["line"] for related in first["related"])}
    assert {line_of(racy, "tla.copy(l0_a"), line_of(racy, "tla.mmad")} <= lines
    assert {diagnostic["case"] for diagnostic in outcome.json["diagnostics"]} == {"256x256x256"}


def test_the_terminal_quotes_the_source_and_has_colour_only_on_request(command, racy, monkeypatch):
    out = command("9", racy, "--seed", 5).out
    assert f"{line_of(racy, 'tla.mmad')} | tla.mmad(l0_c" in out
    assert all(
        text in out for text in ("error[race]:", "grade explain race", "--seed 5", "numbers are right")
    )
    assert "\x1b" not in out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31merror[race]" in command("9", racy).out


def test_the_seed_decides_the_inputs(command, solution, tmp_path):
    (tmp_path / "k.py").write_text(solution.replace("tla.max(total, 0.0)", "total"), encoding="utf-8")
    first = command("9", "k.py", "--json").json
    assert command("9", "k.py", "--json", "--seed", first["seed"]).json == first
    assert (
        command("9", "k.py", "--json", "--seed", first["seed"] + 1).json["diagnostics"]
        != first["diagnostics"]
    )


@pytest.mark.parametrize(
    "name",
    ["9", "09", "Challenge09", "challenge9", "matmul_add_relu", "MatmulAddRelu", "Challenge09-MatmulAddRelu"],
)
def test_spellings_of_a_challenge(name):
    assert find_challenge(name).id == "challenge09"


def test_with_no_path_the_learners_copy_is_graded_or_else_the_skeleton(
    command, solution, tmp_path, monkeypatch
):
    blank = command("9", "--json")
    assert (blank.status, blank.codes) == (1, ["todo-open"] * 5)
    assert "grade start" in blank.err
    (tmp_path / "challenge09").mkdir()
    (tmp_path / "challenge09" / "matmul_add_relu.py").write_text(solution, encoding="utf-8")
    assert command("9").status == 0
    monkeypatch.chdir(tmp_path / "challenge09")
    assert command("9").status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["99999"],
        ["9", "missing.py"],
        ["9", "--seed", "-1"],
        ["9", "--nope"],
        ["9", "--lang", "xx"],
        ["x" * 5000],
        [],
    ],
)
def test_wrong_usage_is_status_2_in_json_too(command, arguments):
    outcome = command(*arguments, "--json")
    assert (outcome.status, outcome.codes, outcome.json["passed"]) == (2, ["usage"], False)


def test_wrong_usage_goes_to_standard_error(command):
    outcome = command("explain", "nonsense")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("error[usage]:")


def test_a_failure_of_ours_is_status_3_with_no_traceback(command, challenge09, monkeypatch):
    monkeypatch.setattr("grader.judging.case_runner.run", lambda *_, **__: 1 / 0)
    outcome = command("9", challenge09.solution_folder, "--json")
    assert (outcome.status, outcome.codes, outcome.err) == (3, ["internal-error"], "")


def test_list(command):
    entries = {entry["id"]: entry for entry in command("list", "--json").json}
    assert (entries["challenge09"]["title"], entries["challenge09"]["dialect"]) == ("MatmulAddRelu", "tla")
    assert "MatmulAddRelu" in command("list").out


def test_every_command_has_help(command, capsys):
    for name in ("9", *COMMANDS):
        with pytest.raises(SystemExit) as stopped:
            command(name, "--help")
        assert stopped.value.code == 0
        assert "usage: grade" in capsys.readouterr().out


def test_report_and_trace_are_written_even_if_nothing_ran(command, racy, tmp_path):
    (tmp_path / "broken.py").write_text("def (")
    for path, code, has_events in ((racy, "race", True), ("broken.py", "invalid-kernel", False)):
        assert command("9", path, "--report", "out/r.html", "--trace", "out/t.json").status == 1
        assert code in (tmp_path / "out" / "r.html").read_text(encoding="utf-8")
        events = json.loads((tmp_path / "out" / "t.json").read_text(encoding="utf-8"))["traceEvents"]
        assert any(event["ph"] == "X" for event in events) == has_events


def test_a_report_never_replaces_a_kernel(command, racy):
    before = racy.read_text(encoding="utf-8")
    assert command("9", "--report", racy).status == 2
    assert racy.read_text(encoding="utf-8") == before


def test_prints_go_to_standard_error_as_text_on_any_console(solution, tmp_path):
    noise = "import os\nprint('你好 \\x1b[2J')\nos.write(1, b'{\"passed\": false}')\n"
    (tmp_path / "k.py").write_text(noise + solution, encoding="utf-8")
    command = [sys.executable, "-m", "grader", "9", tmp_path / "k.py", "--json"]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert json.loads(done.stdout)["passed"]
    assert done.stderr.startswith("\\u4f60\\u597d \\x1b[2J")


def test_the_terminal_and_the_report_of_a_pass_show_the_longest_case(command, tmp_path):
    solution = str(find_challenge("1").solution_folder)
    cases = json.loads(command("1", solution, "--json")[1])["cases"]
    longest = max(cases, key=lambda case: case["cycles"])["name"]
    assert longest != cases[0]["name"]
    out = command("1", solution, "--report", str(tmp_path / "run.svg"))[1]
    assert out.count(longest) == 2
    assert f"case {longest}" in (tmp_path / "run.svg").read_text(encoding="utf-8")
