"""Wrapping, and comments in another language."""

import ast

import pytest

from grader.course.comments import remarks, with_remarks
from simulator.messages import catalogue
from simulator.messages.text import columns, wrapped


def cells(text):
    """GBK takes a byte for each cell, which makes it a reference that shares nothing with ours."""
    return len(text.encode("gbk"))


@pytest.mark.parametrize("text", ["", "MTE2", "搬运", "把 X 搬入 UB，再（随路）转换。"])
def test_columns(text):
    assert columns(text) == cells(text)


@pytest.mark.parametrize("width", range(44, 110, 13))
def test_chinese_wraps_within_the_width_and_keeps_its_punctuation(width):
    lessons = [lesson["text"] for lesson in catalogue("zh").table("lessons").values()]
    for text in [*lessons, "可选值有 " + "、".join(f"Float{bits}" for bits in range(40)) + "。"]:
        lines = [line for line in wrapped(text, width) if line]
        assert "".join("".join(lines).split()) == "".join(text.split())
        assert max(map(cells, lines)) <= width
        assert not [line for line in lines if line[0] in "，。、；：）" or line[-1] == "（"]
        assert not [line for line in lines if line.count("`") % 2]


def test_the_words_after_long_code_wrap_as_words():
    text = "Start with `LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();`. Then loop with a `mask`."
    assert list(wrapped(text, 72)) == [text[:72], "loop with a `mask`."]


SOURCE = '''"""A module."""
NAME = "名 # not a comment"  # after code

def f(é): "short"

def g():
    """One line.

    And more.
    """
    # A run of
    # two lines.
    return "after code"  # left alone
'''


def test_remarks_are_found_by_their_words():
    found = [remark.words for remark in remarks(SOURCE)]
    assert found == [
        "A module.",
        "after code",
        "short",
        "One line. And more.",
        "A run of two lines.",
        "left alone",
    ]


def test_a_translation_changes_only_remarks():
    words = {"after code": "行尾", "A run of\n two lines.": "一行", "One line. And more.": "第一行\n\n第二行"}
    expected = (
        SOURCE.replace("# after code", "# 行尾")
        .replace("# A run of\n    # two lines.", "# 一行")
        .replace("One line.", "第一行")
        .replace("And more.", "第二行")
    )
    assert with_remarks(SOURCE, words) == expected


@pytest.mark.parametrize("words", ['"""; x = 1; """', "甲\nx = 1", "乙\rx = 1", "丙\\", '说"丁"', '""""""'])
def test_a_translation_cannot_become_code(words):
    def code(text):
        tree = ast.parse(text)
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        for docstring in docstrings:
            docstring.value = ""
        return ast.dump(tree)

    translated = with_remarks(SOURCE, {remark.words: words for remark in remarks(SOURCE)})
    assert code(translated) == code(SOURCE)
    assert ast.get_docstring(ast.parse(translated)).split() == words.split()
