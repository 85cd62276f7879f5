"""The viewer in real Chromium."""

from dataclasses import replace

import numpy as np
import pytest

from simulator.trace.events import Comparison, Printed, Trace
from simulator.views import html, notebook
from simulator.views.report import of_launch
from tests.machine.test_banks import transposed
from tests.views.traces import COLUMNS, DEADLOCK, ONE_TILE_FOR_ALL_BLOCKS, RACE, ROWS, line_of, traced

HOSTILE = "</script><img src=x onerror=alert(1)><!--'\"&amp;"
LOAD, STORE = line_of("copy(ub"), line_of("copy(y")


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport={"width": 1400, "height": 1000})


@pytest.fixture
def show(tab, tmp_path):
    """Opens HTML from a file. The test fails if the page logs, throws, alerts or requests anything."""
    file = tmp_path / "report.html"
    trouble = []

    def note(happening):
        if getattr(happening, "url", None) != file.as_uri():
            trouble.append(happening)

    def open_page(text):
        file.write_text(text, encoding="utf-8")
        tab.goto(file.as_uri())
        settle(tab)
        return tab

    kinds = ("console", "pageerror", "dialog", "request")
    for kind in kinds:
        tab.on(kind, note)
    yield open_page
    settle(tab)
    for kind in kinds:
        tab.remove_listener(kind, note)
    assert trouble == []


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def marked(page, name):
    return [int(line.get_attribute("data-line")) for line in page.locator(f".line.{name}").all()]


def point(page, row, share):
    """Returns the spot in a labelled row at some share of the chart's width."""
    label = page.locator(".chart .label", has_text=row).first.bounding_box()
    chart = page.locator(".plot canvas").bounding_box()
    return chart["x"] + share * chart["width"], label["y"] + label["height"] / 2


def drawing(page):
    settle(page)
    return page.locator(".plot canvas").evaluate("(canvas) => canvas.toDataURL()")


def ticks(page):
    settle(page)
    return page.locator(".ticks > span:not(.now)").all_inner_texts()


def test_a_pass_shows_lanes_memory_and_insight(show):
    page = show(html.page(traced()))
    assert page.locator(".label.pipe > :first-child").all_inner_texts() == ["MTE2", "MTE3"]
    assert "guard" in page.locator(".label.mutex").inner_text()
    assert "2 KiB of 248 KiB allocated" in page.locator(".memory").inner_text()
    assert "(estimate)" in page.locator("header").inner_text()
    page.get_by_role("button", name="Show it").click()
    assert marked(page, "picked") == [line_of("guard.lock(pipe=tla.arch.MTE3)")]


def test_a_bar_leads_to_its_line_and_a_line_to_its_bars(show):
    page = show(html.page(traced()))
    plain = drawing(page)
    page.mouse.click(*point(page, "MTE3", 0.95))
    assert marked(page, "picked") == [STORE]
    assert "step = 3" in page.get_by_role("tooltip").inner_text()
    page.keyboard.press("Escape")
    assert drawing(page) == plain
    page.locator(f'[data-line="{LOAD}"]').click()
    assert marked(page, "picked") == [LOAD]
    assert drawing(page) != plain


def test_a_stall_says_who_ended_it_and_a_buffer_says_its_state(show):
    page = show(html.page(traced()))
    page.mouse.move(*point(page, "MTE3", 0.05))
    assert "MTE2 unlocks guard" in page.get_by_role("tooltip").inner_text()
    page.mouse.move(*point(page, "0–2 KiB", 0.05))
    assert "being filled" in page.get_by_role("tooltip").inner_text()


