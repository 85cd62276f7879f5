"""docs/tla.md and its reference say what the code does."""

import re

import numpy as np

from simulator.frontends import tla
from simulator.frontends.host.launching import launch
from tests.generated import DOCS
from tests.tla.harness import compiled, integers, same, spec_of
from tests.tla.support_table import PAGE, page

TEXT, TABLES = (each.read_text(encoding="utf-8") for each in (DOCS / "tla.md", PAGE))


def test_the_support_tables_are_current():
    assert "| GM → UB |" in TABLES
    assert page() == TABLES, "run: python -m tests.tla.support_table"


def test_every_public_function_is_mentioned():
    functions = [name for name in tla.__all__ if name.islower() and not name.startswith("_")]
    assert not [name for name in functions if not re.search(rf"[`.]{name}\b", TEXT + TABLES)]


def test_the_example_doubles_its_input():
    x, y = integers("f32", 1000), np.zeros(1000, "f4")
    example = re.search(r"(?s)```python\n(.*?)```", TEXT)[1]
    program = compiled(f"{example}\nk = double\n", [spec_of(x), spec_of(y)])
    launch(program, [x.view("u1"), y.view("u1")], blocks=4)
    same(y, 2 * x)
