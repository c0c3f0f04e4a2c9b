"""Driving the pages in Chromium, by mouse, keys and touch."""

import time
from itertools import count

import pytest

from running import read_csv

MARKUP = '</script><img src=x onerror="alert(1)">, $é_{ &amp;'
FOLDER = "<marquee>l'été #1"
WIDE, NARROW = {"width": 1400, "height": 900}, {"width": 320, "height": 640}
PHONES = [
    {"viewport": size, "has_touch": True, "is_mobile": True}
    for size in (NARROW, {"width": 740, "height": 360})
]
on_a_phone = pytest.mark.parametrize("page", PHONES, indirect=True, ids=["upright", "sideways"])
GESTURES = count(1)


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


def taps(page, spots, gap):
    """Taps or clicks, with timestamps `gap` seconds apart however busy the machine is."""
    start = time.time() + 10 * next(GESTURES)
    for number, (x, y) in enumerate(spots):
        when = {"timestamp": start + number * gap}
        if page.evaluate("navigator.maxTouchPoints"):
            touch(page, [(x, y)], **when)
            continue
        mouse = page.context.new_cdp_session(page)
        for kind in ("mousePressed", "mouseReleased"):
            click = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": number + 1}
            mouse.send("Input.dispatchMouseEvent", click | when)


def drag(page, start, end):
    if page.evaluate("navigator.maxTouchPoints"):
        touch(page, [start], [end])
        return
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def shown_width(page):
    return page.locator("#layers").bounding_box()["width"]


def stored(page):
    return page.evaluate("({...localStorage})")


def download(page, path):
    time.sleep(0.15)  # Chromium drops a page's downloads beyond ten in a second.
    with page.expect_download() as started:
        page.click("#export")
    started.value.save_as(path)
    return read_csv(path)
