"""Chooses the language of messages, where `--lang` does not. docs/languages.md gives the order."""

import locale
import os
import re
import sys
from typing import TextIO

from grader.learning.workspace import Workspace
from grader.messages import catalogue, languages
from grader.messages.terminal import Terminal, warn
from simulator.errors import KernelError

LANGUAGE_VARIABLE = "NPU_DOJO_LANG"
_WINDOWS_NAMES = {"chinese": "zh", "english": "en"}


def code_of(name: str) -> str:
    """Returns `zh` for `zh_CN.UTF-8`, `zh-Hans` or `Chinese (Simplified)_China`. Other names stay."""
    first = re.split(r"[^a-z]", name.lower())[0]
    code = _WINDOWS_NAMES.get(first, first)
    return code if code in languages() else name


def preferred_language() -> str:
    if (asked := code_of(os.environ.get(LANGUAGE_VARIABLE, ""))) in languages():
        return asked
    default = locale_language()
    try:
        return Workspace.here().language() or default
    except KernelError as error:
        warn(error, default)
    except FileNotFoundError:  # The working folder has been deleted.
        pass
    return default


def locale_language() -> str:
    """Reads the variables as gettext does. Windows sets none of them, but has a locale."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and sys.platform == "win32":
        name = locale.setlocale(locale.LC_CTYPE)
    wishes = [] if name in ("C", "POSIX") else [*os.environ.get("LANGUAGE", "").split(":"), name]
    return next((code for code in map(code_of, wishes) if code in languages()), "en")


def explain_escapes(stream: TextIO, language: str) -> None:
    """Says, in English, what to do about a stream that will show the language's characters as escapes."""
    if language == "en":
        return
    try:
        catalogue(language).term("outcome-passed").encode(stream.encoding or "utf-8")
    except UnicodeEncodeError:
        Terminal(sys.stderr).say("language-unprintable", encoding=stream.encoding)
