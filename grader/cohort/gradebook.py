"""A row for each learner and a column for each challenge, with totals, as HTML and as rows for a CSV."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from grader.cohort.markup import text
from grader.cohort.store import Result, learner_of
from grader.cohort.totals import outcome_of
from grader.messages import Catalogue

_SIGNS = {"passed": "✓", "failed": "✗", "unjudged": "?", "listed": "!"}


class _Answer(NamedTuple):
    id: str
    outcome: str
    report: str | None
    identical: int | None
    solution_seen: bool


class Gradebook:
    def __init__(self, results: Iterable[Result], words: Catalogue) -> None:
        self._words = words
        self._cells: dict[tuple[str, str | None], list[_Answer]] = defaultdict(list)
        for result in results:
            marks = (result.get("identical"), result.get("solution_seen", False))
            answer = _Answer(result["id"], outcome_of(result), result["report"], *marks)
            self._cells[learner_of(result), result["challenge"]].append(answer)
        self._learners = sorted({name for name, _ in self._cells}, key=lambda name: (name.casefold(), name))
        named = {challenge for _, challenge in self._cells if challenge}
        self._challenges = sorted(named, key=lambda challenge: (len(challenge), challenge))

    def _answers(self, learner: str, challenge: str | None) -> list[_Answer]:
        return sorted(self._cells.get((learner, challenge), []), key=lambda each: each.outcome == "listed")

    def _verdicts(self, learner: str, challenge: str) -> list[str]:
        outcomes = [answer.outcome for answer in self._answers(learner, challenge)]
        return list(dict.fromkeys([each for each in outcomes if each != "listed"] or outcomes))

    def _passed(self, learners: list[str], challenges: list[str]) -> int:
        return sum(self._verdicts(name, each) == ["passed"] for name in learners for each in challenges)

    def _totals(self) -> list[int]:
        columns = [self._passed(self._learners, [challenge]) for challenge in self._challenges]
        return [*columns, sum(columns)]

    def rows(self) -> Iterator[list[str | int]]:
        """A challenge's cell holds only the result, so that a spreadsheet can count it."""
        term = self._words.term
        extras = [term(f"column-{column}") for column in ("passed", "identical", "seen", "listed")]
        yield [term("column-name"), *self._challenges, *extras]
        for learner in self._learners:
            verdicts = (self._verdicts(learner, challenge) for challenge in self._challenges)
            cells = (" / ".join(term(f"cohort-{outcome}") for outcome in cell) for cell in verdicts)
            answers = [(each, a) for each in (*self._challenges, None) for a in self._answers(learner, each)]
            marks = (
                [f"{challenge} #{answer.identical}" for challenge, answer in answers if answer.identical],
                [str(challenge) for challenge, answer in answers if answer.solution_seen],
                [answer.id for _, answer in answers if answer.outcome == "listed"],
            )
            yield [learner, *cells, self._passed([learner], self._challenges), *map("; ".join, marks)]
        yield [term("gradebook-total"), *self._totals(), "", "", ""]

    def lines(self) -> Iterator[str]:
        term = self._words.term
        others: list[str | None] = [None] if any(not challenge for _, challenge in self._cells) else []
        note = text(term("gradebook-counts", learners=len(self._learners), challenges=len(self._challenges)))
        yield f"<section>\n<h2>{text(term('gradebook-title'))} <small>{note}</small></h2>\n"
        yield '<div class="scroll"><table class="gradebook">\n'
        yield f"<thead><tr><th>{text(term('column-name'))}</th>"
        for challenge in self._challenges:
            yield f'<th><a href="#{quote(challenge)}">{text(challenge.removeprefix("challenge"))}</a></th>'
        yield f"<th>{text(term('column-passed'))}</th>"
        yield f"<th>{text(term('column-other'))}</th>" * len(others) + "\n<tbody>"
        for learner in self._learners:
            cells = [self._cell(learner, challenge) for challenge in self._challenges]
            cells.append(str(self._passed([learner], self._challenges)))
            yield _row(learner, cells + [self._cell(learner, other) for other in others])
        yield "<tfoot>" + _row(term("gradebook-total"), [*map(str, self._totals()), *[""] * len(others)])
        keys = [(sign, outcome, f"cohort-{outcome}") for outcome, sign in _SIGNS.items()]
        keys += [("#1", "mark", "gradebook-identical"), (term("gradebook-s"), "mark", "gradebook-seen")]
        legend = (f'<b class="{kind}">{text(sign)}</b>&nbsp;{text(term(key))}' for sign, kind, key in keys)
        yield f"</table></div>\n<p><small>{' · '.join(legend)}</small></p>\n</section>\n"

    def _cell(self, learner: str, challenge: str | None) -> str:
        term, parts = self._words.term, []
        for answer in self._answers(learner, challenge):
            target = (
                "#listed" if answer.outcome == "listed" else quote(answer.report or f"#{challenge}", "/#")
            )
            title = text(f"{term(f'cohort-{answer.outcome}')}: {answer.id}")
            sign = _SIGNS[answer.outcome]
            parts.append(f'<a class="{answer.outcome}" href="{target}" title="{title}">{sign}</a>')
            if answer.identical:
                parts.append(_mark(f"#{answer.identical}", term("gradebook-identical")))
            if answer.solution_seen:
                parts.append(_mark(term("gradebook-s"), term("gradebook-seen")))
        return " ".join(parts)


def _mark(sign: str, meaning: str) -> str:
    return f'<b class="mark" title="{text(meaning)}">{text(sign)}</b>'


def _row(heading: str, cells: list[str]) -> str:
    return f'<tr><th scope="row">{text(heading)}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}\n'
