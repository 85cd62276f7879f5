"""The manual's pages on PyPTO and on the three languages say what is true."""

import json
import re
import subprocess
import sys

import pytest

from tests.generated import DOCS
from tests.pypto.support_table import PAGE, page


def scripts(name):
    return re.findall(r"(?s)```python\n(.*?)```", (DOCS / name).read_text(encoding="utf-8"))


def traced(text, folder):
    """Runs a script that checks its own result, and returns how many copies and computations it made."""
    assert "assert" in text
    script, trace = folder / "script.py", folder / "trace.json"
    script.write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "grader", "run", "--trace", trace, script]
    done = subprocess.run(command, cwd=DOCS.parent, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    return [event.get("cat") for event in json.loads(trace.read_bytes())["traceEvents"]].count("work")


def test_the_support_table_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python -m tests.pypto.support_table"


def test_the_first_example_runs(tmp_path):
    assert traced(*scripts("pypto.md"), tmp_path)


@pytest.mark.parametrize("module", ["catlass.tla", "asc", "pypto"])
def test_each_language_adds_with_twelve_copies_and_four_additions(module, tmp_path):
    (text,) = (text for text in scripts("dialects.md") if f"import {module}" in text)
    assert traced(text, tmp_path) == 12 + 4
