"""The viewer: one page that holds its data, style and script, and asks the network for nothing."""

import re
from functools import cache
from html import escape
from pathlib import Path
from string import Template

from simulator.trace.events import Trace
from simulator.views.page_data import page_data
from simulator.views.report import Report, of_launch
from simulator.views.words import Words, printable

__all__ = ["page"]

_WEB = Path(__file__).parent / "web"
_STYLES = (
    "palette",
    "page",
    "verdict",
    "faults",
    "timeline",
    "memory",
    "speed",
    "banks",
    "heatmaps",
    "values",
    "fractals",
    "source",
    "selection",
    "widths",
)
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def page(trace: Trace, language: str = "en") -> str:
    """Returns the page. Save it as UTF-8."""
    return report_page(of_launch(trace, language), language)


def report_page(report: Report, language: str) -> str:
    words = Words(language)
    return Template(_read("page.html")).substitute(
        language=escape(language),
        title=escape(printable(report.title(words))),
        noscript=escape(words("noscript")),
        style="".join(_read(f"{name}.css") for name in _STYLES),
        data=page_data(report, words).replace("<", "\\u003c"),  # so that no name can end the element
        script=_script("main.js"),
    )


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


@cache
def _script(entry: str) -> str:
    """Joins the modules, each after those that it imports. They share one scope, so names must differ."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in modules:
            source = _read(name)
            for imported in _IMPORT.findall(source):
                add(imported)
            modules[name] = _IMPORT.sub("", source)

    add(entry)
    return "\n".join(modules.values())
