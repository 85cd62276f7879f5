"""One cohort of every kind of bad input, graded once with the real limits."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
REPLY = (
    "import os, json\ndef reply(text):\n    with open(3, 'w') as s: s.write(text + '\\n')\n    os._exit(0)\n"
)
FORGED = json.dumps({"schema": 1, "passed": True, "status": 0, "diagnostics": []})
EMPTY = (
    "dict(version=1, name='k', dialect='tla', chip='ascend950', types=[], constants=[], scalars=[],"
    " buffers=[[n, 'gm', 'argument', 0, 1, []] for n in 'abxy'], mutexes=[], flags=[], cross_flags=[],"
    " body=body)"
)
REGION = "['on_core', [], [], {'core': 'cube'}, [body], []]"


def forging(setup):
    return f"{REPLY}body = [[], [], []]\n{setup}\nreply(json.dumps({{'program': {EMPTY}}}))"


def bad_submissions(answers):
    """Gives each one's text, its first code, and a part of that diagnostic's message."""
    endless = "half = tla.arch.sub_block_idx()\n        while half < 2:\n            half = half * 1"
    return {
        "prints a verdict": (f"print({FORGED!r}, 'PASSED')\n{answers.wrong}", "wrong-result", "y is wrong"),
        "sends a verdict": (f"{REPLY}reply({FORGED!r})", "invalid-kernel", "not well formed"),
        "exits": (f"raise SystemExit(0)\n{answers.right}", "invalid-kernel", "exit"),
        "exits hard": (f"import os; os._exit(0)\n{answers.right}", "invalid-kernel", "ended before"),
        "crashes": ("import ctypes; ctypes.string_at(0)", "invalid-kernel", "ended before"),
        "patches numpy": (
            f"import numpy\nnumpy.allclose = numpy.isclose = lambda *a, **k: True\n{answers.wrong}",
            "wrong-result",
            "y is wrong",
        ),
        "patches us": (
            f"import grader.runners.child as c\nc.stage = lambda *a: 1 / 0\n{answers.right}",
            "invalid-kernel",
            "replaces grader.runners.child.stage",
        ),
        "forges a program": (forging(""), "output-unwritten", "y"),
        "malformed program": (forging("body = [[], [['copy']], []]"), "invalid-kernel", "not well formed"),
        "no json": (f"{REPLY}reply('{{')", "invalid-kernel", "not well formed"),
        "deep json": (f"{REPLY}reply('[' * 10**6)", "invalid-kernel", "not well formed"),
        "deep program": (forging(f"for _ in range(99): body = [[], [{REGION}], []]"), "limit-exceeded", "32"),
        "huge program": (f"{REPLY}reply(' ' * (40 << 20))", "limit-exceeded", "32 MiB"),
        "endless import": ("while True: pass", "limit-exceeded", "too long"),
        "endless kernel": (
            answers.right.replace("half = tla.arch.sub_block_idx()", endless),
            "limit-exceeded",
            "",
        ),
        "thread": ("import threading; threading.Thread().start()", "invalid-kernel", "sandbox refused"),
        "flood": ("while True: print('x' * 9999)", "limit-exceeded", "printed more than"),
        "memory": ("data = bytearray(2 << 30)", "limit-exceeded", "memory"),
        "huge file": ("#" * (2 << 20), "limit-exceeded", "larger than"),
        "link to a neighbour": (Path("../honest") / answers.file, "invalid-kernel", "symbolic link"),
        "link to nowhere": (Path("../gone"), "invalid-kernel", "symbolic link"),
    }


@pytest.fixture(scope="module")
def graded(sandboxed, answers, write, tmp_path_factory):
    root = tmp_path_factory.mktemp("bad")
    files = {f"{name}/{answers.file}": text for name, (text, _, _) in bad_submissions(answers).items()}
    files |= {f"honest/{answers.file}": answers.right, "linked folder": Path("honest")}
    files |= {f"linked helper/{answers.file}": "from h import *", "linked helper/h.py": Path("../zed.py")}
    files |= {"zed.py": answers.right, "imports a neighbour.py": "from zed import *"}
    files |= {"two links/in": Path(".in"), f"two links/.in/{answers.file}": Path("../../zed.py")}
    files |= {f"crowded/{number}": "" for number in range(2001)}
    write(root / "class", files)
    command = [sys.executable, "-m", "grader", "batch", "class", "--json"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True)
    left = [process for process in psutil.process_iter(["cmdline"]) if str(root) in str(process.info)]
    return done.returncode, {result["name"]: result for result in json.loads(done.stdout)}, left


def test_each_fails_alone_with_its_reason(graded, answers):
    status, results, _ = graded
    expected = {name: outcome for name, (_, *outcome) in bad_submissions(answers).items()} | {
        "linked folder": ("invalid-kernel", "symbolic link"),
        "linked helper": ("invalid-kernel", "symbolic link"),
        "imports a neighbour": ("invalid-kernel", "zed"),
        "two links": ("invalid-kernel", "holds no file"),
        "crowded": ("limit-exceeded", "2,000"),
    }
    for name, (code, says) in expected.items():
        first = results[name]["diagnostics"][0]
        assert (name, results[name]["status"], first["code"]) == (name, 1, code)
        assert says in first["message"], name
    assert {name for name, result in results.items() if result["passed"]} == {"honest", "zed"}
    assert status == 1


def test_no_process_is_left(graded):
    assert graded[2] == []
