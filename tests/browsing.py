"""Driving the pages in Chromium, by mouse, keys and touch."""

import pytest

from running import read_csv

MARKUP = '</script><img src=x onerror="alert(1)">, $é_{ &amp;'
FOLDER = "<marquee>l'été #1"
WIDE, NARROW = {"width": 1400, "height": 900}, {"width": 360, "height": 740}
PHONES = [
    {"viewport": size, "has_touch": True, "is_mobile": True}
    for size in (NARROW, {"width": 740, "height": 360})
]
on_a_phone = pytest.mark.parametrize("page", PHONES, indirect=True, ids=["upright", "sideways"])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_screen(page, across, down):
    """Returns where a spot is now shown, given as shares of the picture's sides."""
    box = page.locator("#layers").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def touch(page, *moments, **when):
    """Plays a gesture, in which each moment lists where the fingers are."""
    screen = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moments, []], strict=True):
        points = [{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(fingers)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, **when})


def stored(page):
    return page.evaluate("({...localStorage})")


def download(page, path):
    with page.expect_download() as started:
        page.click("#export")
    started.value.save_as(path)
    return read_csv(path)
