"""Redraws the viewer's pictures in this folder, from real runs of Challenges 09 and 29.

With a folder as its argument, it draws every kind of run there instead, light and dark, wide and narrow.
"""

import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SOLUTION = ROOT / "solutions" / "challenge09_matmul_add_relu" / "matmul_add_relu.py"
MISTAKES = {
    "pass": {},
    "race": {
        "            mutex_l0.lock(pipe=tla.arch.CUBE)\n": "",
        "            mutex_l0.unlock(pipe=tla.arch.CUBE)\n": "",
    },
    "deadlock": {"        tla.cross_core_set_flag(product_ready, tla.arch.FIX)\n": ""},
    "wrong-result": {"tile(my_x, CHUNK_M, N, chunk, 0)": "tile(my_x, CHUNK_M, N, 0, 0)"},
}


def graded(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-X", "utf8", "-m", "grader", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")


def report(name: str, folder: Path, language: str = "en") -> Path:
    source = graded("solution", "9", "--source", "--lang", language).stdout
    for right, wrong in MISTAKES[name].items():
        if right not in source:
            sys.exit(f"The solution no longer has {right.strip()!r}. Update MISTAKES.")
        source = source.replace(right, wrong)
    kernel, page = folder / SOLUTION.name, folder / f"{name}.html"
    kernel.write_text(source, encoding="utf-8")
    verdict = graded("9", str(kernel), "--seed", "1", "--report", str(page), "--lang", language)
    if verdict.returncode != (name != "pass"):
        sys.exit(verdict.stdout + verdict.stderr)
    return page


def shoot(browser: Browser, page: Path, picture: Path, width: int, dark: bool, height: int = 0) -> None:
    tab = browser.new_page(
        viewport={"width": width, "height": height or 900}, color_scheme="dark" if dark else "light"
    )
    tab.goto(page.as_uri())
    tab.wait_for_selector(".ticks > span")
    tab.screenshot(path=picture, full_page=not height)
    tab.close()


def shoot_debugger(browser: Browser, page: Path, picture: Path) -> None:
    """Shows the chain of the first wrong element, with the branch of X unfolded."""
    tab = browser.new_page(viewport={"width": 1500, "height": 1000})
    tab.goto(page.as_uri())
    tab.locator(".chain summary").nth(1).click()
    tab.add_style_tag(content=".links { max-height: 470px; }")
    tab.locator(".chain").screenshot(path=picture)
    tab.locator(".chain .link", has_text="vadd").click()
    tab.keyboard.press("Escape")
    tab.locator(".values").screenshot(path=picture.with_name(picture.name.replace("chain", "values")))
    tab.close()


def shoot_banks(browser: Browser, folder: Path, picture: Path) -> None:
    """Shows the transpose whose tile has no padding."""
    kernel, page = folder / "transpose.asc", folder / "banks.html"
    source = graded("solution", "29", "--source").stdout
    kernel.write_text(source.replace("TILE + 2", "TILE"), encoding="utf-8")
    graded("29", str(kernel), "--seed", "1", "--report", str(page))
    tab = browser.new_page(viewport={"width": 1360, "height": 1000})
    tab.goto(page.as_uri())
    tab.locator(".banks").screenshot(path=picture)
    tab.close()


def main() -> None:
    with sync_playwright() as playwright, TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if len(sys.argv) == 1:
            for name, height in (("race", 1010), ("pass", 930)):
                shoot(browser, report(name, Path(scratch)), HERE / f"{name}.png", 1360, False, height)
            shoot(browser, report("race", Path(scratch), "zh"), HERE / "race.zh.png", 1360, False, 1010)
            for language, ending in (("en", "png"), ("zh", "zh.png")):
                page = report("wrong-result", Path(scratch), language)
                shoot_debugger(browser, page, HERE / f"chain.{ending}")
            shoot_banks(browser, Path(scratch), HERE / "banks.png")
            return
        for name in MISTAKES:
            page = report(name, Path(scratch))
            for width, dark in product((1366, 400), (False, True)):
                picture = Path(sys.argv[1]) / f"{name}-{width}-{'dark' if dark else 'light'}.png"
                shoot(browser, page, picture, width, dark)


if __name__ == "__main__":
    main()
