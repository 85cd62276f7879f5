"""A learner's progress through the course, and what to do next. The learner's commands share it."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.course.challenge import COURSE_VARIABLE, FOLDER_NAME, Challenge, all_challenges, find_challenge
from grader.course.editions import edition_for, editions, given_files
from grader.files import storage
from grader.files.paths import CONTENT
from grader.judging.verdict import FAILED, Verdict
from grader.learning.copies import text_of
from grader.learning.courses import courses_file, is_course, remember_course, remembered_courses
from grader.learning.progress import Progress, standing_from_blank
from grader.learning.sharing import BOTH, Note, Sharing
from grader.learning.tracks import track_of, tracks, upcoming
from grader.learning.work import CONFLICT, NOTEBOOK, SCRIPT, Comparison, Work, current_work
from grader.learning.workspace import Workspace
from grader.messages import fault
from grader.messages.terminal import Terminal, warn
from simulator.errors import KernelError


class Learner:
    def __init__(self, language: str = "en", course: Path | None = None) -> None:
        self.language = language
        self.workspace = Workspace.here()
        self.progress = Progress(self.workspace, lambda error: warn(error, language))
        named = course or os.environ.get(COURSE_VARIABLE)
        self._named_course = Path(named) if named else None
        self._remembered = self._remembered_courses()
        self.courses = [*self._remembered, *filter(None, [self._named_course])]
        if self.workspace.split_part():
            from grader.learning.merging import merge_split

            with self.warning():
                self.tell(merge_split(self.workspace, self.progress, self.challenges()))
        if self.workspace.exists:
            self.update_editor_files(only_if_stale=True)

    @contextmanager
    def warning(self) -> Iterator[None]:
        """For a step that the command can do without."""
        try:
            yield
        except KernelError as error:
            warn(error, self.language)

    def tell(self, notes: list[Note]) -> None:
        for key, fields in notes:
            Terminal(sys.stderr, self.language).say(key, **fields)

    def update_editor_files(self, only_if_stale: bool = False) -> None:
        from grader.learning import editor

        with self.warning():
            if not only_if_stale or editor.stubs_are_stale(self.workspace.root):
                editor.write_editor_files(self.workspace.root, self.language)

    def _remembered_courses(self) -> list[Path]:
        courses = []
        with self.warning():
            for course in remembered_courses(self.workspace):
                if is_course(course):
                    courses.append(course)
                elif not self._named_course:
                    file = str(courses_file(self.workspace))
                    warn(fault("usage.course-gone", path=str(course), file=file), self.language)
        return courses

    def keep_course(self, challenge: Challenge | None = None) -> None:
        """Remembers the course that was named, or the one that holds a challenge named by its path."""
        home = (
            challenge.folder.parent.parent
            if challenge and challenge.folder.parent.name == "challenges"
            else None
        )
        for course in filter(None, (self._named_course, home)):
            if course.resolve() not in (CONTENT, *self._remembered[-1:]):
                with self.warning():
                    remember_course(self.workspace, course)

    def course_option(self) -> str:
        """Returns what a suggested command needs, until the workspace remembers the course."""
        course = self._named_course
        if not course or course.resolve() in self._remembered or os.environ.get(COURSE_VARIABLE):
            return ""
        return f' --course "{course}"' if sys.platform == "win32" else f" --course {shlex.quote(str(course))}"

    def challenges(self) -> list[Challenge]:
        return all_challenges(self.courses)

    def current(self) -> str | None:
        """Returns the challenge of the working folder or notebook, or else the last one worked on."""
        notebook = FOLDER_NAME.fullmatch(Path(running_notebook()).stem)
        return self.workspace.inside or (notebook and f"challenge{notebook[1]}") or self.progress.current

    def challenge(self, name: str | None) -> Challenge:
        if name := name or self.current():
            return find_challenge(name, self.courses)
        raise fault("usage.no-current-challenge")

    @contextmanager
    def sharing(self, challenge: Challenge) -> Iterator[Sharing]:
        with self.workspace.lock():
            sharing = Sharing(self.workspace, challenge)
            yield sharing
        self.tell(sharing.notes)

    def work(self, challenge: Challenge, catch_up: bool = False) -> Work:
        """Carries the newest work into both copies, or says why it cannot, and returns the one to grade."""
        if self.workspace.exists and self.workspace.notebook(challenge).is_file():
            with self.warning(), self.sharing(challenge) as sharing:
                sharing.share(catch_up=catch_up)
                self.report_copies(sharing)
        work = current_work(self.workspace.root, challenge)
        in_course = self._named_course and challenge.folder.is_relative_to(self._named_course.resolve())
        if work.path and in_course and self.workspace.exists:
            self.keep_course()
        return work

    def edition(self, challenge: Challenge, path: Path | None = None) -> Challenge:
        """Returns the edition whose hints and solution fit this file, or else the learner's work."""
        if len(editions(challenge)) == 1:
            return challenge
        path = path or current_work(self.workspace.root, challenge).path
        return edition_for(challenge, (path and text_of(path, challenge)) or "")

    def report_copies(self, copies: Comparison, in_cell: bool = False) -> None:
        graded = copies.work().path
        for path, error in copies.unreadable.items():
            if path != graded and not in_cell:
                warn(error, self.language)
        if copies.ahead() == CONFLICT:
            terminal = Terminal(sys.stderr, self.language)
            terminal.say("copies-conflict", script=str(copies.script), notebook=str(copies.notebook))
            choices = [SCRIPT, NOTEBOOK, *[BOTH] * (copies.combination() is not None)]
            start = f"{'!' * in_cell}grade start {copies.challenge.number} --keep"
            offer(terminal, [(f"{start} {choice}", f"offer-keep-{choice}") for choice in choices])
            terminal.write()

    def keep_language(self, language: str) -> None:
        with self.warning():
            self.workspace.set_language(language)

    def translate(self, language: str) -> int:
        """Translates whatever the learner has not edited, and returns the number of notebooks changed."""
        from grader.learning.refreshing import copy_statement, refresh_notebook, translate_script

        changed = 0
        with self.warning():
            for path, challenge in self.workspace.notebooks(self.challenges()).items():
                with self.warning():
                    changed += path.is_file() and refresh_notebook(path, challenge, language)
                    if challenge and self.workspace.script(challenge).is_file():
                        copy_statement(self.workspace, challenge, language)
                        translate_script(self.workspace, challenge, language)
                        if self.progress.of(challenge.id).get("blank"):
                            self._translate_blank(challenge, language)
        return changed

    def _translate_blank(self, challenge: Challenge, language: str) -> None:
        from grader.course.blank import blank_file

        wanted = blank_file(challenge, language).encode()
        storage.swap(self.workspace.script(challenge), wanted, _blanks(challenge) - {wanted})

    def state(self, challenge: Challenge) -> str:
        record = self.progress.of(challenge.id)
        if record.get("passed"):
            return "passed"
        if record.get("attempts") or self.workspace.script(challenge).is_file():
            return "started"
        has_notebook = self.workspace.notebook(challenge).is_file()
        return "started" if has_notebook and not current_work(self.workspace.root, challenge).blank else "new"

    def upcoming(self, track: str | None = None) -> Challenge | None:
        """Returns the next challenge to pass in a track, by default the current one's, or else in another."""
        challenges = self.challenges()
        if track and track not in tracks(challenges):
            raise fault("usage.empty-track", track=track)
        return upcoming(challenges, self.state, self.current(), track)

    def announce_track(self, following: Challenge, terminal: Terminal, asked: str | None = None) -> None:
        """If a challenge leads into another track, says that the old one is done, and what the new one is."""
        challenges, current, language = self.challenges(), self.current(), self.language
        known, left = tracks(challenges), next((track_of(c) for c in challenges if c.id == current), None)
        old, new = known.get(asked or left or ""), known[track_of(following)]
        is_done = old is not None and old.passed(self.state) == len(old.challenges)
        if old and is_done:
            terminal.say("track-done", title=old.title(language))
        if (is_done or asked) and all(self.state(each) == "new" for each in new.challenges):
            terminal.say(
                "track-about",
                title=new.title(language),
                purpose=new.purpose(language),
                needs=new.needs(language),
            )

    def write_blank(self, challenge: Challenge) -> bool:
        """Writes the blank file unless the script holds work, and says whether it did."""
        from grader.course.blank import blank_file

        script, blank = self.workspace.script(challenge), blank_file(challenge, self.language).encode()
        untouched = set(map(str.encode, given_files(challenge)))
        if not (storage.create(script, blank) or storage.swap(script, blank, untouched)):
            return False
        self.progress.begin(challenge, blank=True)
        if self.workspace.notebook(challenge).is_file():
            with self.workspace.lock():
                Sharing(self.workspace, challenge).share()
        return True

    def _is_untouched_blank(self, verdict: Verdict) -> bool:
        assert verdict.challenge and verdict.submission
        began_blank = self.progress.of(verdict.challenge.id).get("blank", False)
        return began_blank and verdict.submission.text.encode() in _blanks(verdict.challenge)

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
            if standing := standing_from_blank(verdict, self.progress.of(verdict.challenge.id)):
                terminal.say(f"blank-pass-{standing}", number=number)
            terminal.write()
            has_solution = verdict.challenge.solution_folder.is_dir()  # A students' copy has none.
            solution = [(f"grade solution {number}", "offer-solution")] if has_solution else []
            offer(terminal, [*solution, *self.next_commands(terminal)])
        elif verdict.status == FAILED and self._is_untouched_blank(verdict):
            terminal.say("blank-untouched", number=number)
        elif verdict.status == FAILED and not any(todo.state == "open" for todo in verdict.todos):
            terminal.say("stuck-ask", number=number)  # An open TODO's own help says so already.

    def next_commands(self, terminal: Terminal) -> list[tuple[str, str]]:
        try:
            if following := self.upcoming():
                self.announce_track(following, terminal)
        except KernelError:  # Another challenge's broken manifest must not spoil this one's verdict.
            following = None
        if not following:
            return [("grade list", "offer-list")]
        if self.state(following) == "started":
            return [(f"grade watch {following.number}", "offer-resume")]
        return [(f"grade start {following.number}", "offer-next")]


def _blanks(challenge: Challenge) -> set[bytes]:
    from grader.course.blank import blank_files

    return set(map(str.encode, blank_files(challenge)))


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


def running_notebook() -> str:
    """Returns the path of the notebook whose kernel runs this process, if Jupyter tells it."""
    return os.environ.get("JPY_SESSION_NAME", "")
