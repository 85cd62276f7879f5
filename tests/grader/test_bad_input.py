"""Files as people really save them, broken files, and files that cost too much."""

import json
import sys

import pytest

from grader.judging.grading import Options, grade
from grader.runners import limits
from grader.runners.stagers import ChildStager, TrustingStager, spawn

COMMENT = "# 矩阵乘加，再做 ReLU\n"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "gbk": lambda text: text.replace("#\n", "# -*- coding: gbk -*-\n", 1).encode("gbk"),
    "form feed and line separator": lambda text: text.replace("#\n", "# \f \u2028\n", 1).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gets_the_same_verdict_however_it_is_saved(command, solution, tmp_path, form):
    text = "#\n" + COMMENT + solution.replace("init_c=k_tile == 0", "init_c=True")
    folder = tmp_path / "我的 作业"
    folder.mkdir()
    (folder / "test_kernel.py").write_text("import torch_npu\nraise SystemExit('a test script')\n")
    (folder / "answer.py").write_bytes(SAVED[form](text))
    verdict = command("9", folder, "--json").json
    (first, *_), mmad = verdict["diagnostics"], text[: text.index("tla.mmad")].count("\n") + 1
    assert (first["code"], first["file"], first["line"]) == ("wrong-result", "answer.py", mmad)
    assert [todo["state"] for todo in verdict["todos"]] == ["right", "right", "wrong", "unknown", "unknown"]
    assert sorted(path.name for path in folder.iterdir()) == ["answer.py", "test_kernel.py"]


def test_a_submission_may_import_its_neighbours_but_they_shadow_nothing(command, solution, tmp_path):
    (tmp_path / "sizes.py").write_text("K_STEP = 64\n")
    for name in ("json", "difflib", "simulator", "catlass"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')\n")
    text = solution.replace("K_STEP = 64", "import difflib\nfrom sizes import K_STEP")
    (tmp_path / "matmul_add_relu.py").write_text(text, encoding="utf-8")
    assert command("9", ".").status == 0


@pytest.mark.parametrize(
    ("content", "line", "says"),
    [
        (b"", None, "is empty"),
        (b"x = 1\n\n\n# \xff\xfe\n", 4, "cannot decode"),
        ("x = 1\n".encode("utf-16"), 1, "cannot decode"),
        (b"# coding: no-such\n", 1, "no-such"),
        pytest.param(b"# coding: punycode\n-" + b"a" * 1_000_000, 1, "not meant for", id="punycode"),
        (b"\n# vim: fileencoding=IDNA\n", 2, "not meant for"),
        (b"x = 1\n\ny = 2  # \0\n", 3, "NUL byte"),
        (b"x = 1\n\n\0", 3, "not UTF-16"),
        # Python 3.15 refuses this one itself, while decoding, so only the way out is the same everywhere.
        ("x = 1\n".encode("utf-16-le"), 1, "as UTF-8"),
        ("x = 1\ny = max(1，2)\n".encode(), 2, "ASCII ','"),
        (b"x = (\n", 1, "never closed"),
        (b"x = 1\n", None, "no kernel called `matmul_add_relu_kernel`"),
        (b"def matmul_add_relu(): ...\n", None, "If `matmul_add_relu` is that kernel"),
        (b"def matmul_add_relu_kernel(a, b, x, y): ...\n", None, "tla.kernel"),
        (b"\ndef f():\n    return 1 / 0\nf()\n", 3, "ZeroDivisionError"),
        (b"import no_such_module\n", 1, "no_such_module"),
        (b"import sys\nsys.exit(0)\n", 2, "exit"),
        (b"name = input()\n", 1, "EOFError"),
        (b"import os\nos._exit(0)\n", None, "exit status 0"),
    ],
)
def test_a_broken_file_is_an_invalid_kernel_with_its_cause(command, tmp_path, content, line, says):
    (tmp_path / "k.py").write_bytes(content)
    outcome = command("9", "k.py", "--json")
    (only,) = outcome.json["diagnostics"]
    assert (outcome.status, only["code"]) == (1, "invalid-kernel")
    assert says in only["message"] + only["help"]
    assert line in (None, only["line"])


def test_a_misspelt_name_gets_a_suggestion(grade_text, solution):
    (only,) = grade_text(solution.replace("tla.mmad(", "tla.mmadd(")).to_json()["diagnostics"]
    assert only["code"] == "invalid-kernel"
    assert "did you mean" in (only["message"] + only["help"]).lower()


def test_a_folder_with_no_clear_kernel_says_so(command, solution, tmp_path):
    assert "no file" in command("9", ".").out
    for name in ("old.py", "new.py"):
        (tmp_path / name).write_text(solution, encoding="utf-8")
    assert "new.py, old.py" in command("9", ".").out


@pytest.fixture
def impatient(monkeypatch, tmp_path):
    """Starts children whose clocks run out early, through the seam that a sandbox uses."""
    entry = "import grader.runners.child as child\n"
    entry += "child.STAGING_CPU_SECONDS = 1\nchild.STAGING_WALL_SECONDS = 3\n"
    (tmp_path / "impatient.py").write_text(entry + "main = child.main\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return Options(stager=lambda dialect: ChildStager(dialect, lambda name: spawn(name, "impatient")))


@pytest.mark.skipif(sys.platform != "linux", reason="it needs timers and memory limits")
@pytest.mark.parametrize(
    ("old", "new", "has_line"),
    [
        ("LANES = 64", "while True:\n    try: print('again')\n    except BaseException: pass\n", True),
        ("LANES = 64", "import time; time.sleep(1000)", True),
        ("LANES = 64", "sum(range(10**15))", False),
        ("    return tla.tile_view", "    while True: pass\n    return tla.tile_view", True),
        ("LANES = 64", "data = bytearray(10**11)", True),
        ("    return tla.tile_view", "    data = bytearray(2 << 30)\n    return tla.tile_view", True),
    ],
)
def test_staging_stops_at_its_limits(challenge09, solution, impatient, old, new, has_line):
    submission = challenge09.solution()._replace(text=solution.replace(old, new))
    verdict = grade(challenge09, submission, 0, impatient)
    (only,) = verdict.to_json()["diagnostics"]
    assert (only["code"], bool(only["line"])) == ("limit-exceeded", has_line)
    assert len(verdict.printed) < 2 * limits.MAX_PRINTED_BYTES


def test_an_endless_kernel_is_stopped_once(challenge09, solution):
    endless = "half = tla.arch.sub_block_idx()\n        while half < 2:\n            half = half * 1"
    submission = challenge09.solution()._replace(
        text=solution.replace("half = tla.arch.sub_block_idx()", endless)
    )
    verdict = grade(challenge09, submission, 0, Options(stager=TrustingStager, case_seconds=0.3))
    assert [diagnostic.code for diagnostic in verdict.diagnostics] == ["limit-exceeded"]
    assert verdict.cases[1].trace is None


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("import pypto; size = pypto.CachePolicy.MAX_NUM", "unsupported"),
        ("from pypto._utils import to_sym", "unsupported"),
        ("from catlass.runtime import _eager_capture", "unsupported"),
        ("import pypto; size = pypto.CachePolicy.MAX_NUMM", "invalid-kernel"),
        ("from json import _absent", "invalid-kernel"),
    ],
)
def test_a_name_that_we_lack_is_unsupported_outside_the_kernel_too(command, tmp_path, statement, code):
    (tmp_path / "k.py").write_text(f"size = 1\n{statement}\n")
    (only,) = command("1", "k.py", "--json").json["diagnostics"]
    assert (only["code"], only["line"]) == (code, 2)


