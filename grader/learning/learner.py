"""A learner's progress through the course, and what to do next. The learner's commands share it."""

from pathlib import Path

from grader.course.challenge import Challenge, all_challenges, find_challenge
from grader.judging.verdict import FAILED, Verdict
from grader.learning.progress import Progress
from grader.learning.work import current_work
from grader.learning.workspace import Workspace
from grader.messages import fault
from grader.messages.terminal import Terminal, warn
from simulator.errors import KernelError


class Learner:
    def __init__(self, language: str = "en", course: Path | None = None) -> None:
        self.language, self.course = language, course
        self.workspace = Workspace.here()
        self.progress = Progress(self.workspace, lambda error: warn(error, language))
        if self.workspace.exists:
            self.update_editor_files(only_if_stale=True)

    def update_editor_files(self, only_if_stale: bool = False) -> None:
        from grader.learning import editor

        try:
            if not only_if_stale or editor.stubs_are_stale(self.workspace.root):
                editor.write_editor_files(self.workspace.root, self.language)
        except KernelError as error:  # The learner can work without them.
            warn(error, self.language)

    def challenge(self, name: str | None) -> Challenge:
        """With no name, returns the challenge of the working folder, or else the last one worked on."""
        if name := name or self.workspace.inside or self.progress.current:
            return find_challenge(name, self.course)
        raise fault("usage.no-current-challenge")

    def work(self, challenge: Challenge) -> Path | None:
        return current_work(self.workspace.root, challenge).path

    def keep_language(self, language: str) -> None:
        try:
            self.workspace.set_language(language)
        except KernelError as error:  # The command can do its work all the same.
            warn(error, language)

    def state(self, challenge: Challenge) -> str:
        record = self.progress.of(challenge.id)
        if record.get("passed"):
            return "passed"
        return "started" if record.get("attempts") or self.workspace.script(challenge).is_file() else "new"

    def upcoming(self) -> Challenge | None:
        """Returns the first challenge, from the current one on, that has not been passed."""
        challenges = all_challenges(self.course)
        ids, current = [c.id for c in challenges], self.workspace.inside or self.progress.current
        first = ids.index(current) if current in ids else 0
        return next((c for c in challenges[first:] + challenges[:first] if self.state(c) != "passed"), None)

    def record(self, verdict: Verdict) -> bool:
        """Records a verdict if it is on the learner's own work, and says whether it is."""
        challenge, path = verdict.challenge, verdict.submission and verdict.submission.path
        if not (challenge and path and self.workspace.owns(Path(path), challenge)):
            return False
        self.progress.record(verdict)
        return True

    def advise(self, verdict: Verdict, terminal: Terminal) -> None:
        """Says what to do after a verdict."""
        assert verdict.challenge
        number = verdict.challenge.number
        if verdict.passed:
            terminal.write()
            offer(terminal, [(f"grade solution {number}", "offer-solution"), *self.next_commands(terminal)])
        elif verdict.status == FAILED and not any(todo.state == "open" for todo in verdict.todos):
            terminal.say("stuck-ask", number=number)  # An open TODO's own help says so already.

    def next_commands(self, terminal: Terminal) -> list[tuple[str, str]]:
        try:
            upcoming = self.upcoming()
        except KernelError:  # Another challenge's broken manifest must not spoil this one's verdict.
            upcoming = None
        if not upcoming:
            return [("grade list", "offer-list")]
        if self.state(upcoming) == "started":
            return [(f"grade watch {upcoming.number}", "offer-resume")]
        return [(f"grade start {upcoming.number}", "offer-next")]


def offer(terminal: Terminal, commands: list[tuple[str, str]]) -> None:
    """Lists commands, each with the term that says what it is for."""
    terminal.table([[(command, "bold"), (terminal.words.term(key), None)] for command, key in commands])


def work_commands(challenge: Challenge) -> list[tuple[str, str]]:
    """Returns the commands to offer for a challenge that is under way."""
    return [
        (f"grade {challenge.number}", "offer-grade"),
        (f"grade watch {challenge.number}", "offer-watch"),
        (f"grade hint {challenge.number}", "offer-hint"),
    ]