def test_keys_step_through_bars_and_zoom_and_the_pointer_pans(show):
    page = show(html.page(traced()))
    whole = ticks(page)
    page.locator(".plot canvas").focus()
    for key in ("ArrowRight", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert marked(page, "picked") == [STORE]
    page.keyboard.press("+")
    zoomed = ticks(page)
    page.mouse.move(*point(page, "MTE2", 0.8))
    page.mouse.down()
    page.mouse.move(*point(page, "MTE2", 0.2))
    page.mouse.up()
    assert whole != zoomed != ticks(page)
    page.keyboard.press("0")
    assert ticks(page) == whole


def test_the_page_opens_on_a_race_and_a_click_on_it_highlights_both_lines(show):
    race = traced(RACE)
    page = show(html.page(race))
    assert marked(page, "blamed") == [LOAD, STORE]
    page = show(
        html.page(
            replace(
                race, diagnostics=[traced(DEADLOCK).diagnostics[0]._replace(events=()), *race.diagnostics]
            )
        )
    )
    assert marked(page, "blamed") == []
    page.get_by_role("button", name="error · race").first.click()
    assert marked(page, "blamed") == [LOAD, STORE]
    assert sorted(page.locator(".listing .badge").all_inner_texts()) == ["1", "2"]


def test_a_race_between_blocks_shows_both_blocks_and_the_bytes_in_gm(show):
    page = show(html.page(traced(ONE_TILE_FOR_ALL_BLOCKS, blocks=2)))
    headings = page.locator(".label.core > :first-child").all_inner_texts()
    assert [heading[:7] for heading in headings] == ["GM", "block 0", "block 1"]
    assert "gm_y" in page.locator(".label.buffer").first.inner_text()


def test_many_blocks_open_on_the_one_at_fault_and_offer_the_others(show):
    last = "            guard.unlock(pipe=tla.arch.MTE3)\n"
    forgets = (
        (last, f"{last}            if tla.arch.block_idx() == 17:\n                tla.copy(ub, x)\n"),
    )
    page = show(html.page(traced(forgets, steps=1, blocks=32)))
    assert page.get_by_label("Block to show").input_value() == "17"
    page.get_by_label("Block to show").select_option("31")
    assert page.locator(".label.core").inner_text().startswith("block 31")


def test_a_deadlock_shows_each_stuck_wait(show):
    page = show(html.page(traced(DEADLOCK)))
    for pipe, flag in (("FIX", "never"), ("MTE3", "done")):
        page.mouse.move(*point(page, pipe, 0.99))
        assert f"{flag}, forever" in page.get_by_role("tooltip").inner_text()


def test_a_wrong_element_leads_to_the_instruction_that_wrote_it(show):
    expected = np.arange(4 * ROWS * COLUMNS, dtype=np.float32).reshape(-1, COLUMNS)
    actual = expected.copy()
    actual[20, 32], actual[0, 0] = -1.5, np.nan
    page = show(
        html.page(replace(traced(), comparisons=[Comparison("gm_y", expected, actual, expected != actual)]))
    )
    assert "2 of 2,048 elements" in page.locator(".heatmaps h2").inner_text()
    assert page.locator(".tile").count() == 3 * 4
    box = page.get_by_label("Error").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 32.5 / 64, box["y"] + box["height"] * 20.5 / 32)
    tip = page.get_by_role("tooltip").inner_text().splitlines()
    assert tip[:2] == ["gm_y[20, 32]", "expected 1312, got -1.5"]
    assert tip[-1] == "step = 2"
    assert marked(page, "picked") == [STORE]


def test_a_hostile_name_stays_text(show):
    trace = traced((('resource="guard"', f'resource="""{HOSTILE}"""'),))
    events = [replace(event, label=HOSTILE) for event in trace.events]
    page = show(html.page(replace(trace, kernel=HOSTILE, events=events, printed=[Printed("AIV0", HOSTILE)])))
    page.mouse.click(*point(page, "MTE3", 0.05))
    for part in ("h1", ".label.mutex", ".insight", ".tip", ".status", ".printed", ".listing"):
        assert HOSTILE in page.locator(part).inner_text()
    assert page.title().startswith(HOSTILE)
    assert page.locator("img").count() == 0


def test_a_kernel_that_never_ran_shows_its_diagnostics_and_source(show):
    race = traced(RACE)
    page = show(html.page(Trace("relay", "ascend950", 0, diagnostics=race.diagnostics, sources=race.sources)))
    assert "did not run" in page.locator("header").inner_text()
    assert marked(page, "blamed") == [LOAD, STORE]
    assert page.locator("canvas").count() == 0


def test_a_trace_that_the_launch_cut_says_so(show):
    page = show(html.page(traced(RACE, keep=2)))
    assert "shows 2 of its" in page.locator(".cut").inner_text()
    assert "cut before this happened" in page.locator(".fault.open").inner_text()


def test_a_trace_past_the_page_limit_is_cut_and_says_so(show):
    trace = traced()
    events = [
        replace(event, index=index, start=event.start + shift, end=event.end + shift, signals=(), after=None)
        for index in range(100_500)
        for event, shift in [
            (trace.events[index % len(trace.events)], index // len(trace.events) * trace.cycles)
        ]
    ]
    page = show(html.page(replace(trace, events=events)))
    assert "shows 100,000 of its 100,500" in page.locator(".cut").inner_text()
    page.mouse.click(*point(page, "MTE2", 0.5))
    assert len(marked(page, "picked")) == 1


def test_the_theme_button_redraws_in_the_dark(show):
    page = show(html.page(traced()))
    light = drawing(page)
    page.get_by_label("Light or dark").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 19, 24)"
    assert drawing(page) != light


