"""What each step of the best recipe adds, on a Spy-C data set with answers.

It runs both recipes in the current folder, where they share a cache, and then scores the steps
between them from their intermediate files.
"""

import argparse
import subprocess
from pathlib import Path

import pandas as pd
from workflow import SNAKEMAKE

from hideseek.io.files import read_json
from hideseek.search.cast import AGENTS, read_cast
from hideseek.spyc.choice import choose_answers
from hideseek.spyc.score import score_answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("truth")
    parser.add_argument("--cores", default="2")
    parser.add_argument("--models", default="owlvit-siglip")
    options = parser.parse_args()

    for recipe in ("best", "editorial"):
        config = {"spyc_data": options.data, "models": options.models}
        config |= {"recipe": recipe, "results": recipe}
        settings = [f"{key}={value}" for key, value in config.items()]
        subprocess.run([*SNAKEMAKE, "-j", options.cores, "--config", *settings], check=True)

    editorial, best = Path("editorial/work/spyc"), Path("best/work/spyc")
    boxes = [pd.read_parquet(file) for file in editorial.glob("editorial/*.parquet")]
    sightings = [
        pd.read_parquet(file).rename(columns={"sureness": "chance"})
        for file in best.glob("best/*.parquet")
    ]
    agents = pd.Series(read_json(best / "agents.json"))
    characters = read_json(best / "index.json")["characters"]
    steps = {
        "the editorial": pd.read_parquet(editorial / "answers.parquet"),
        "+ the table model": choose_answers(boxes, agents, characters),
        "+ the scout and closer looks": choose_answers(sightings, agents, characters),
        "+ the picture's vote": pd.read_parquet(best / "answers.parquet"),
    }
    scores = {
        step: score_answers(answers, options.truth, read_cast(AGENTS)).set_index("measure")["value"]
        for step, answers in steps.items()
    }
    print(pd.DataFrame(scores).to_string())
    print("\nEstimated without answers:", Path("best/spyc/best/estimate.csv").read_text(), sep="\n")


if __name__ == "__main__":
    main()
