"""The Chinese catalogue against the English one."""

import re
import string
import tomllib
from pathlib import Path

import pytest

from grader.messages import Catalogue

ROOT = Path(__file__).parents[2]
FILES = sorted({f"{path.parts[-4]}/{path.name}" for path in ROOT.glob("*/messages/*/*.toml")})
HAN = re.compile(r"[\u4e00-\u9fff]")
SAME_IN_BOTH = {"viewer.title", "viewer.block"}


def texts(language, file):
    def flat(prefix, table):
        for key, value in table.items():
            yield from flat(f"{prefix}{key}.", value) if isinstance(value, dict) else [(prefix + key, value)]

    package, name = file.split("/")
    path = ROOT / package / "messages" / language / name
    return dict(flat("", tomllib.loads(path.read_text(encoding="utf-8")))) if path.is_file() else {}


def placeholders(template):
    return {tuple(part[1:]) for part in string.Formatter().parse(template) if part[1] is not None}


def has_words(template):
    return bool(re.search(r"[a-z]{3}", re.sub(r"\{[^}]*\}", "", template)))


@pytest.mark.parametrize("file", FILES)
def test_every_message_has_its_translation(file):
    english, chinese = texts("en", file), texts("zh", file)
    assert {key: english[key] for key in english.keys() - chinese.keys()} == {}, "missing in zh"
    assert chinese.keys() - english.keys() == set(), "only in zh"
    untranslated = {key for key, text in chinese.items() if has_words(text) and not HAN.search(text)}
    assert untranslated <= SAME_IN_BOTH


@pytest.mark.parametrize("file", FILES)
def test_placeholders_are_the_same(file):
    english, chinese = texts("en", file), texts("zh", file)
    shared = english.keys() & chinese.keys()
    assert {key for key in shared if placeholders(english[key]) != placeholders(chinese[key])} == set()


@pytest.mark.parametrize("file", FILES)
def test_commands_and_options_are_quoted_unchanged(file):
    def quoted(text):
        return set(re.findall(r"`(?:grade|pip|git) (?!language)[^`]*`|--[a-z][a-z-]+", text))

    english, chinese = texts("en", file), texts("zh", file)
    assert {
        key for key in english.keys() & chinese.keys() if quoted(english[key]) != quoted(chinese[key])
    } == set()


def test_a_message_with_no_translation_falls_back_to_english():
    words = Catalogue("zh")
    del words.tables["terms"]["case-passed"], words.tables["viewer"]["source"]
    assert (words.term("case-passed"), words.term("case-failed")) == ("passed", "未通过")
    assert (words.table("viewer")["source"], words.table("viewer")["timeline"]) == ("Source", "流水图")


def test_a_list_in_brackets_keeps_pythons_commas():
    text = Catalogue("zh").format("形状 [{shape}]，可选 {types}", shape=[4, 64], types=["f16", "f32"])
    assert text == "形状 [4, 64]，可选 f16、f32"


def test_no_two_files_define_one_message():
    keys = [key for file in FILES for key in texts("en", file)]
    assert {key for key in keys if keys.count(key) > 1} == set()
