"""How far a finished Spy-C run falls short of perfect eyes, on data with a figures.csv.

Perfect eyes is the score of the run's own table model if it were told which animals are fully
dressed, and where. The shortfall from it measures the search alone, without the table's luck.
"""

import argparse
from pathlib import Path

import pandas as pd

from hideseek.io.files import read_json
from hideseek.spyc.scenes import TOLERANCE


def search_figures(results: Path, figures_file: Path) -> dict[str, float]:
    index = read_json(results / "work/spyc/index.json")
    answers = pd.read_parquet(results / "work/spyc/answers.parquet").rename(index=index["ids"])
    table = pd.read_parquet(results / "work/spyc/probabilities.parquet").rename(index=index["ids"])
    table = table.rename(columns=index["characters"])
    figures = pd.read_csv(figures_file, dtype={"id": str}).set_index("id").loc[answers.index]
    agents = figures[figures["is_agent"].astype(bool)]

    def errors(points: pd.DataFrame) -> pd.DataFrame:
        return (points[["x", "y"]] - agents[["x", "y"]]).abs()

    def score(names: pd.Series, points: pd.DataFrame) -> float:
        is_located = errors(points).max(axis="columns") <= TOLERANCE
        return 50 * ((names == agents["species"]).mean() + is_located.mean())

    dressed = figures[figures["accessories"] >= agents["accessories"].loc[figures.index]]
    ranked = dressed.assign(probability=[table.at[row] for row in dressed["species"].items()])
    ranked = ranked.sort_values("probability", ascending=False, kind="stable")
    chosen = ranked[~ranked.index.duplicated()].loc[answers.index]
    perfect, ours = score(chosen["species"], chosen), score(answers["character"], answers)

    is_named = answers["character"] == agents["species"]
    off_centre = (errors(answers).pow(2).sum(axis="columns").pow(0.5) / agents["height"])[is_named]
    estimate = results / "spyc/best/estimate.csv"
    return {
        "table alone": (
            table.loc[answers.index].idxmax(axis="columns") == agents["species"]
        ).mean(),
        "score": ours,
        "perfect eyes": perfect,
        "shortfall": perfect - ours,
        "estimate": pd.read_csv(estimate)["value"][0] if estimate.exists() else float("nan"),
        "heights off centre, 9 points in 10": off_centre.quantile(0.9),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the run's results folder")
    parser.add_argument("figures", type=Path, help="the generator's figures.csv")
    given = parser.parse_args()
    print(pd.Series(search_figures(given.results, given.figures)).round(3).to_string())
