"""A cohort on one page, with no script: the gradebook, what was not graded, mistakes and rankings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from grader.cohort.gradebook import Gradebook
from grader.cohort.markup import LONGEST_TEXT, link, text
from grader.cohort.store import Result, learner_of
from grader.cohort.totals import outcome_of, totals
from grader.messages import Catalogue

_MOST_MISTAKES = 10
_MOST_NAMES = 6
_NUMBERS = frozenset({"rank", "cycles", "of-par", "count", "line"})
_NO_ERROR = {"code": "", "line": None, "message": ""}
_HEAD = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
"""


class _Row(NamedTuple):
    name: str
    report: str | None
    outcome: str
    cycles: int | None
    par: int | None
    mistake: str | None
    code: str
    line: int | None
    message: str

    def link(self) -> str:
        return link(self.name, self.report)


def overview_lines(
    results: Iterable[Result], gradebook: Gradebook, words: Catalogue, shard: dict[str, Any] | None
) -> Iterator[str]:
    styles = (files("simulator.views") / "web" / "palette.css", files("grader.cohort") / "overview.css")
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in styles)
    yield _HEAD.format(language=words.language, title=text(words.term("cohort-title")), style=style)
    remarks = [totals(results, words), words.term("cohort-estimates")]
    if shard:
        remarks.append(words.term("cohort-shard", number=shard["number"], count=shard["count"]))
    if not all(result["sandboxed"] for result in results):
        remarks.append(words.term("cohort-without-sandbox"))
    yield from (f"<p>{text(remark)}</p>\n" for remark in remarks)
    yield from gradebook.lines()
    challenges: dict[str, list[_Row]] = defaultdict(list)
    listed = []
    for result in results:
        if result.get("listed"):
            reason = result["diagnostics"][0]
            cells = (learner_of(result), result["id"], reason["message"], reason["help"] or "")
            listed.append(tuple(map(text, cells)))
        else:
            challenges[result["challenge"] or "?"].append(_row(result))
    if listed:
        yield '<section id="listed">\n'
        note = words.term("cohort-not-graded-note")
        yield from _table("not-graded", note, ("name", "path", "reason", "remedy"), listed, words)
        yield "</section>\n"
    for challenge, rows in sorted(challenges.items()):
        yield f'<section id="{text(challenge)}">\n<h2>{text(challenge)}</h2>\n'
        yield from _section(rows, words)
        yield "</section>\n"


def _row(result: Result) -> _Row:
    error: dict[str, Any] = _NO_ERROR if result["passed"] else result["diagnostics"][0]
    facts = (result["cycles"], result["par"], result["mistake"])
    first_error = (error["code"], error["line"], error["message"][: LONGEST_TEXT + 1])
    return _Row(learner_of(result), result["report"], outcome_of(result), *facts, *first_error)


def _section(rows: list[_Row], words: Catalogue) -> Iterator[str]:
    def badge(outcome: str) -> str:
        return f'<span class="{outcome}">{text(words.term(f"cohort-{outcome}"))}</span>'

    counts = Counter(row.outcome for row in rows)
    shares = [(outcome, counts[outcome]) for outcome in ("passed", "failed", "unjudged") if counts[outcome]]
    parts = (f'<i class="{outcome}" style="flex:{count}"></i>' for outcome, count in shares)
    yield f'<div class="shares">{"".join(parts)}</div>\n'
    yield f"<p>{' · '.join(f'{badge(outcome)} {count:,}' for outcome, count in shares)}</p>\n"
    if counts["failed"]:
        columns = ("count", "code", "example", "who")
        yield from _table(
            "mistakes", words.term("cohort-mistakes-note"), columns, _mistakes(rows, words), words
        )
    if counts["passed"]:
        note = words.term("cohort-par", par=rows[0].par) if rows[0].par else ""
        yield from _table("ranking", note, ("rank", "name", "cycles", "of-par"), _ranking(rows), words)
    if counts["passed"] < len(rows):
        others = (
            (row.link(), badge(row.outcome), _code(row), text(row.line or ""), text(row.message))
            for row in rows
            if row.outcome != "passed"
        )
        yield from _table("not-passed", "", ("name", "result", "code", "line", "error"), others, words)


def _mistakes(rows: list[_Row], words: Catalogue) -> Iterator[tuple[str, ...]]:
    groups: dict[str | None, list[_Row]] = defaultdict(list)
    for row in rows:
        if row.outcome == "failed":
            groups[row.mistake].append(row)
    for group in sorted(groups.values(), key=len, reverse=True)[:_MOST_MISTAKES]:
        example = Counter(row.message for row in group).most_common(1)[0][0]
        names = words.term("comma").join(row.link() for row in group[:_MOST_NAMES])
        if len(group) > _MOST_NAMES:
            names += " " + text(words.term("cohort-others", count=len(group) - _MOST_NAMES))
        yield f"{len(group):,}", _code(group[0]), text(example), names


def _ranking(rows: list[_Row]) -> Iterator[tuple[str, ...]]:
    passed = sorted((row for row in rows if row.outcome == "passed"), key=lambda row: row.cycles or 0)
    ranks: dict[int, int] = {}  # Equal cycles share a rank.
    for place, row in enumerate(passed, 1):
        cycles = row.cycles or 0
        of_par = f"{cycles / row.par:.0%}" if row.par else ""
        yield str(ranks.setdefault(cycles, place)), row.link(), f"{cycles:,}", of_par


def _table(
    kind: str, note: str, columns: tuple[str, ...], rows: Iterable[tuple[str, ...]], words: Catalogue
) -> Iterator[str]:
    def line(tag: str, cells: Iterable[str]) -> str:
        starts = (f'<{tag} class="number">' if column in _NUMBERS else f"<{tag}>" for column in columns)
        return f"<tr>{''.join(f'{start}{cell}</{tag}>' for start, cell in zip(starts, cells, strict=True))}\n"

    yield f"<h3>{text(words.term(f'cohort-{kind}'))} <small>{text(note)}</small></h3>\n"
    yield f'<div class="scroll"><table class="{kind}">\n<thead>'
    yield line("th", (text(words.term(f"column-{column}")) for column in columns)) + "<tbody>"
    yield from (line("td", row) for row in rows)
    yield "</table></div>\n"


def _code(row: _Row) -> str:
    return f"<code>{text(row.code)}</code>"
