"""The files of a finished run. Each is written as a stream, from results that can be read again and again."""

import csv
import json
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from grader.cohort.gradebook import Gradebook
from grader.cohort.log import one_line, write_json_list
from grader.cohort.overview import overview_lines
from grader.cohort.store import FORMAT_VERSION, RESULTS, Result, learner_of
from grader.cohort.totals import outcome_of
from grader.files.storage import replacing_text
from grader.judging.output.junit import junit_lines
from grader.judging.output.reports import write_junit
from grader.judging.verdict import PASSED
from grader.messages import Catalogue

_COLUMNS = ("name", "challenge", "result", "cycles", "par", "todos", "code", "line", "error", "seed")
_LONGEST_CELL = 1000


def write_outputs(
    results: Iterable[Result], out: Path, words: Catalogue, shard: dict[str, Any] | None = None
) -> None:
    with replacing_text(out / "results.csv") as stream:
        _write_csv(_result_rows(results, words), stream)
    gradebook = Gradebook(results, words)
    with replacing_text(out / "gradebook.csv") as stream:
        _write_csv(gradebook.rows(), stream)
    with replacing_text(out / "junit.xml") as stream:
        stream.writelines(junit_lines(results))
    with replacing_text(out / "index.html") as stream:
        stream.writelines(overview_lines(results, gradebook, words, shard))
    with replacing_text(out / RESULTS) as stream:
        stream.write(f'{{"format": {FORMAT_VERSION}, "shard": {json.dumps(shard)}, "results":\n')
        write_json_list(results, stream)
        stream.write("}\n")


def conclude(results: Iterable[Result], args: Namespace) -> int:
    """Serves `--junit` and `--json`, and returns the exit status."""
    if args.junit:
        write_junit(results, args.junit)
    if args.json:
        write_json_list(results, sys.stdout)
        print()
    return max((result["status"] for result in results if not result.get("listed")), default=PASSED)


def _write_csv(rows: Iterable[Iterable[object]], stream: TextIO) -> None:
    stream.write("\ufeff")  # Without it, Excel misreads Chinese names.
    table = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    table.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _result_rows(results: Iterable[Result], words: Catalogue) -> Iterator[Iterable[object]]:
    columns = (*_COLUMNS, "path", "report", "learner", "identical", "seen")
    yield [words.term(f"column-{column}") for column in columns]
    for result in results:
        error = {} if result["passed"] else result["diagnostics"][0]
        yield (
            *(result["name"], result["challenge"], words.term(f"cohort-{outcome_of(result)}")),
            *(result["cycles"], result["par"], sum(todo["state"] == "right" for todo in result["todos"])),
            *(error.get("code"), error.get("line"), error.get("message")),
            *(result["seed"], result["id"], result["report"], learner_of(result), result.get("identical")),
            words.term("cohort-yes") if result.get("solution_seen") else "",
        )


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, even in full-width letters."""
    cell = one_line(cell)[:_LONGEST_CELL]
    return f"'{cell}" if unicodedata.normalize("NFKC", cell).lstrip().startswith((*"=+-@",)) else cell