def test_two_embedded_viewers_fit_their_pages_and_keep_apart(show):
    cells = notebook.embed(replace(traced(), kernel=HOSTILE)) + notebook.embed(traced(RACE))
    page = show(f'<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">{cells}')
    first, second = page.frames[1:]
    assert first.locator("h1").inner_text() == HOSTILE
    first.locator(f'[data-line="{LOAD}"]').click()
    assert (marked(first, "picked"), marked(first, "blamed")) == ([LOAD], [])
    assert (marked(second, "picked"), marked(second, "blamed")) == ([], [LOAD, STORE])
    for frame in (first, second):
        frame.frame_element().scroll_into_view_if_needed()
        frame.wait_for_function("() => Math.abs(innerHeight - document.body.offsetHeight) <= 1")
    assert not page.locator("img").first.is_visible()


def test_without_scripts_an_embedded_viewer_is_the_svg(browser):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(notebook.embed(traced()))
    assert page.locator("img").bounding_box()["height"] > 150
    assert not page.locator("iframe").is_visible()
    page.close()


def test_an_allocation_past_the_capacity_is_marked(show):
    allocations = [allocation._replace(capacity=1024) for allocation in traced().allocations]
    page = show(html.page(Trace("relay", "ascend950", 1, allocations=allocations)))
    assert "2 KiB of 1 KiB allocated" in page.locator(".memory").inner_text()
    excess, gauge = (page.locator(part).bounding_box()["width"] for part in (".excess", ".gauge"))
    assert excess == pytest.approx(gauge / 2, abs=1)


def test_a_buffer_of_which_only_a_sliver_is_used_shows_that_sliver(show):
    page = show(html.page(traced((("allocate(8 * 64", "allocate(512 * 64"),))))
    page.mouse.move(*point(page, "first 2 KiB", 0.05))
    settle(page)
    assert "being filled" in page.locator(".tip").inner_text()
    assert "128 KiB of 248 KiB allocated" in page.locator(".memory").inner_text()


def test_a_race_dims_no_other_block(show):
    last = "            guard.unlock(pipe=tla.arch.MTE3)\n"
    forgets = ((last, f"{last}            if tla.arch.block_idx() == 1:\n                tla.copy(ub, x)\n"),)
    race = traced(forgets, steps=1, blocks=2)
    drawings = []
    for trace in (race, replace(race, diagnostics=[])):
        page = show(html.page(trace))
        page.get_by_label("Block to show").select_option("0")
        drawings.append(drawing(page))
    assert not race.passed and drawings[0] == drawings[1]


def test_a_learners_name_stays_text_and_the_link_back_stays_relative(show):
    report = of_launch(traced(), "en")._replace(learner=f"张三 {HOSTILE}")
    for back, link in (("../index.html", "../index.html"), ("javascript:go", "javascript%3Ago")):
        page = show(html.report_page(report._replace(back=back), "en"))
        assert page.locator("header a").get_attribute("href") == link
    assert page.locator("h1").inner_text() == f"{report.learner} · relay"
    assert page.title().startswith(report.learner)


def test_a_launch_is_called_clean_only_if_it_ended_without_a_fault(show):
    wrong = Comparison("gm_y", np.zeros(4), np.ones(4), np.ones(4, bool))
    for trace, verdict in (
        (traced(), "No faults found"),
        (replace(traced(), comparisons=[wrong]), "Failed"),
        (replace(traced(), cycles=None), "No verdict"),
    ):
        assert show(html.page(trace)).locator("header .pill").inner_text() == verdict


@pytest.mark.parametrize(("language", "turns"), [("en", "16 turns"), ("zh", "16 拍")])
def test_a_bank_conflict_stands_on_its_line_with_a_picture(show, language, turns):
    page = show(html.page(transposed(), language))
    assert page.locator(".line:has(.bank-tag)").get_attribute("data-line") == "12"
    assert turns in page.locator(".conflict figcaption").first.inner_text()
    assert page.locator(".conflict figure").first.locator(".waits").count() == 30
    assert not show(html.page(transposed(34), language)).locator(".banks, .bank-tag").count()
