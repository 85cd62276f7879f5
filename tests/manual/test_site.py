"""The built manual, as a reader finds it."""

import html
import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from simulator.diagnostics import CODES
from tests.generated import DOCS

pytestmark = pytest.mark.needs("mkdocs-material", "jieba")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
    done = subprocess.run(
        command, cwd=DOCS.parent, env=os.environ | {"FORCE_COLOR": "1"}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return folder


@pytest.fixture(scope="module")
def address(site):
    """Search runs in a web worker, which a page opened from a file cannot start."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context.new_page()


@pytest.mark.parametrize(
    ("query", "target", "explanation"),
    [
        ("deadlock", "lessons/#deadlock", "A wait stops its pipe"),
        ("死锁", "lessons.zh/#deadlock", "会阻塞所在的流水"),
        ("misaligned", "lessons/#misaligned", "multiple of 32 bytes"),
        ("数据竞争", "lessons.zh/#race", "数值正确也不能通过"),
        ("越界", "lessons.zh/#out-of-bounds", "张量只是视图"),
    ],
)
def test_the_first_search_result_explains_the_word(tab, address, query, target, explanation):
    tab.goto(address)
    tab.locator(".md-search-result__meta", has_text="Type to start").wait_for(state="attached")
    tab.locator(".md-search__input").click()
    tab.keyboard.insert_text(query)
    tab.keyboard.press("End")  # The theme searches when a key is released.
    tab.locator(".md-search-result__item").first.locator("a", has_text=explanation).click(timeout=10_000)
    tab.wait_for_url(address + target)
    assert tab.locator("article p", has_text=explanation).is_visible()


def letters(text):
    return re.sub(r"[\s`>]", "", text)


@pytest.mark.parametrize(("language", "page"), [("en", "lessons"), ("zh", "lessons.zh")])
def test_the_manual_has_all_that_grade_explain_says(site, command, language, page):
    text = (site / page / "index.html").read_text(encoding="utf-8")
    sections = re.findall(r'(?s)<h2 id="([a-z-]+)">(.*?)(?=<h2|</article)', text)
    assert tuple(code for code, _ in sections) == CODES
    for code, section in sections:
        published = html.unescape(re.sub(r"<.*?>|&para;", "", section))
        printed = command("explain", code, "--lang", language).out.replace("  $ ", "")
        assert letters(published) == letters(printed)
