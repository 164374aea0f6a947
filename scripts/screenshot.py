"""Draws the README's picture of the report, from made-up posts: python scripts/screenshot.py"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import rumortrace as rt

ROOT = Path(__file__).parent.parent


def main() -> None:
    locator = rt.Locator()
    results = locator.locate(rt.read(ROOT / "examples/claims.jsonl"), group_by="claim")
    results += locator.locate(rt.simulate(14, 60, "sir").view("blind", times=0.3))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        results.write(report := Path(folder) / "report.html")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1320, "height": 900}
        )
        page.goto(report.as_uri())
        page.screenshot(path=ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
