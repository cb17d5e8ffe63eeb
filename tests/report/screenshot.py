"""Remakes the README's picture: `python tests/report/screenshot.py report.html docs/report.png`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

if __name__ == "__main__":
    report, picture = map(Path, sys.argv[1:])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        page.goto(f"{report.absolute().as_uri()}#category=kitchen")
        page.wait_for_selector(".bundle")
        page.screenshot(path=picture)
