"""Made-up missions, and verdict files for them."""

from hideseek.io.digests import digest
from hideseek.pages.review.verdicts import COLUMNS, picture_mark, read_verdicts
from hideseek.search.cast import AGENTS, read_cast

CAST = read_cast(AGENTS)
CHARACTERS = {"Castor": "beaver", "Raton laveur": "raccoon", "Renard": "fox"}


def make_missions(count, data="a"):
    """The later a mission, the more doubtful."""
    chances = {"Castor": 0.1, "Raton laveur": 0.2, "Renard": 0.7}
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
            **dict.fromkeys(["table", "picture", "together"], chances),
            "crops": crops,
        }
        for number in range(count)
    ]


def row(mission, verdict="", sample="", correction=("", "", "")):
    judged = mission["agent"], mission["x"], mission["y"]
    return [mission["id"], verdict, *correction, sample, *judged, picture_mark(mission)]


def write_rows(path, rows, header=COLUMNS, separator=",", encoding="utf-8"):
    lines = [separator.join(map(str, cells)) for cells in [header, *rows]]
    path.write_text("\n".join(lines), encoding=encoding)
    return path


def read(path, missions, all_missions=None):
    ids = {mission["key"]: mission["id"] for mission in all_missions or missions}
    return read_verdicts(str(path), missions, {"ids": ids, "characters": CHARACTERS}, CAST)
