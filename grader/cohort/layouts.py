"""Decides which submission and which challenge a path belongs to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from grader.course.challenge import Challenge

_NUMBERED = re.compile(r"challenge[-_ ]?([0-9]{1,9})(?:[-_ ](.*))?", re.IGNORECASE | re.DOTALL)


class AnswersFolder(NamedTuple):
    """A folder that holds all the answers to one challenge."""

    challenge: Challenge | None
    foreign: bool = False  # The original's repository has other challenges, with numbers that we use too.


def is_numbered(folder: str) -> bool:
    return bool(_NUMBERED.fullmatch(folder))


class Course:
    """Challenges are found by number alone. A path from a submission must never be taken for a challenge."""

    def __init__(self, challenges: Sequence[Challenge]) -> None:
        self.challenges = {challenge.number: challenge for challenge in challenges}

    def named_by(self, folder: str) -> Challenge | None:
        named = _NUMBERED.fullmatch(folder)
        return self.challenges.get(int(named[1])) if named else None

    def answers_folder(self, parent: str, folder: str) -> AnswersFolder | None:
        """Knows `submissions/challenge09`, and the original's `Challenge09-MatmulAddRelu/PR_code`."""
        if parent.casefold() == "submissions" and _NUMBERED.fullmatch(folder):
            return AnswersFolder(self.named_by(folder))
        if folder.casefold() == "pr_code" and (named := _NUMBERED.fullmatch(parent)):
            challenge = self.named_by(parent)
            if challenge and (not named[2] or challenge.is_called(named[2])):
                return AnswersFolder(challenge)
            return AnswersFolder(None, foreign=True)
        return None
