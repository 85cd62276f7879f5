"""Builds notebooks from challenge folders.

The same folders always give the same bytes, so a test can tell when a notebook is out of date.
"""

import importlib.util
import itertools
import shlex
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

from grader.course.challenge import Challenge
from grader.files.paths import CONTENT
from grader.learning.copies import digest
from grader.learning.language import LANGUAGE_VARIABLE
from grader.learning.statements import with_figures_inside
from grader.learning.workspace import TOUR
from grader.messages import catalogue, fault
from simulator.errors import KernelError

GIVEN = "npu_dojo_given"  # in a cell's metadata: the digest of its text as we wrote it
HINTS_MAGIC = "%hints"
_LOAD = "%load_ext grader"
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"},
    "language_info": {"name": "python"},
}

Cell = tuple[str, str]  # "markdown" or "code", and the source


def bundled_path(challenge: Challenge | None, language: str) -> Path:
    """Here and below, None stands for the tour."""
    folder = CONTENT / "notebooks" / (language if language != "en" else "")
    return folder / (f"{challenge.folder.name}.ipynb" if challenge else TOUR)


def is_bundled(challenge: Challenge | None, language: str) -> bool:
    """A challenge has a notebook in each language that it has a statement in."""
    return language == "en" or not challenge or challenge.statement(language) != challenge.statement()


def fresh_notebook(challenge: Challenge | None, language: str) -> bytes:
    """Returns the bundled notebook, which takes no nbformat, or builds one for a teacher's own challenge."""
    path = bundled_path(challenge, language)
    if path.is_file() and (not challenge or challenge.folder.parent.parent == CONTENT):
        return path.read_bytes()
    if not importlib.util.find_spec("nbformat"):
        raise missing_jupyter("nbformat")
    return build(challenge, language).encode()


def missing_jupyter(package: str) -> KernelError:
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
    return fault("usage.needs-package", package=package, command=f"{python} -m pip install {package}")


def build(challenge: Challenge | None, language: str) -> str:
    import nbformat

    makers = {"markdown": nbformat.v4.new_markdown_cell, "code": nbformat.v4.new_code_cell}
    sources = _challenge_cells(challenge, language) if challenge else _tour_cells(language)
    if language != "en":  # Wherever the notebook is opened, its verdicts are in the language of its prose.
        setting = f"%env {LANGUAGE_VARIABLE}={language}\n"
        sources = ((kind, setting * text.startswith(_LOAD) + text) for kind, text in sources)
    cells = [makers[kind](text.strip(), id=f"cell-{n}") for n, (kind, text) in enumerate(sources, 1)]
    for cell in cells:
        if not cell.source.startswith("%%grade"):
            cell.metadata[GIVEN] = digest(cell.source)
    if challenge:  # The hints are an output, since a double click on Markdown would show them all.
        cells[-1].id = "hints"
        cells[-1].outputs = [nbformat.v4.new_output("display_data", hints_output(challenge, language))]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=_METADATA, nbformat_minor=5)) + "\n"


def _challenge_cells(challenge: Challenge, language: str) -> Iterator[Cell]:
    term = catalogue(language).term
    yield "markdown", with_figures_inside(challenge.statement(language))
    yield "markdown", term("notebook-kernel")
    yield "code", _LOAD
    yield "code", f"%%grade {challenge.id}\n{challenge.skeleton(language).text}"
    yield "markdown", term("notebook-hints", number=challenge.number)
    yield "code", f"{HINTS_MAGIC} {challenge.id}"


def hints_output(challenge: Challenge, language: str) -> dict[str, str]:
    plain = catalogue(language).term("cell-stuck", number=challenge.number)
    return {"text/markdown": folded_hints(challenge, language), "text/plain": plain}


def folded_hints(challenge: Challenge, language: str) -> str:
    term, hints = catalogue(language).term, challenge.hints(language)
    folded = [
        *(
            _folded(term("hint-on-asked", name=number, title=todo.title), todo.hints, language)
            for number, todo in sorted(hints.todos.items())
        ),
        *(
            _folded(term("notebook-if-code", code=code), steps, language)
            for code, steps in hints.diagnostics.items()
        ),
    ]
    return "\n\n".join(folded)


def _folded(title: str, steps: list[str], language: str) -> str:
    """Each step is folded inside the one before it, so that none is seen by accident."""
    text = ""
    for step in reversed(range(len(steps))):
        label = catalogue(language).term("notebook-step", step=step + 1, count=len(steps)) if step else title
        body = "\n\n".join(filter(None, (steps[step].strip(), text)))
        text = f"<details><summary>{escape(label)}</summary>\n\n{body}\n\n</details>"
    return text


def _tour_cells(language: str) -> Iterator[Cell]:
    """The code exists once, in tour.txt. Its lines `# %% name` stand for the prose of each language."""
    lines = Path(__file__).with_name("tour.txt").read_text(encoding="utf-8").split("\n")
    for is_marker, group in itertools.groupby(lines, lambda line: line.startswith("# %%")):
        if is_marker:
            names = filter(None, (line.removeprefix("# %%").strip() for line in group))
            yield from (("markdown", catalogue(language).lookup("tour", name)) for name in names)
        elif code := "\n".join(group).strip():
            yield "code", code
