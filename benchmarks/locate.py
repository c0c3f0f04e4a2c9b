"""How often a character's best sighting is the right figure. It runs in the current folder.

Answers are a generated crowd's truth.csv, or a Spy-C data set's figures.csv, of which the fully
dressed animals count.
"""

import argparse
import subprocess
from pathlib import Path

import pandas as pd
from workflow import SNAKEMAKE

from hideseek.datasets.scoring import share
from hideseek.search.geometry import BOX, contains

KEY = ["picture", "character"]


def read_figures(path: str) -> pd.DataFrame:
    figures = pd.read_csv(path)
    if "accessories" not in figures:
        return figures.assign(picture=[Path(file).stem for file in figures["picture"]])
    dressed = figures[figures["accessories"] == 2]
    centres, halves = dressed[["x", "y"]].to_numpy(), dressed[["width", "height"]].to_numpy() / 2
    dressed[BOX[:2]], dressed[BOX[2:]] = centres - halves, centres + halves
    return dressed.rename(columns={"id": "picture", "species": "character"})[KEY + BOX]


def score(sightings: pd.DataFrame, figures: pd.DataFrame) -> pd.DataFrame:
    """A sighting is right if its point is inside the figure's box."""
    sightings = sightings.drop(columns=BOX)
    sightings["picture"] = [Path(file).stem for file in sightings["picture"]]
    pairs = figures.reset_index(names="figure").merge(sightings, on=KEY)
    pairs["is_right"] = contains(pairs[BOX].to_numpy(), pairs[["x", "y"]].to_numpy())
    best = pairs[pairs["rank"] == 1]
    absent = sightings[sightings["rank"] == 1].merge(figures, on=KEY, how="left")
    absent = absent[absent["left"].isna()]
    measures = {
        "figures that are the best sighting": best["is_right"],
        "figures among the first three": pairs.groupby("figure")["is_right"].any(),
        "right best sightings, called present": ~best.loc[best["is_right"], "seems_absent"],
        "absent characters, called absent": absent["seems_absent"],
    }
    return pd.DataFrame([share(name, right) for name, right in measures.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers")
    parser.add_argument("settings", nargs="+", metavar="KEY=VALUE", help="pictures, cast and so on")
    parser.add_argument("--cores", default="2")
    options = parser.parse_args()

    settings = ["models=owlvit-siglip", *options.settings, "results=results", "every=1"]
    subprocess.run([*SNAKEMAKE, "locate", "-j", options.cores, "--config", *settings], check=True)
    sightings = pd.read_csv("results/locate/sightings.csv")
    print(score(sightings, read_figures(options.answers)).to_string(index=False))


if __name__ == "__main__":
    main()
