import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.course.challenge import find_challenge
from grader.runners.sandbox import why_unavailable


class Answers:
    """Answers to challenge 09."""

    def __init__(self):
        challenge = find_challenge("9")
        self.file = challenge.file
        self.right = challenge.solution().text
        self.blank = challenge.skeleton().text
        self.wrong = self.right.replace("init_c=k_tile == 0", "init_c=True")
        self.typo = self.right.replace("tla.mmad(", "tla.mmadd(")
        self.typo_line = self.typo[: self.typo.index("tla.mmadd(")].count("\n") + 1


class Git:
    def __init__(self, root):
        self.root = root

    def __call__(self, *arguments):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=0"]
        command = ["git", *settings, *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True).stdout.decode().strip()

    def commit(self, files=None):
        write_files(self.root, files or {})
        self("add", "-A")
        self("commit", "--allow-empty", "-m", "Change")


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (root / name).symlink_to(content)
        else:
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


@pytest.fixture(scope="session")
def write():
    """Writes texts or bytes by name under a folder. A `Path` in place of a text makes a link to it."""
    return write_files


@pytest.fixture(scope="session")
def answers():
    return Answers()


@pytest.fixture(scope="session")
def sandbox_lack():
    return why_unavailable()


@pytest.fixture(scope="session")
def sandboxed(sandbox_lack):
    """On Linux, CI may not skip: a broken sandbox would look just like a missing one."""
    if sandbox_lack:
        (pytest.fail if sys.platform == "linux" and os.environ.get("CI") else pytest.skip)(sandbox_lack)


@pytest.fixture
def command(command, monkeypatch, sandbox_lack):
    """Runs `grade` in an empty folder, with real workers."""
    for variable in ("GITHUB_STEP_SUMMARY", "ATOMGIT_STEP_SUMMARY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("grader.cohort.run.why_unavailable", lambda: sandbox_lack)

    def with_one_worker(*arguments):
        if arguments[0] in ("ci", "batch"):  # A second worker would cost more to start than it saves.
            arguments += ("--jobs", 1, *["--allow-unsandboxed"] * bool(sandbox_lack))
        return command(*arguments)

    return with_one_worker


@pytest.fixture
def git(command, monkeypatch, tmp_path):
    """A repository with one commit on `main`. It is the working folder."""
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    git = Git(tmp_path / "repo")
    git("init", "-b", "main")
    git.commit({"README.md": "A course\n"})
    return git
