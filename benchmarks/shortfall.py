"""How far a finished Spy-C run falls short of perfect eyes, on data with a figures.csv.

Perfect eyes is the score of the run's own table model if it were told which animals are fully
dressed, and where. The shortfall from it measures the search alone, without the table's luck.
The expected shortfall has less noise: it takes each fully dressed animal in turn as the agent,
weighted by the table model's probability.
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

    def errors(said: pd.DataFrame, true: pd.DataFrame) -> pd.DataFrame:
        return (true[["x", "y"]] - said.loc[true.index, ["x", "y"]]).abs()

    def scores(said: pd.DataFrame, true: pd.DataFrame) -> pd.Series:
        is_located = errors(said, true).max(axis="columns") <= TOLERANCE
        return 50 * is_located + 50 * (said.loc[true.index, "species"] == true["species"])

    dressed = figures[figures["accessories"] >= agents["accessories"].loc[figures.index]]
    ranked = dressed.assign(probability=[table.at[row] for row in dressed["species"].items()])
    ranked = ranked.sort_values("probability", ascending=False, kind="stable")
    chosen, said = ranked[~ranked.index.duplicated()], answers.assign(species=answers["character"])
    perfect, ours = scores(chosen, agents).mean(), scores(said, agents).mean()
    shares = ranked["probability"] / ranked.groupby(level=0)["probability"].transform("sum")
    expected = (shares * (scores(chosen, ranked) - scores(said, ranked))).sum() / len(answers)

    distances = errors(said, agents).pow(2).sum(axis="columns").pow(0.5)
    off_centre = (distances / agents["height"])[said["species"] == agents["species"]]
    estimate = results / "spyc/best/estimate.csv"
    return {
        "table alone": (
            table.loc[answers.index].idxmax(axis="columns") == agents["species"]
        ).mean(),
        "score": ours,
        "perfect eyes": perfect,
        "shortfall": perfect - ours,
        "expected shortfall": expected,
        "estimate": pd.read_csv(estimate)["value"][0] if estimate.exists() else float("nan"),
        "heights off centre, 9 points in 10": off_centre.quantile(0.9),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the run's results folder")
    parser.add_argument("figures", type=Path, help="the generator's figures.csv")
    given = parser.parse_args()
    print(pd.Series(search_figures(given.results, given.figures)).round(3).to_string())
