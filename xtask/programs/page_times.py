"""Prints the milliseconds until Chromium has painted a page, and those of its slowest zoom: page_times.py FILE"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
ROUNDS = 3
# The page paints in an animation frame, and a task after that frame finds it done.
TIMES = """async () => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const [zoom, steps] = [document.querySelector("[aria-label='Zoom in']"), []];
  await painted();
  const first = await painted();
  zoom.scrollIntoView();
  for (let step = 0; step < 12; step++) {
    const start = await painted();
    zoom.click();
    steps.push((await painted()) - start);
  }
  return [first, Math.max(...steps)];
}"""

with sync_playwright() as playwright:
    flags = [*QUIET.split(), "--disable-sync"]
    browser, rounds = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags), []
    for _ in range(ROUNDS):
        with browser.new_page(viewport={"width": 1400, "height": 900}) as page:
            page.goto(Path(sys.argv[1]).resolve().as_uri())
            rounds.append(page.evaluate(TIMES))
print(*map(min, zip(*rounds, strict=True)))
