"""Times a review page in Chromium, with a run's missions or pictures repeated to a given number.

python benchmarks/review.py results/spyc/review.html --items 1000
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

TRIES = 5
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"

seconds: dict[str, list[tuple[float, float]]] = defaultdict(list)  # Wall and CPU, by step.


def enlarged(page: Path, count: int) -> str:
    """Returns the page with `count` items, whose ids are their numbers."""
    text = page.read_text(encoding="utf-8")
    [data] = re.findall(r"^const run = (.*);$", text, re.MULTILINE)
    run = json.loads(data)
    own = run["items"]
    run["items"] = [
        own[number % len(own)] | {"key": str(number), "id": str(number), "position": number}
        for number in range(count)
    ]
    return text.replace(data, json.dumps(run).replace("<", "\\u003c"))


@contextmanager
def timed(step: str, page: Page) -> Iterator[None]:
    """Times a step until its pictures are drawn. The CPU time is that of the tab's process."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def clocks() -> tuple[float, float]:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return time.monotonic(), next(m["value"] for m in metrics if m["name"] == "ProcessTime")

    start = clocks()
    yield
    page.evaluate("[...document.querySelectorAll('#layers img')].at(-1).decode()")
    page.evaluate(TWO_FRAMES)
    end = clocks()
    seconds[step].append((end[0] - start[0], end[1] - start[1]))


def main(original: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        copy = Path(folder, "review.html")
        copy.write_text(enlarged(original, count), encoding="utf-8")
        Path(folder, "review_pictures").symlink_to(original.resolve().with_name("review_pictures"))
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for _ in range(TRIES):
            page = browser.new_page(offline=True)
            with timed("opening", page):
                page.goto(f"{copy.as_uri()}#1")  # Outside Spy-C's sample, so all are listed.
            with timed("a verdict", page):
                page.keyboard.press("r")
            with timed("a zoom", page):
                page.keyboard.press("z")
            page.close()
    for step, pairs in seconds.items():
        wall, cpu = map(statistics.median, zip(*pairs, strict=True))
        print(f"{step}: median {wall:.2f} s, and {cpu:.2f} CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--items", type=int, default=1000)
    arguments = parser.parse_args()
    main(arguments.page, arguments.items)
