"""Opens pages as a reader would: page_browser.py NAME...

The function NAME of page_checks.py gets NAME.html, and the JSON report in NAME.json. Any message in the browser's
console fails it, as does any dialog and any request but that for the file.
"""

import json
import shutil
import sys
from pathlib import Path

import page_checks
from playwright.sync_api import Browser, expect, sync_playwright

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PATIENCE_MS = 60_000


def check(browser: Browser, name: str) -> None:
    address, troubles = Path(f"{name}.html").resolve().as_uri(), []
    with browser.new_page(viewport={"width": 1400, "height": 900}) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.stack))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or troubles.append(request.url))
        try:
            page.goto(address)
            getattr(page_checks, name)(page, json.loads(Path(f"{name}.json").read_bytes()))
            page.set_viewport_size({"width": 400, "height": 800})
            page_checks.settle(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= 400, "it is wider than a narrow window"
        finally:
            assert not troubles, troubles


expect.set_options(timeout=PATIENCE_MS)
with sync_playwright() as playwright:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])
    for name in sys.argv[1:]:
        print("checking", name, flush=True)
        check(browser, name)
