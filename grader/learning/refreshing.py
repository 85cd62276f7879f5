"""Brings the text that we gave a learner up to date, and into their language. What they wrote stays."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from grader.course.challenge import Challenge
from grader.course.editions import edition_for, given_skeletons
from grader.course.notebook_cell import notebook_bytes, read_json
from grader.files import storage
from grader.learning.copies import Cell, digest, skeletons
from grader.learning.notebooks import GIVEN, HINTS_MAGIC, folded_hints, fresh_notebook, hints_output
from grader.learning.statements import figures
from grader.learning.workspace import Workspace
from grader.messages import languages
from simulator.errors import KernelError

Json = dict[str, Any]


def copy_statement(workspace: Workspace, challenge: Challenge, language: str) -> None:
    statement = challenge.statement(language)
    for path in (statement, *figures(statement)):
        storage.create(workspace.folder(challenge) / path.relative_to(challenge.folder), path.read_bytes())


def translate_script(workspace: Workspace, challenge: Challenge, language: str) -> bool:
    """Replaces an untouched skeleton of another language or an earlier edition, and says whether it did."""
    wanted = challenge.skeleton(language).text.encode()
    others = set(map(str.encode, given_skeletons(challenge))) - {wanted}
    return storage.swap(workspace.script(challenge), wanted, others)


def refresh_notebook(path: Path, challenge: Challenge | None, language: str | None) -> bool:
    """Replaces each cell that is as we gave it, and says whether any changed. None keeps the language."""
    try:
        notebook = read_json(path)
        cells = notebook["cells"]
        texts = [_text(cell) for cell in cells]
    except (KernelError, KeyError, TypeError):
        return False  # Grading it says what is wrong.
    editions = {each: json.loads(fresh_notebook(challenge, each))["cells"] for each in languages()}
    language = language or _language_of(texts)
    fresh = {cell["id"]: cell for cell in editions[language]}
    given = {_text(cell) for edition in editions.values() for cell in edition}
    if challenge and (earlier := _earlier_work(texts, challenge)):
        fresh["hints"]["outputs"][0]["data"] = hints_output(earlier, language)

    result: list[Json] = []
    for cell, text in zip(cells, texts, strict=True):
        new = fresh.get(cell.get("id"))
        if not new or new["cell_type"] != cell.get("cell_type"):
            result.append(cell)
        elif challenge and text.startswith("%%grade"):
            result.append(_blank_translated(cell, new, challenge))
        elif text.startswith(HINTS_MAGIC) and text == _text(new):
            result.append({**cell, "outputs": new["outputs"]} if _shown(cell) != _shown(new) else cell)
        elif text != _text(new) and (text in given or _is_untouched(cell, challenge)):
            result.append(new)
            if "<details>" in text and not any(each.startswith(HINTS_MAGIC) for each in texts):
                result += [each for each in editions[language] if _text(each).startswith(HINTS_MAGIC)]
        else:
            result.append(cell)
    if result != cells:
        storage.replace(path.resolve(), notebook_bytes({**notebook, "cells": result}))
    return result != cells


def _text(cell: Json) -> str:
    return "".join(cell["source"])


def _shown(cell: Json) -> list[str]:
    return ["".join(output.get("data", {}).get("text/markdown", "")) for output in cell.get("outputs", [])]


def _language_of(texts: list[str]) -> str:
    named = re.search(r"(?m)^%env NPU_DOJO_LANG=(\w+)$", "\n".join(texts))
    return named[1] if named and named[1] in languages() else "en"


def _earlier_work(texts: list[str], challenge: Challenge) -> Challenge | None:
    """Work that began with an earlier skeleton keeps the hints that go with it."""
    for work in (Cell.parse(text).text for text in texts if text.startswith("%%grade")):
        edition = edition_for(challenge, work)
        if edition is not challenge and work not in skeletons(challenge):
            return edition
    return None


def _blank_translated(cell: Json, new: Json, challenge: Challenge) -> Json:
    ours, wanted = Cell.parse(_text(cell)), Cell.parse(_text(new)).text
    if ours.text == wanted or ours.text not in skeletons(challenge):
        return cell
    return {**new, "source": ours._replace(text=wanted).source.splitlines(keepends=True)}


def _is_untouched(cell: Json, challenge: Challenge | None) -> bool:
    """A cell carries the digest of the text that it was given. Those of the first release are in a list."""
    text = _text(cell)
    if digest(text) in (cell.get("metadata", {}).get(GIVEN), *_released()):
        return True
    for language in languages() if challenge else ():  # A teacher's hints, under the released heading
        assert challenge
        heading = text.removesuffix(folded_hints(challenge, language)).strip()
        if digest(heading.replace(f" {challenge.number}`", "`")) in _released():
            return True
    return False


@cache
def _released() -> frozenset[str]:
    lines = Path(__file__).with_name("released_cells.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
