import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from grader.messages import Catalogue, languages
from simulator.diagnostics import CODES

ROOT = Path(__file__).parents[2]


def entries(language):
    for path in ROOT.glob(f"*/messages/{language}/*.toml"):
        for table, keys in tomllib.loads(path.read_text(encoding="utf-8")).items():
            yield from ((table, key, value) for key, value in keys.items())


@pytest.mark.parametrize("language", languages())
def test_no_key_is_in_two_files(language):
    """Files are parsed on demand, so it would be chance which of the two is used."""
    counts = Counter((table, key) for table, key, _ in entries(language))
    assert [key for key, count in counts.items() if count > 1] == []


def test_parsing_on_demand_finds_every_entry():
    words = Catalogue("en")
    assert all(words.lookup(table, key) == value for table, key, value in entries("en"))


def test_every_diagnostic_that_the_grader_names_has_its_words():
    known = {f"{table}.{key}" for table, key, _ in entries("en")}
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "grader").rglob("*.py"))
    named = set(re.findall(rf'"((?:{"|".join(CODES)})\.[a-z-]+[a-z])"', source))
    assert len(named) > 30
    assert named - known == set()


def test_the_simulator_names_none_of_the_graders_words():
    def keys(package):
        paths = (ROOT / package / "messages/en").glob("*.toml")
        files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
        return {(table, key) for file in files for table in file for key in file[table]}

    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "simulator").rglob("*.py"))
    named = {tuple(key.split(".")) for key in re.findall(r'"([a-z-]+\.[a-z-]+)"', source)}
    named |= {("terms", key) for key in re.findall(r"""\.term\(["']([a-z-]+)""", source)}
    assert len(named & keys("simulator")) > 30
    assert named & keys("grader") == set()


def test_the_manual_lists_the_codes_in_their_order():
    page = (ROOT / "docs" / "diagnostics.md").read_text(encoding="utf-8")
    assert tuple(re.findall(r"(?m)^\| `([a-z-]+)` \|.*\| \d \|$", page)) == CODES
