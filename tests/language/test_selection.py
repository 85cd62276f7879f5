"""Each way to ask for Chinese, and each place that it must reach."""

import json
import locale
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import grader
from grader.cli.parser import COMMANDS
from grader.files.paths import CONTENT
from grader.learning.language import LANGUAGE_VARIABLE, locale_language
from grader.learning.notebooks import bundled_path
from simulator.diagnostics import CODES
from tests.learner.cells import outputs_of, text_of

HAN = re.compile(r"[\u4e00-\u9fff]")
ENGLISH = re.compile(r"\b(the|is|of|are|not|with|has|to|an|usage:|options:|argument|arguments|invalid )\b")
LOCK, UNLOCK = (f"            mutex_l0.{verb}(pipe=tla.arch.CUBE)\n" for verb in ("lock", "unlock"))


def assert_chinese(text):
    prose = re.sub(r"(?m)^[ >]+\d+ \|.*|`[^`]*`|out-of-bounds|Show or set the language", "", text)
    assert HAN.search(prose)
    assert not ENGLISH.search(prose), prose


@pytest.fixture(autouse=True)
def no_locale(monkeypatch):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "en_GB.UTF-8")


@pytest.fixture
def racy(tmp_path, challenge09, solution):
    path = tmp_path / "answers" / "challenge09" / "李雷" / challenge09.file
    path.parent.mkdir(parents=True)
    text = challenge09.in_language(solution, "zh")
    path.write_text(text.replace(LOCK, "").replace(UNLOCK, ""), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_TW.Big5"}, "zh"),
        ({"LC_MESSAGES": "zh_CN.GBK"}, "zh"),
        ({"LANGUAGE": "fr:zh_CN:en"}, "zh"),
        ({"LANG": "zh_CN", "LC_ALL": "en_US"}, "en"),
        ({"LANGUAGE": "zh", "LC_ALL": "C"}, "en"),
        ({"LANG": "de_DE"}, "en"),
    ],
)
def test_locales(monkeypatch, variables, language):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert locale_language() == language


def test_windows_has_a_locale_but_no_variables(monkeypatch):
    monkeypatch.delenv("LANG")
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(locale, "setlocale", lambda category: "Chinese (Simplified)_China.936")
    assert locale_language() == "zh"


def test_the_order_of_precedence(command, monkeypatch):
    def chinese(*options):
        return "共 " in command(*options, "list").out

    command("start", 9)
    assert not chinese() and chinese("--lang", "zh") and chinese("--lang=zh-CN")
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert chinese()
    command("language", "en")
    assert not chinese()
    monkeypatch.setenv(LANGUAGE_VARIABLE, "zh")
    assert chinese() and not chinese("--lang", "en")
    monkeypatch.delenv(LANGUAGE_VARIABLE)
    command("language", "auto")
    assert chinese()


def test_the_learners_loop(command, tmp_path, challenge09):
    command("start", 9)
    assert_chinese(command("start", 9, "--lang", "zh").out)
    script = tmp_path / "challenge09" / challenge09.file
    assert HAN.search((script.parent / "README.zh.md").read_text(encoding="utf-8"))
    assert "# TODO 1: 把" in script.read_text(encoding="utf-8")
    for arguments in ([], [9], ["hint", "--all"], ["solution", "--todo", 3], ["reset"], ["language"]):
        assert_chinese(command(*arguments).out.replace("For English", ""))
    assert "第 09 题解析" in command("solution").out


def test_switching_replaces_only_what_is_untouched(command, tmp_path, challenge09):
    command("start", 9)
    command("lab", "--copy-only")
    script, tour = tmp_path / "challenge09" / challenge09.file, tmp_path / "lab" / "00_tour.ipynb"
    notebook = tmp_path / "lab" / f"{challenge09.folder.name}.ipynb"
    for path in (script, notebook):
        path.write_bytes(
            path.read_bytes().replace(b"    pass", b"    mine()").replace(b"## Your k", b"## My k")
        )
    edited = script.read_bytes()
    command("start", 9, "--lang", "zh")
    command("lab", "--copy-only", "--lang", "zh")
    cells = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    assert script.read_bytes() == edited and cells[3].endswith(edited.decode().rstrip())
    assert HAN.search(cells[0]) and cells[1].startswith("## My kernel")
    assert f"%env {LANGUAGE_VARIABLE}=zh" in tour.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["9", *COMMANDS])
def test_help(command, capsys, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "100")
    with pytest.raises(SystemExit):
        command(name, "--lang", "zh", "--help")
    text = capsys.readouterr().out
    assert_chinese(text)
    assert max(len(line.encode("gbk")) for line in text.splitlines()) <= 100


@pytest.mark.parametrize(
    "line",
    [
        "ci",
        "9 --seed x",
        "9 --seed",
        "9 --bogus",
        "9 --json=1",
        "language fr",
        "solution 9 --todo 1 --source",
    ],
)
def test_argparse_complains_in_chinese(command, line):
    outcome = command(*line.split(), "--lang", "zh")
    assert outcome.status == 2
    assert_chinese(outcome.err)


