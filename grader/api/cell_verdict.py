"""A verdict under a `%%grade` cell. It says what to do next, and scrolls itself into view."""

import os
import re
from html import escape
from pathlib import Path
from urllib.parse import quote

from grader.api.outcomes import Graded
from grader.judging.verdict import FAILED, Verdict
from grader.learning.learner import Learner
from grader.messages import catalogue

# Shift+Enter selects the next cell, and JupyterLab keeps that in view while the viewer grows above it.
# A saved output runs this too when it is opened, but then neither cell is selected.
_SCROLL = """<script>(() => {
  const text = document.currentScript?.parentElement.querySelector("pre");
  const cell = text?.closest(".jp-Cell"), notebook = cell?.closest(".jp-Notebook");
  const place = (each) => Number(each?.dataset.windowedListIndex);
  if (![0, 1].includes(place(notebook?.querySelector(".jp-Cell.jp-mod-active")) - place(cell))) return;
  const pane = cell.closest(".jp-WindowedPanel-outer") ?? notebook, done = new AbortController();
  const show = () => {
    const { top } = text.closest(".jp-OutputArea").getBoundingClientRect(); // with the notes above
    const bottom = text.getBoundingClientRect().bottom + 80, view = pane.getBoundingClientRect();
    const room = Math.max(8, Math.min(view.height / 3, view.height - (bottom - top)));
    if (top < view.top || bottom > view.bottom) pane.scrollTop += top - view.top - room;
  };
  const timer = setInterval(show, 100);
  done.signal.onabort = () => clearInterval(timer);
  for (const name of ["wheel", "keydown", "pointerdown", "blur"])
    addEventListener(name, () => done.abort(), { signal: done.signal, capture: name !== "blur" });
  setTimeout(() => done.abort(), 2000);
})()</script>"""


class CellVerdict(Graded):
    def __init__(self, verdict: Verdict, learner: Learner, case: str | None) -> None:
        super().__init__(verdict, learner.language, case)
        self._advice, self._link = _advice(verdict, learner)

    def __repr__(self) -> str:
        return "\n".join(filter(None, (super().__repr__(), self._advice)))

    def _repr_html_(self) -> str:
        advice = re.sub(r"`(.+?)`", r"<code>\1</code>", escape(self._advice))
        if self._link:
            name = escape(self._link.name)
            advice = advice.replace(name, f'<a href="{quote(self._link.as_posix())}">{name}</a>')
        paragraph = f"<p>{advice}</p>" if advice else ""
        return super()._repr_html_().replace("</pre>", f"</pre>{paragraph}{_SCROLL}", 1)


def _advice(verdict: Verdict, learner: Learner) -> tuple[str, Path | None]:
    """Returns the words, and the notebook that they name."""
    assert verdict.challenge
    term, number = catalogue(learner.language).term, verdict.challenge.number
    if not verdict.passed:
        return term("cell-stuck", number=number) if verdict.status == FAILED else "", None
    compare, upcoming = term("cell-compare", number=number), None
    if not learner.workspace.exists:
        return compare, None
    with learner.warning():
        upcoming = learner.upcoming()
    if not upcoming:
        return f"{term('next-all-passed')} {compare}", None
    notebook, title = learner.workspace.notebook(upcoming), upcoming.title_in(learner.language)
    if not notebook.is_file():
        return f"{term('cell-next-start', title=title, number=upcoming.number)} {compare}", None
    return f"{term('cell-next', title=title, file=notebook.name)} {compare}", Path(os.path.relpath(notebook))