def test_a_huge_file_is_refused_unread(command, tmp_path):
    (tmp_path / "k.py").write_bytes(b"#" * (2 << 20))
    assert command("9", "k.py", "--json").codes == ["limit-exceeded"]


def forged_fault(key, fields):
    return {
        "fault": {"key": key, "fields": fields, "location": [], "notes": [], "help": None},
        "on_import": False,
    }


def changed_program(**changes):
    return lambda reply: {
        "program": {**reply["program"], **{k: f(reply["program"][k]) for k, f in changes.items()}}
    }


@pytest.mark.parametrize(
    "forge",
    [
        lambda reply: {"passed": True},
        lambda reply: [],
        lambda reply: forged_fault("no-such.key", {}),
        lambda reply: forged_fault("usage.no-such-path", {"path": "x"}),
        lambda reply: forged_fault("limit-exceeded.source-size", {"file": "f", "limit": "text"}),
        lambda reply: forged_fault("invalid-kernel.empty-file", {"file": "f", "name": []}),
        changed_program(dialect=lambda _: "asc"),
        changed_program(buffers=lambda buffers: buffers[1:]),
        changed_program(buffers=lambda buffers: [*buffers, buffers[0]]),
    ],
)
def test_nothing_that_the_child_says_is_trusted(challenge09, forge):
    class Forger(TrustingStager):
        def receive(self):
            return json.dumps(forge(json.loads(super().receive()))).encode()

    verdict = grade(challenge09, challenge09.solution(), 0, Options(stager=Forger))
    assert [diagnostic["code"] for diagnostic in verdict.to_json()["diagnostics"]] == ["invalid-kernel"]


def test_a_child_that_cannot_start_is_our_fault(challenge09):
    broken = Options(stager=lambda dialect: ChildStager(dialect, lambda name: spawn(name, "no_such_entry")))
    assert grade(challenge09, challenge09.solution(), 0, broken).status == 3
