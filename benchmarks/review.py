"""Times the review page in Chromium, with a run's missions repeated up to 1,000.

python benchmarks/review.py results/spyc/review.html
"""

import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

MISSIONS = 1000
TRIES = 5


def enlarged(page: Path) -> tuple[str, str]:
    """Returns the longer page, and the id of its mission with the widest scene."""
    text = page.read_text(encoding="utf-8")
    [data] = re.findall(r"^const run = (.*);$", text, re.MULTILINE)
    run = json.loads(data)
    own = run["missions"]
    run["missions"] = [
        own[number % len(own)] | {"key": str(number), "id": str(number), "position": number}
        for number in range(MISSIONS)
    ]
    largest = max(run["missions"], key=lambda mission: mission["width"])["id"]
    return text.replace(data, json.dumps(run).replace("<", "\\u003c")), largest


def main(original: Path) -> None:
    openings, work, keys, zooms = [], [], [], []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        copy = Path(folder, "review.html")
        text, largest = enlarged(original)
        copy.write_text(text, encoding="utf-8")
        Path(folder, "review_pictures").symlink_to(original.resolve().with_name("review_pictures"))
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for _ in range(TRIES):
            page = browser.new_page(offline=True)
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")
            started = time.monotonic()
            page.goto(f"{copy.as_uri()}#{MISSIONS - 1}")  # In the order that lists them all.
            page.evaluate("document.getElementById('picture').decode()")
            openings.append(time.monotonic() - started)
            metrics = tools.send("Performance.getMetrics")["metrics"]
            work += [metric["value"] for metric in metrics if metric["name"] == "ProcessTime"]
            started = time.monotonic()
            page.keyboard.press("r")
            page.evaluate("document.getElementById('picture').decode()")
            keys.append(time.monotonic() - started)
            page.goto(f"{copy.as_uri()}#{largest}")
            started = time.monotonic()
            page.keyboard.press("z")
            page.evaluate("[...document.querySelectorAll('#layers img')].at(-1).decode()")
            zooms.append(time.monotonic() - started)
            page.close()
    times = {"opening": openings, "its tab's CPU time": work, "a key": keys, "a zoom": zooms}
    for name, seconds in times.items():
        print(f"{name}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
