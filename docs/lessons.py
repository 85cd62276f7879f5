"""An MkDocs hook that puts the lessons of `grade explain` into the pages that ask for them."""

import io
import re
import textwrap
from collections.abc import Iterator

from mkdocs.structure.pages import Page

from grader.learning.lessons import EXAMPLES, KernelExample
from grader.messages import catalogue
from grader.messages.terminal import Terminal
from simulator.diagnostics import CODES

_MARK = re.compile(r"<!-- lessons: (\w+) -->")
_COLUMNS = 80  # what a code block shows without scrolling


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if _MARK.search(markdown):
        page.meta["search"] = {"boost": 3}  # A lesson comes before pages that only mention its word.
    return _MARK.sub(
        lambda mark: "\n\n".join(block for code in CODES for block in _lesson(code, mark[1])), markdown
    )


def _lesson(code: str, language: str) -> Iterator[str]:
    words = catalogue(language)
    lesson, example = words.table("lessons")[code], EXAMPLES[code]
    yield f'## `{code}`: {lesson["title"]} {{ #{code} data-toc-label="{code}" }}'
    yield lesson["text"].strip()
    for kind in ("broken", "mended"):
        yield f"**{words.term(f'lesson-{kind}')}** {lesson[kind]}"
        if not isinstance(example, KernelExample):
            yield f"```sh\n{getattr(example, kind)}\n```"
            continue
        yield _excerpt(example, kind == "broken", language)
        if kind == "broken" and example.quick:
            yield _diagnostic(example, language)


def _excerpt(example: KernelExample, broken: bool, language: str) -> str:
    lines = example.excerpt(broken, language)
    texts = textwrap.dedent("\n".join(line.text for line in lines)).split("\n")
    numbered = "\n".join(f"{line.number:>2} | {text}" for line, text in zip(lines, texts, strict=True))
    changed = " ".join(str(place) for place, line in enumerate(lines, 1) if line.changed)
    highlight = f' hl_lines="{changed}"' if changed else ""
    return f"```python{highlight}\n{numbered}\n```"


def _diagnostic(example: KernelExample, language: str) -> str:
    stream = io.StringIO()
    terminal = Terminal(stream, language)
    terminal.colour, terminal.width = False, _COLUMNS
    example.write_diagnostic(terminal)
    return f"```text\n{stream.getvalue()}```"
