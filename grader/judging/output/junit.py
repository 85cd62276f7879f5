"""Verdicts, in their JSON form, as JUnit XML: a suite, with a test for each submission."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from grader.judging.verdict import FAILED, PASSED
from grader.messages.terminal import plain

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # `plain` sees to the control characters.


def junit_lines(verdicts: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Goes through the verdicts twice."""
    statuses = Counter(None if verdict.get("listed") else verdict["status"] for verdict in verdicts)
    tests, failures, skipped = statuses.total(), statuses[FAILED], statuses[None]
    counts = f'tests="{tests}" failures="{failures}" errors="{tests - failures - skipped - statuses[PASSED]}"'
    yield f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {counts}>\n'
    yield f'<testsuite name="npu-dojo" {counts} skipped="{skipped}">\n'
    for verdict in verdicts:
        yield _NOT_XML.sub("\ufffd", tostring(_test(verdict), encoding="unicode")) + "\n"
    yield "</testsuite>\n</testsuites>\n"


def _test(verdict: dict[str, Any]) -> Element:
    path = plain(verdict["submission"] or "")
    name = plain(verdict.get("learner") or verdict.get("name", path))
    test = Element("testcase", classname=verdict["challenge"] or "", name=name, file=path)
    properties = SubElement(test, "properties")
    for label, key in (("seed", "seed"), ("estimated-cycles", "cycles")):
        if verdict[key] is not None:
            SubElement(properties, "property", name=label, value=str(verdict[key]))
    if verdict.get("listed"):
        SubElement(test, "skipped", message=plain(verdict["diagnostics"][0]["message"]))
    elif verdict["status"] != PASSED:
        first, tag = verdict["diagnostics"][0], "failure" if verdict["status"] == FAILED else "error"
        outcome = SubElement(test, tag, type=first["code"], message=plain(first["message"]))
        outcome.text = plain("\n\n".join(map(_described, verdict["diagnostics"])))
    return test


def _described(diagnostic: dict[str, Any]) -> str:
    def place(item: dict[str, Any]) -> str:
        return f"{item['file']}:{item['line']}: " if item["line"] else ""

    lines = [f"{place(diagnostic)}{diagnostic['severity']}[{diagnostic['code']}]: {diagnostic['message']}"]
    lines += [place(note) + note["message"] for note in diagnostic["related"]]
    return "\n  ".join(filter(None, (*lines, diagnostic["help"])))
