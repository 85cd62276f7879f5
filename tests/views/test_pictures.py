"""The views that need no browser: terminal, SVG, Chrome trace, insight and heat map."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import groupby, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from simulator.messages import catalogue
from simulator.trace.events import Comparison, Trace
from simulator.views import chrome, heatmap, insight, svg, terminal
from tests.views.traces import COLUMNS, DEADLOCK, RACE, ROWS, line_of, traced


def renamed(trace, label):
    return replace(trace, kernel=label, events=[replace(event, label=label) for event in trace.events])


def svg_texts(trace):
    root = ElementTree.fromstring(svg.picture(trace))
    return [node.text for node in root.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("width", [40, 80, 133])
def test_the_terminal_timeline_fits_its_width(width):
    lines = terminal.timeline(traced(), width).splitlines()
    assert max(map(len, lines)) == width
    assert [line.split("│")[0].replace("AIV0", "").split()[0] for line in lines if "│" in line] == [
        "MTE2",
        "MTE3",
    ]


def test_the_terminal_shows_two_pipes_taking_turns():
    loads, stores = (line.split("│")[1] for line in terminal.timeline(traced()).splitlines() if "│" in line)
    assert [glyph for glyph, _ in groupby(loads.replace("▒", ""))].count("█") == 4
    assert not any(pair == ("█", "█") for pair in zip(loads, stores, strict=True))


def test_wide_characters_line_up_in_the_terminal(monkeypatch):
    monkeypatch.setitem(catalogue("en").tables["viewer"], "job-MTE3", "搬出到全局内存")
    loads, stores = (line for line in terminal.timeline(traced()).splitlines() if "│" in line)
    assert loads.index("│") == stores.index("│") + len("搬出到全局内存")


def test_the_terminal_marks_faults_and_uses_colour_only_when_asked():
    assert "X at fault" in terminal.timeline(traced(RACE))
    assert "???│" in terminal.timeline(traced(DEADLOCK))
    assert "\x1b" not in terminal.timeline(traced())
    assert "\x1b" in terminal.timeline(traced(), colour=True)


def test_the_terminal_view_loads_no_other_view():
    code = "import sys, simulator.views.terminal; print(*sorted(m for m in sys.modules if '.views.' in m))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert [name.rpartition(".")[2] for name in loaded.split()] == ["lanes", "terminal", "words"]


def test_the_svg_names_pipes_stalls_and_buffers_and_calls_cycles_estimates():
    texts = svg_texts(traced(steps=2))
    assert {"MTE2", "MTE3", "guard", "waits to lock guard", "cycles (estimate)", "UB"} <= set(texts)
    assert any("2 KiB of 248 KiB" in text for text in texts)


def test_markup_and_control_characters_in_a_name_stay_text_in_the_svg():
    assert "<script>&?</script>" in svg_texts(renamed(traced(), "<script>&\x00</script>"))


def test_the_svg_of_a_long_run_shows_a_part_and_says_so():
    assert len(svg.picture(traced(steps=600))) < 1.2 * len(svg.picture(traced(steps=200)))
    assert any(text.startswith("The picture shows cycles 0 to") for text in svg_texts(traced(steps=200)))


def test_a_kernel_that_never_ran_has_empty_pictures():
    trace = Trace("kernel", "ascend950", 0)
    assert terminal.timeline(trace) == ""
    assert "kernel" in svg_texts(trace)
    assert chrome.events(trace)["traceEvents"] == []
    assert insight.sentences(trace) == []


def test_chrome_slices_are_the_events_and_never_overlap():
    trace = traced(blocks=2)
    records = json.loads(json.dumps(chrome.events(trace)))["traceEvents"]
    slices = sorted((r for r in records if r["ph"] == "X"), key=lambda r: (r["tid"], r["ts"], r["dur"]))
    work = [record for record in slices if record["cat"] == "work"]
    assert len(work) == 2 * 4 * 2
    assert {record["args"]["line"] for record in work} == {line_of("copy(ub"), line_of("copy(y")}
    assert max(r["ts"] + r["dur"] for r in work) == pytest.approx(
        (trace.cycles - trace.launch_cycles) / 1650, abs=0.01
    )
    for first, second in pairwise(slices):
        assert first["tid"] != second["tid"] or first["ts"] + first["dur"] <= second["ts"] + 1e-9


def test_chrome_flows_run_forwards_from_an_unlock_to_the_lock_that_waited():
    records = chrome.events(traced())["traceEvents"]
    starts, ends = ({r["id"]: r for r in records if r["ph"] == phase} for phase in "sf")
    assert starts.keys() == ends.keys()
    assert len(starts) == 4 + 3  # to MTE3 after each load, and back before each load but the first

    def names_at(flow):
        slices = (r for r in records if r["ph"] == "X" and r["tid"] == flow["tid"])
        return {r["name"] for r in slices if r["ts"] <= flow["ts"] <= r["ts"] + r["dur"] + 1e-9}

    for number, start in starts.items():
        assert start["ts"] <= ends[number]["ts"]
        assert "unlocks guard" in names_at(start)
        assert "waits to lock guard" in names_at(ends[number])
        # Of the slices at one instant, Perfetto takes the one that it read last.
        tied = [records[records.index(flow) - 1] for flow in (start, ends[number])]
        assert [record["name"] for record in tied] == ["unlocks guard", "gets guard"]


def test_unknown_kinds_are_work_if_they_touch_memory_and_waits_if_signalled():
    trace = traced()
    strange = replace(trace, events=[replace(event, kind=f"new_{event.kind}") for event in trace.events])
    assert terminal.timeline(strange) == terminal.timeline(trace)
    assert "waits for guard" in svg_texts(strange)


def test_insight_finds_the_busiest_pipe_and_its_share_of_the_peak():
    trace = traced()
    running = trace.cycles - trace.launch_cycles
    found = insight.insight(trace)
    own = [event for event in trace.events if trace.lanes[event.lane] == found.bound and event.kind == "copy"]
    assert found.busy == pytest.approx(sum(event.end - event.start for event in own) / running)
    assert found.of_peak == pytest.approx(4 * ROWS * COLUMNS * 4 / 100 / running)


def test_insight_blames_the_line_that_waits_most_on_the_critical_path():
    stall = insight.insight(traced()).stall
    assert (stall.lane.pipe, stall.waits, stall.reused) == ("MTE3", 4, None)
    assert f"line {line_of('guard.lock(pipe=tla.arch.MTE3)')}:" in insight.sentences(traced())[1]


def test_insight_suggests_a_second_buffer_when_a_pipe_waits_only_to_refill_one():
    slow_store = (
        ("tla.copy(y, ub)", "tla.copy(y, ub)" + "; tla.pipe_barrier(tla.pipes.MTE3); tla.copy(y, ub)" * 3),
    )
    trace = traced(slow_store)
    assert insight.insight(trace).stall.lane.pipe == "MTE2"
    assert "second buffer" in insight.sentences(trace)[1]


def test_a_failed_or_cut_run_gets_no_insight():
    assert insight.insight(traced(RACE)) is None
    assert insight.insight(traced(keep=10)) is None


def test_a_heat_map_has_the_tiles_that_the_kernel_wrote():
    values = np.zeros((4 * ROWS, COLUMNS))
    tiles = heatmap.heatmap(traced(), Comparison("gm_y", values, values, values == 0)).tiles
    assert [tile[:4] for tile in tiles] == [(ROWS * step, 0, ROWS, COLUMNS) for step in range(4)]


@pytest.mark.parametrize("shape", [(1,), (1000,), (300_001,), (700, 900), (3, 500, 7), (5000, 1)])
def test_a_heat_map_is_small_and_never_loses_a_lone_wrong_element(shape):
    wrong = np.zeros(shape, bool)
    wrong.flat[-1] = True
    elements = heatmap.heatmap(Trace("k", "ascend950", 0), Comparison("y", wrong, wrong, wrong)).elements
    assert max(elements.shape) <= 256
    assert (elements == wrong.size - 1).sum() == 1


def test_a_heat_map_tells_unwritten_elements_from_wrong_ones():
    trace = traced((("tla.range(0, STEPS, 1)", "tla.range(1, STEPS, 1)"),))
    values = np.zeros((4 * ROWS, COLUMNS))
    blank = heatmap.heatmap(trace, Comparison("gm_y", values, values, values == 0)).blank
    assert blank[:ROWS].all()
    assert not blank[ROWS:].any()
