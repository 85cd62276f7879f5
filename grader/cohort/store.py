"""The results folder. Each submission has a record of its own, so a run can stop at any moment."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from grader.files.storage import create, replacing_text

FORMAT_VERSION = 1
DEFAULT_FOLDER = Path("grade-results")
RESULTS = "results.json"
OUTPUTS = (RESULTS, "results.csv", "gradebook.csv", "junit.xml", "index.html", "summary.md", "reports")
_RUN = ".grade-run.json"

Result = dict[str, Any]  # a verdict's JSON, with the keys that `docs/cohorts.md` lists


class Record(NamedTuple):
    key: str  # a digest of all that the verdict depends on, or "" if it must not be kept
    result: Result
    text: str = ""  # the verdict as the terminal shows it
    printed: str = ""
    report_error: str = ""


def learner_of(result: Result) -> str:
    """The first release stored only a name."""
    return result.get("learner") or result["name"]


def is_store(folder: Path) -> bool:
    return os.path.lexists(folder / _RUN)


def read_versioned(path: Path) -> dict[str, Any] | None:
    """Returns None for a file that is missing, damaged, or in another format."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and data.pop("format", None) == FORMAT_VERSION else None


def report_of(slug: str) -> str:
    return f"reports/{slug}.html"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def last_seed(self) -> int | None:
        seed = (read_versioned(self.folder / _RUN) or {}).get("seed")
        return seed if type(seed) is int and seed >= 0 else None

    def begin(self, seed: int | None) -> None:
        if not os.path.lexists(self.folder):
            create(self.folder / ".gitignore", b"*\n")
        self._write(self.folder / _RUN, {"seed": seed})

    def load(self, slug: str) -> Record | None:
        data = read_versioned(self._record(slug))
        return Record(**data) if data and data.keys() == set(Record._fields) else None

    def save(self, slug: str, record: Record) -> None:
        self._write(self._record(slug), record._asdict())

    def _record(self, slug: str) -> Path:
        return self.folder / ".records" / f"{slug}.json"

    @staticmethod
    def _write(path: Path, data: dict[str, Any]) -> None:
        with replacing_text(path) as stream:
            stream.write(json.dumps({"format": FORMAT_VERSION, **data}))
