"""Made-up missions and sightings, their review pages, and verdict files for them."""

import pandas as pd

from hideseek.io.digests import digest
from hideseek.locate.outputs import sightings_table
from hideseek.pages.review import locate, spyc
from hideseek.pages.review.shared import picture_mark
from hideseek.search.cast import AGENTS, Cast, read_cast
from hideseek.search.geometry import BOX

CAST = read_cast(AGENTS)
CHARACTERS = {"Castor": "beaver", "Raton laveur": "raccoon", "Renard": "fox"}
# As versions 0.3 and 0.4 exported them.
SPYC_COLUMNS = [
    *("id", "verdict", "agent", "x", "y", "sample"),
    *("judged_agent", "judged_x", "judged_y", "picture"),
]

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
    pd.DataFrame(FOUND, columns=["picture", "character", *BOX, "confidence"]),
    ["beach.png", "fair, 2.png"],
    0.5,
)


def make_missions(count, data="a"):
    """The later a mission, the more doubtful."""
    probabilities = {"Castor": 0.1, "Raton laveur": 0.2, "Renard": 0.7}
    crops = [
        {"agent": agent, "box": [x - 50, 350, x + 50, 450], "x": x, "y": 400, "note": "Likely"}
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


MISSIONS = make_missions(12)


def row(mission, verdict="", sample="", correction=("", "", "")):
    judged = mission["agent"], mission["x"], mission["y"]
    return [mission["id"], verdict, *correction, sample, *judged, picture_mark(mission["digest"])]


def sighting_row(page, character, verdict, box, judged=("",) * 4, sprite=""):
    return [page["file"], character, verdict, *box, sprite, *judged, picture_mark(page["digest"])]


def write_rows(path, rows, header=SPYC_COLUMNS, separator=",", encoding="utf-8"):
    lines = [separator.join(map(str, cells)) for cells in [header, *rows]]
    path.write_text("\n".join(lines), encoding=encoding)
    return path


def read(path, missions, all_missions=None):
    ids = {mission["key"]: mission["id"] for mission in all_missions or missions}
    return spyc.read_verdicts(str(path), missions, {"ids": ids, "characters": CHARACTERS}, CAST)


def spyc_page(folder, missions=MISSIONS, saved=None):
    """Writes a review page without its pictures, and returns its address."""
    verdicts, path = saved and read(saved, missions), folder / "review.html"
    spyc.write_review(path, missions, folder / "pictures", CHARACTERS, CAST, 1, verdicts, "v.csv")
    return path.as_uri()


def locate_page(folder, sightings=SIGHTINGS, saved=None, pictures=PAGES):
    verdicts = saved and locate.read_verdicts(str(saved), pictures, PARTY)
    path, previews = folder / "review.html", folder / "pictures"
    locate.write_review(path, pictures, sightings, previews, PARTY, 1, 0.5, verdicts, "v.csv")
    return path.as_uri()
