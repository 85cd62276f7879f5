"""The verdicts as Markdown, for the page of a workflow's run."""

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path

from grader.cohort.log import inert, one_line
from grader.cohort.run import Results
from grader.cohort.totals import outcome_of, totals
from grader.files.storage import replacing_text, writing
from grader.messages import Catalogue

_HOST_VARIABLES = ("GITHUB_STEP_SUMMARY", "ATOMGIT_STEP_SUMMARY")
_MOST_BYTES = 900_000  # GitHub drops a summary of more than 1 MiB altogether.
_LONGEST_CELL, _LONGEST_VERDICT = 300, 8000
_MARKS = {"passed": "✅", "failed": "❌", "unjudged": "⚠️", "listed": "⚠️"}
_COLUMNS = ("name", "challenge", "result", "cycles", "error")
# Whatever could start markup, a link, a mention, an emoji or a formula.
_ACTIVE = re.compile(r"[#$&*<>@\[\\\]^`|~]|:(?! )|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)


def write_summary(results: Results, remarks: list[str], out: Path, words: Catalogue) -> None:
    """Writes it into the results, and onto the page of whichever host is running us."""
    parts, size = [], 0
    for part in _parts(results, remarks, words):
        size += len(part.encode(errors="backslashreplace"))
        if size > _MOST_BYTES:
            parts.append(f"\n{words.term('ci-cut')}\n")
            break
        parts.append(part)
    with replacing_text(out / "summary.md") as stream:
        stream.writelines(parts)
    for path in {Path(path) for path in map(os.environ.get, _HOST_VARIABLES) if path}:
        with writing(path), path.open("a", encoding="utf-8", errors="backslashreplace") as stream:
            stream.writelines(parts)


def _parts(results: Results, remarks: list[str], words: Catalogue) -> Iterator[str]:
    def row(*cells: str) -> str:
        return f"| {' | '.join(cells)} |\n"

    yield f"## {words.term('cohort-title')}\n\n"
    yield from (f"> {_text(remark)}\n\n" for remark in remarks)
    if not any(results):
        return
    if not all(result["sandboxed"] for result in results):
        yield f"> {words.term('cohort-without-sandbox')}\n\n"
    yield f"{totals(results, words)}\n\n"
    yield row(*(words.term(f"column-{column}") for column in _COLUMNS)) + row(
        "---", "---", "---", "--:", "---"
    )
    for result in results:
        outcome = outcome_of(result)
        error = "" if result["passed"] else "{code}: {message}".format(**result["diagnostics"][0])
        verdict = f"{_MARKS[outcome]} {words.term(f'cohort-{outcome}')}"
        cycles = f"{result['cycles']:,}" if result["passed"] else ""
        yield row(
            _text(result["learner"]), result["challenge"] or "", verdict, cycles, _text(error[:_LONGEST_CELL])
        )
    yield f"\n{words.term('cohort-estimates')} {words.term('ci-reports')}\n"
    for record in results.records():
        if record.result["diagnostics"] and not record.result["listed"]:
            # Markdown reads nothing inside <pre>, and the entities keep it so in a renderer that would.
            quoted = re.sub(
                r"[`\[|]", _entity, html.escape(inert(record.text[:_LONGEST_VERDICT]), quote=False)
            )
            yield f"\n### {_text(record.result['learner'])}\n\n<pre>\n{quoted}</pre>\n"


def _entity(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _text(text: str) -> str:
    return _ACTIVE.sub(_entity, one_line(text))
