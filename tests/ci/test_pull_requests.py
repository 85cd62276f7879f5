"""`grade ci` on real git repositories."""

import csv
import json
import re
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from grader.course.challenge import find_challenge

SHELF = "submissions/challenge09"
ORIGINAL = "A2026/CANN-Code-Detective/Challenge09-MatmulAddRelu/PR_code"
CI = ("ci", "--base", "main")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs links or odd file names")


def test_only_what_changed_since_the_merge_base_is_graded(git, command, answers, monkeypatch):
    old = ("untouched", "deleted", "old name", "trimmed", "emptied")
    extras = {f"{SHELF}/{name}/notes.md": name for name in ("trimmed", "emptied")}
    git.commit({f"{SHELF}/{name}/k.py": answers.right for name in old} | extras)
    git("switch", "-c", "change")
    git("rm", "-r", f"{SHELF}/deleted", f"{SHELF}/trimmed/notes.md", f"{SHELF}/emptied/k.py")
    git("mv", f"{SHELF}/old name", f"{SHELF}/new name")
    git.commit(
        {
            f"{ORIGINAL}/李雷/{answers.file}": answers.right,
            f"{ORIGINAL}/李雷/test_matmul_add_relu.py": "import torch_npu",
            f"{SHELF}/Ада/k.py": answers.typo,
            f"{SHELF}/README.md": "",
            "A2026/Challenge13-NotOurs/PR_code/bo/k.py": "",
        }
    )
    git("switch", "main")
    git.commit({f"{SHELF}/untouched/k.py": answers.wrong, f"{SHELF}/later/k.py": answers.wrong})
    git("switch", "change")
    (git.root / SHELF / "deleted/__pycache__").mkdir(parents=True)
    monkeypatch.chdir("submissions")

    outcome = command(*CI, "--json")
    passed = dict.fromkeys(("李雷", "new name", "trimmed"), "passed")
    assert outcome.verdicts == passed | {"Ада": "invalid-kernel", "emptied": "invalid-kernel", "bo": "usage"}
    assert outcome.status == 1
    assert (
        f"::error file={SHELF}/Ада/k.py,line={answers.typo_line},title=error[invalid-kernel]::" in outcome.err
    )
    summary = Path("grade-ci/summary.md").read_text(encoding="utf-8")
    assert f"not graded under this name: {SHELF}/deleted" in summary
    assert "Challenge13-NotOurs" in summary
    suite = ElementTree.parse("grade-ci/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("6", "2", "1")
    assert all(
        Path("grade-ci", result["report"]).is_file() for result in outcome.json if not result["listed"]
    )


def test_no_submission_is_a_pass_and_a_misplaced_one_gets_a_warning(git, command, answers):
    git.commit({"submissions/withdrawn.py": answers.right})
    git("switch", "-c", "change")
    git("rm", "submissions/withdrawn.py")
    git.commit(dict.fromkeys([f"{SHELF}/README.md", f"{SHELF}/.gitkeep"], answers.right))
    outcome = command(*CI, "--json")
    assert (outcome.status, outcome.json) == (0, [])
    assert "No submission changed" in outcome.err
    misplaced = ["cy/k.py", "submissions/ada/k.py", f"{SHELF}/bo.rar"]
    git.commit(dict.fromkeys(misplaced, answers.right))
    outcome = command(*CI, "--json")
    assert (outcome.status, outcome.verdicts) == (0, dict.fromkeys(("ada", "bo", "cy"), "usage"))
    assert re.findall(r"(?m)^::(\w+) file=([^,]*)", outcome.err) == [("warning", path) for path in misplaced]


def test_a_fault_in_a_helper_is_annotated_there(git, command, answers):
    git("switch", "-c", "change")
    text = answers.right.replace("M, N, K =", "from helper import tile\nM, N, K =").replace(
        "def tile", "def _"
    )
    helper = "import catlass.tla as tla\ndef tile(*a):\n    return tla.tile_view()\n"
    git.commit({f"{SHELF}/ada/k.py": text, f"{SHELF}/ada/helper.py": helper, f"{SHELF}/bo/k.py": "import h"})
    git.commit({f"{SHELF}/bo/{answers.file}": "import h", f"{SHELF}/bo/h.py": "\n\ndef ("})
    out = command(*CI).out
    assert f"::error file={SHELF}/ada/k.py,line=" in out
    assert f"::error file={SHELF}/bo/h.py,line=3," in out


def test_what_git_cannot_answer_gets_a_message_that_names_the_fix(git, command, monkeypatch, tmp_path):
    def complaint(*arguments):
        outcome = command("ci", *arguments, "--json")
        assert outcome.status == 2
        return "{message} {help}".format(**outcome.json[0]["diagnostics"][0])

    git("switch", "-c", "change")
    git.commit()
    assert "git fetch" in complaint("--base", "nothing")
    assert "no commit called" in complaint("--base=--output=x")
    for name, branches in (("one", "--single-branch"), ("all", "--no-single-branch")):
        git("clone", "--depth=1", branches, git.root.as_uri(), tmp_path / name)
        monkeypatch.chdir(tmp_path / name)
        fix = complaint("--base", "origin/main")
        assert "fetch-depth: 0" in fix
        git("-C", tmp_path / name, *re.search(r"`git (fetch.*)`", fix)[1].replace('"', "").split())
        assert command(*CI).status == 0
    monkeypatch.chdir(git.root)
    git("switch", "--orphan", "alone")
    git.commit()
    assert "no commit in common" in complaint("--base", "main")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "inside the git repository" in complaint("--base", "main")


def test_challenges_come_from_the_base(git, command, answers, tmp_path):
    challenge = find_challenge("9")
    own = git.root / "course/challenges/challenge101_own"
    shutil.copytree(challenge.folder, own, ignore=shutil.ignore_patterns("__pycache__"))
    git.commit()
    git("switch", "-c", "change")
    marks = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (own / "cases.py").write_text(marks, encoding="utf-8")
    for folder in ("challenge102", "course/challenges/challenge102_new"):
        shutil.copytree(own, git.root / folder)
    git.commit({f"submissions/challenge{number}/{number}/k.py": answers.wrong for number in (101, 102)})
    outcome = command(*CI, "--course", "course", "--json")
    assert outcome.verdicts == {"101": "wrong-result", "102": "usage"}
    assert not (tmp_path / "ran").exists()
    assert "course/challenges/challenge101_own/cases.py" in outcome.err


def test_a_grader_that_the_change_edits_refuses(git, command, answers, monkeypatch):
    monkeypatch.setattr("grader.ci.trust.PACKAGE", git.root / "grader")
    git("switch", "-c", "change")
    git.commit({f"{SHELF}/ada/k.py": answers.right, "simulator/machine/races.py": ""})
    outcome = command(*CI)
    assert outcome.status == 2
    assert "races.py" in outcome.err


@posix_only
def test_links_lead_nowhere(git, command, answers, tmp_path):
    git.commit({f"{SHELF}/ada/k.py": answers.right})
    git("switch", "-c", "change")
    git.commit({f"{SHELF}/eve": Path("ada"), f"{SHELF}/mal/k.py": Path("../ada/k.py")})
    git.commit({f"{SHELF}/inner/k.py": Path("v2/k.py"), f"{SHELF}/inner/v2/k.py": answers.right})
    verdicts = command(*CI, "--json", "--out", tmp_path / "out").verdicts
    assert verdicts == {"eve": "invalid-kernel", "mal": "invalid-kernel", "inner": "passed"}

    (tmp_path / "elsewhere").mkdir()
    git.commit({"grade-ci": tmp_path / "elsewhere"})
    assert command(*CI).status == 2
    assert not list((tmp_path / "elsewhere").iterdir())


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@posix_only
def test_a_submissions_text_stays_text(git, command, monkeypatch, tmp_path):
    names = ["=1+1", "+1", "-1", "@all", " ＝1", "<img src=x>", "[a](b)|*c*`d`", "a,line=1::%0A", "\x1b[31m"]
    names += ["a\n::error::b", "##[error]c", "\"'&amp;"]
    message = "</pre></script><img src=x>]]>\n\n# [a](b)\n::error::x\r::error::y ##[error]z \x1b[2J\x00\ud800"
    text = f"print({message!r})\nraise ValueError({message!r})  # </pre><img src=x>"
    git("switch", "-c", "change")
    git.commit({f"{SHELF}/{name}/k.py": text for name in names} | {"\n::error::outside": ""})
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "step.md"))
    outcome, out = command(*CI), Path("grade-ci")

    log = outcome.out + outcome.err
    commands = [line for line in log.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == len(names)
    assert all(re.match(r"::error file=submissions/[^,:]*,line=2,title=[^,:]*::", line) for line in commands)
    assert not re.search(r"##\[|[\x00\x1b]", log)

    shown = [name.replace("\n", r"\n").replace("\x1b", r"\x1b") for name in names]
    summary = (tmp_path / "step.md").read_text(encoding="utf-8")
    assert summary == (out / "summary.md").read_text(encoding="utf-8")
    rendered = Markup(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(summary))
    assert rendered.tags <= {
        "h2",
        "h3",
        "p",
        "blockquote",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "pre",
    }
    overview = Markup((out / "index.html").read_text(encoding="utf-8"))
    assert overview.tags.isdisjoint({"img", "script"})
    assert all(re.fullmatch(r"reports/[\w-]+\.html|#challenge09", link) for link in overview.links)
    assert all(name.strip() in page.text for name in shown for page in (rendered, overview))
    assert "img" not in Markup((out / overview.links[-1]).read_text(encoding="utf-8")).tags

    assert len(ElementTree.parse(out / "junit.xml").findall(".//failure")) == len(names)
    with (out / "results.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    assert len(rows) == 1 + len(names)
    assert not [cell for row in rows for cell in row if cell.strip().startswith((*"=+-@＝",))]
    with (out / "gradebook.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    assert len(rows) == 2 + len(names)
    assert not [cell for row in rows for cell in row if cell.strip().startswith((*"=+-@＝",))]
    stored = (out / "results.json").read_text(encoding="utf-8")
    assert sorted(result["name"] for result in json.loads(stored)["results"]) == sorted(names)
