"""The page on distributions shows what the simulator does."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from simulator.frontends.tla import params
from tests.generated import DOCS
from tests.manual.distributions import FOLDER, UNTOUCHED, ZERO, measured, pictures
from tests.tla.harness import edited

PAGES = [(DOCS / f"distributions{suffix}").read_text(encoding="utf-8") for suffix in (".md", ".zh.md")]
(EXAMPLE,) = re.findall(r"(?s)```python\n(.*?)```", PAGES[0])


@pytest.fixture(scope="module")
def found():
    return measured()


def test_the_pictures_are_current(found):
    stored = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()}
    assert stored == pictures(found), "run: python -m tests.manual.distributions"


@pytest.mark.parametrize("page", PAGES, ids=["en", "zh"])
def test_every_distribution_has_its_picture_and_its_heading(page):
    headings = "".join(re.findall(r"(?m)^### .*", page))
    for kind, known in (("load", params.LoadDist), ("store", params.StoreDist)):
        names = {name: value for name, value in vars(known).items() if name.startswith("DIST_")}
        for options in getattr(params, f"{kind.title()}Params").__subclasses__():
            if (word := options.__name__.lower().partition(kind)[0]) != "normal":
                names[options.__name__] = word
        for name, picture in names.items():
            assert f"{name}`" in headings and f"(images/distributions/{kind}-{picture}.svg)" in page
    assert EXAMPLE in page


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("load-unpack_b16", [0, ZERO, 1, ZERO, 2]),
        ("load-us_b8", [0, 0, 1, 1, 2]),
        ("load-dintlv_b32", [1, 3, 5]),
        ("load-e2b_b32", [0] * 8 + [1] * 8),
        ("load-block", [*range(8), 16]),
        ("load-mask", [0, 4, 8]),
        ("store-pack_b32", [0, 2, 4]),
        ("store-first_element_b16", [0, UNTOUCHED]),
        ("store-unalign", [UNTOUCHED] * 3 + [0, 1]),
        ("store-mask", [0, ZERO, ZERO, ZERO, 1]),
    ],
)
def test_a_picture_agrees_with_its_text(found, name, start):
    assert found[name][-1].cells.ravel()[: len(start)].tolist() == start


def run(script, *options):
    Path("root.py").write_text(script, encoding="utf-8")
    command = [sys.executable, "-m", "grader", "run", *options, Path("root.py").resolve()]
    return subprocess.run(command, cwd=DOCS.parent, capture_output=True, encoding="utf-8")


def test_the_bf16_example_runs(command):
    done = run(EXAMPLE)
    assert done.returncode == 0 and "No fault found" in done.stderr, done.stderr


def test_the_vendors_compiler_accepts_the_bf16_example(command, vendor):
    done = run(EXAMPLE, "--vendor")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("load(unpack)", "load()", np.sqrt(np.arange(0, 128, 2))),
        (", mask=every_lane", "", [*np.sqrt(np.arange(32)), *range(32, 64)]),
        ("result, pack,", "result,", np.stack([np.sqrt(np.arange(64)), np.zeros(64)], 1).ravel()),
    ],
)
def test_each_mistake_has_the_result_that_the_page_gives(command, old, new, expected):
    first_tile = edited(edited(EXAMPLE, old, new), "LENGTH // LANES", "1").partition("assert")[0]
    done = run(first_tile + "print(*y.astype(np.float32))")
    np.testing.assert_allclose(np.array(done.stdout.split(), float)[: len(expected)], expected, rtol=2**-8)
