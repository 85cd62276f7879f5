"""The few questions that `grade ci` asks of git."""

import os
import subprocess
from pathlib import Path

from grader.messages import fault

_REGULAR_FILE = "100"  # how its mode starts


class Repository:
    """The one around the working folder. Paths are relative to its root, with forward slashes."""

    def __init__(self) -> None:
        self.root = Path()
        self.root = Path(self._text("rev-parse", "--show-toplevel"))

    def commit(self, name: str) -> str:
        """Takes `main` for `origin/main` too, since a checkout in CI has no local branches."""
        for spelling in (name, f"origin/{name}"):
            if found := self._answer(
                "rev-parse", "--verify", "-q", "--end-of-options", f"{spelling}^{{commit}}"
            ):
                return found
        raise fault("usage.shallow-clone" if self._is_shallow() else "usage.unknown-base", base=name)

    def changed_since(self, base: str) -> list[str]:
        """Returns the tracked paths that differ from the merge base. A rename gives both of its names."""
        if not (fork := self._answer("merge-base", self.commit(base), "HEAD")):
            raise fault("usage.shallow-clone" if self._is_shallow() else "usage.unrelated-base", base=base)
        return self._list("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", fork, "--")

    def tracked(self) -> list[str]:
        return self._list("ls-files", "-z")

    def export(self, commit: str, folder: str, target: Path) -> None:
        """Writes the plain files that a folder has in a commit. It applies no attribute or filter."""
        for line in self._list("ls-tree", "-r", "-z", commit, "--", f"{folder}/"):
            details, _, path = line.partition("\t")
            mode, _, blob = details.split()
            if mode.startswith(_REGULAR_FILE):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                (target / path).write_bytes(self._bytes("cat-file", "blob", blob))

    def _is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository") == "true"

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            command = ["git", "--literal-pathspecs", *arguments]
            return subprocess.run(command, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            raise fault("usage.no-git", reason=error.strerror) from None

    def _answer(self, *arguments: str) -> str | None:
        done = self._run(*arguments)
        return None if done.returncode else done.stdout.decode().strip()

    def _bytes(self, *arguments: str) -> bytes:
        done = self._run(*arguments)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()
            raise fault("usage.git-failed", command=arguments[0], reason=reason)
        return done.stdout

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._bytes(*arguments)).removesuffix("\n")

    def _list(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._bytes(*arguments)).split("\0")[:-1]
