"""The fractal panel, on runs of Challenge 10."""

import runpy

import numpy as np
import pytest

import grader
from grader.course.challenge import find_challenge
from simulator.frontends.host.observer import Observer, observing
from simulator.views.fractals import fractal_picture
from simulator.views.html import page


def traced(folder, text):
    class Keeper(Observer):
        def launched(self, trace):
            self.trace = trace

    grader.use_simulator()
    (folder / "kernel.py").write_text(text, encoding="utf-8")
    kernel = runpy.run_path(str(folder / "kernel.py"))["load3d_mmad_kernel"]
    with observing(keeper := Keeper()):
        kernel[1](
            *(np.zeros(shape, "f4") for shape in ((36, 40), (36, 50), (40, 50))), 40, 50, 36, True, False
        )
    return keeper.trace


@pytest.fixture
def trapped(tmp_path):
    return traced(tmp_path, find_challenge("10").solution().text.replace("mmad_k = round_up(k, 16)", "pass"))


@pytest.mark.parametrize(("language", "name"), [("en", "fractals.svg"), ("zh", "fractals.zh.svg")])
def test_the_statement_shows_what_the_simulator_does(trapped, language, name):
    def outline(svg):
        return [line.partition(" href=")[0] for line in svg.splitlines()]  # zlib's bytes vary by build

    picture = find_challenge("10").folder / name
    assert outline(picture.read_text(encoding="utf-8")) == outline(fractal_picture(trapped, 0, language))


def test_pointing_at_an_element_finds_it_at_every_stop(browser, trapped):
    tab = browser.new_page(viewport={"width": 1400, "height": 2000})
    tab.set_content(page(trapped))
    stops = tab.locator(".fractal-journey").first.locator(".fractal-stop")
    assert stops.nth(1).locator(".fractal").all_inner_texts()[:5] == ["0", "3", "6", "9", "12"]

    def point(stop, row, column, shape):
        box = stops.nth(stop).bounding_box()
        stops.nth(stop).hover(
            position={
                "x": box["width"] * (column + 0.5) / shape[1],
                "y": box["height"] * (row + 0.5) / shape[0],
            }
        )
        return tab.locator(".tip").inner_text().split("\n")

    assert point(1, 9, 20, (48, 40)) == [
        "a[9, 20]",
        f"byte {((20 // 8 * 48 + 9) * 8 + 20 % 8) * 4} of this buffer",
    ]
    assert stops.locator(".fractal-mark:visible").count() == 4
    assert point(2, 20, 9, (48, 48)) == ["a[9, 20]", f"byte {(6 + 1) * 512 + (4 * 8 + 1) * 4} of this buffer"]
    assert point(3, 20, 9, (48, 40))[0] == "a[1, 20]"  # the trap: one fractal too early
    assert point(3, 20, 1, (48, 40))[0].startswith("padding")
