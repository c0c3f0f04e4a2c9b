"""Made-up missions and sightings, and verdict files for them."""

import pandas as pd

from hideseek.io.digests import digest
from hideseek.locate.outputs import sightings_table
from hideseek.pages.review.rows import picture_mark
from hideseek.pages.review.spyc.verdicts import COLUMNS, read_verdicts
from hideseek.search.cast import AGENTS, Cast, read_cast
from hideseek.search.geometry import BOX

CAST = read_cast(AGENTS)
CHARACTERS = {"Castor": "beaver", "Raton laveur": "raccoon", "Renard": "fox"}

PARTY = Cast(characters={"Zoé": {"kind": "a woman", "wears": "a hat"}, "007": {"kind": "a spy"}})
PAGES = [
    {"file": file, "digest": digest(file), "width": 2000, "height": 1000}
    for file in ("beach.png", "fair, 2.png", "empty.png")
]
FOUND = [
    ["beach.png", "Zoé", 100, 100, 200, 300, 0.9],
    ["beach.png", "Zoé", 1000, 500, 1100, 700, 0.2],
    ["beach.png", "007", 600, 600, 700, 700, 0.8],
    ["fair, 2.png", "Zoé", 100, 100, 200, 300, 0.3],
]
SIGHTINGS = sightings_table(
    [pd.DataFrame(FOUND, columns=["picture", "character", *BOX, "confidence"])],
    ["beach.png", "fair, 2.png"],
)


def make_missions(count, data="a"):
    """The later a mission, the more doubtful."""
    probabilities = {"Castor": 0.1, "Raton laveur": 0.2, "Renard": 0.7}
    crops = [
        {"agent": agent, "box": [x - 50, 350, x + 50, 450], "x": x, "y": 400, "note": "confirmed"}
        for agent, x in [("Renard", 300), ("Castor", 1500), ("Raton laveur", 900)]
    ]
    return [
        {
            "key": str(number),
            "id": f"{number:04}",
            "position": number,
            "file": f"{number:04}.png",
            "digest": digest(data, number),
            **{"width": 2000, "height": 1000, "agent": "Renard", "x": 300, "y": 400},
            "confidence": 1 - number / count,
            **dict.fromkeys(["table", "picture", "together"], probabilities),
            "crops": crops,
        }
        for number in range(count)
    ]


def row(mission, verdict="", sample="", correction=("", "", "")):
    judged = mission["agent"], mission["x"], mission["y"]
    return [mission["id"], verdict, *correction, sample, *judged, picture_mark(mission["digest"])]


def sighting_row(page, character, verdict, box, judged=("",) * 4, sprite=""):
    return [page["file"], character, verdict, *box, sprite, *judged, picture_mark(page["digest"])]


def write_rows(path, rows, header=COLUMNS, separator=",", encoding="utf-8"):
    lines = [separator.join(map(str, cells)) for cells in [header, *rows]]
    path.write_text("\n".join(lines), encoding=encoding)
    return path


def read(path, missions, all_missions=None):
    ids = {mission["key"]: mission["id"] for mission in all_missions or missions}
    return read_verdicts(str(path), missions, {"ids": ids, "characters": CHARACTERS}, CAST)