@pytest.mark.parametrize("code", ["", *CODES])
def test_lessons(command, code):
    assert_chinese(command("explain", *code.split(), "--lang", "zh").out)


def test_json_differs_only_in_its_sentences(command, racy):
    def without_sentences(data):
        if isinstance(data, dict):
            return {key: key in ("message", "help") or without_sentences(each) for key, each in data.items()}
        return list(map(without_sentences, data)) if isinstance(data, list) else data

    english, chinese = (command(9, racy, "--json", "--seed", 1, "--lang", each) for each in ("en", "zh"))
    assert chinese.out.isascii() and set(chinese.codes) == {"race"}
    assert without_sentences(chinese.json) == without_sentences(english.json)
    assert_chinese(chinese.json["diagnostics"][0]["help"])


def test_blame_is_the_same_in_a_chinese_skeleton(command, tmp_path, challenge09, solution):
    states = []
    for language in ("en", "zh"):
        path = tmp_path / f"{language}.py"
        text = challenge09.in_language(solution, language).replace("init_c=k_tile == 0", "init_c=True")
        path.write_text(text, encoding="utf-8")
        states.append(
            [todo["state"] for todo in command(9, path, "--json", "--lang", language).json["todos"]]
        )
    assert states[0] == states[1] and states[1][:3] == ["right", "right", "wrong"]


def test_pictures(command, racy, tmp_path):
    shown = command(9, racy, "--lang", "zh", "--timeline", "--report", "r.svg", "--trace", "t.json").out
    assert_chinese(shown.replace(str(racy), ""))
    rows = [line.replace("→", ">").split("│") for line in shown.splitlines() if "│" in line]
    assert len(rows) > 5 and len({len(row[0].encode("gbk")) for row in rows}) == 1
    assert_chinese(" ".join(ElementTree.parse(tmp_path / "r.svg").getroot().itertext()))
    assert "等待互斥锁" in str(json.loads((tmp_path / "t.json").read_text(encoding="utf-8")))


def test_the_viewer(command, racy, tmp_path, browser):
    command(9, racy, "--lang", "zh", "--report", "r.html")
    page = browser.new_page(viewport={"width": 1360, "height": 900})
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector(".ticks > span")
    assert page.get_attribute("html", "lang") == "zh"
    source = set(map(str.strip, racy.read_text(encoding="utf-8").splitlines()))
    lines = [line for line in page.inner_text("body").splitlines() if line.strip() not in source]
    assert_chinese("\n".join(lines))


def test_a_cohort(command, racy, tmp_path):
    outcome = command("batch", "answers", "--out", "out", "--allow-unsandboxed", "--lang", "zh")
    assert "未通过 1 份" in outcome.out
    pages = list((tmp_path / "out").rglob("*.html"))
    assert len(pages) == 2 and all('lang="zh"' in page.read_text(encoding="utf-8") for page in pages)


def test_the_api_and_its_exceptions(command, racy):
    command("language", "zh")
    assert_chinese(repr(grader.grade(9, racy)).replace(str(racy), ""))
    with pytest.raises(grader.KernelError) as raised:
        grader.grade("nothing", racy)
    assert_chinese(str(raised.value))
    assert_chinese(raised.value.__notes__[0])


def test_a_chinese_notebook_grades_in_chinese_wherever_it_is_opened(challenge09, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("PYTHONPATH", str(CONTENT))
    cells = json.loads(bundled_path(challenge09, "zh").read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert "TODO 1 还没有填写" in text_of(outputs_of(code, tmp_path)[1])


def test_an_exception_that_a_host_script_prints(command, tmp_path):
    script = "import catlass.tla as tla\ntry:\n    tla.compile(print)\nexcept Exception as e:\n    print(e)\n"
    (tmp_path / "host.py").write_text(script, encoding="utf-8")
    assert_chinese(in_console("utf-8", tmp_path, "run", "--lang", "zh", "host.py").stdout.decode())


def in_console(encoding, folder, *arguments):
    variables = {**os.environ, "PYTHONIOENCODING": encoding, "PYTHONPATH": str(CONTENT)}
    variables |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "grader", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True)


@pytest.mark.parametrize("encoding", ["gbk", "cp1252", "ascii"])
def test_a_console_that_is_not_utf8(tmp_path, racy, encoding):
    kernel = racy.rename(tmp_path / "kernel.py")
    shown = in_console(encoding, tmp_path, 9, kernel, "--lang", "zh", "--timeline", "--report", "r.html")
    text = shown.stdout.decode(encoding)
    assert shown.returncode == 1 and "error[race]" in text and "|###" in text
    assert ("建议" in text, b"PYTHONIOENCODING" in shown.stderr) == (encoding == "gbk", encoding != "gbk")
    assert "流水图" in (tmp_path / "r.html").read_text(encoding="utf-8")
