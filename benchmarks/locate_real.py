"""How `locate` does on real pictures, and where each miss happens. It runs in the current folder.

FOLDER has a folder for each cast, with cast.yaml, truth.csv (picture,character,x,y,radius) and
data/. It writes questions.csv and reliability.png, and keeps the models' work in cache/.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from locate_fit import Answers, fit_weights
from locate_questions import (
    Question,
    count_questions,
    further_questions,
    held_out_pictures,
    real_questions,
    spyc_questions,
)
from locate_untuned import untuned_search
from matplotlib.figure import Figure

from hideseek.config import default_config, validate_config
from hideseek.io.pictures import PictureInMemory
from hideseek.io.pixels import decode, decode_with_alpha
from hideseek.locate.deciding import Count, best_sightings
from hideseek.locate.outputs import PRESENT
from hideseek.locate.session import Session
from hideseek.locate.sprites import figure_in
from hideseek.search import geometry
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX

THINGS = Path(__file__).with_name("locate_things.csv")  # Model-labelled.
BINS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]


def count_for(question: Question) -> Count:
    return "all" if question.group == "counted animals" else 3


def search(session: Session, picture: PictureInMemory, questions: list[Question]) -> Answers:
    answers = []
    for together in dict.fromkeys(one.cast for one in questions):
        own = {one.name: one for one in questions if one.cast == together}
        cast = Cast(characters={name: one.character for name, one in own.items()})
        figures = {
            name: [figure_in(*decode_with_alpha(f.read_bytes(), f.name), name) for f in one.sprites]
            for name, one in own.items()
            if one.sprites
        }
        locator = session.locator(cast, session.settings, figures)
        candidates = locator.candidates(picture, count_for(next(iter(own.values()))))
        answers += [(own[name], table) for name, table in candidates.items() if own[name].is_scored]
    return answers


def judge(question: Question, candidates: pd.DataFrame) -> dict[str, Any]:
    sightings = best_sightings({question.name: candidates}, count_for(question))
    boxes, confidence = sightings[BOX].to_numpy(), sightings["confidence"].to_numpy()
    is_right, is_on = question.is_right(boxes), question.is_on_the_figure(candidates[BOX].values)
    if not len(question.boxes):
        outcome = "called present" if any(confidence >= PRESENT) else "called absent"
    elif is_right[:1].any():
        is_boxed = question.is_round or geometry.iou(boxes[0], question.boxes).max() >= 0.5
        outcome = "right" if is_boxed else "badly boxed"
    elif candidates["confidence"][is_on].notna().any():
        outcome = "outranked"
    else:
        outcome = "cut from the shortlist" if is_on.any() else "never proposed"
    return {
        "group": question.group,
        "picture": "/".join(question.picture.absolute().parts[-3::2]),
        "name": question.name,
        "outcome": outcome,
        "figures": len(question.boxes),
        "count": int(sum(confidence >= PRESENT)),
        "crops": candidates["confidence"].count(),
        "among_three": is_right[:3].any(),
        "is_right": is_right.tolist(),
        "confidence": confidence.round(3).tolist(),
    }


def report(table: pd.DataFrame) -> None:
    print(pd.crosstab(table["group"], table["outcome"], margins=True).to_string(), end="\n\n")
    sums = ["among_three", "crops", *table.columns.intersection(["untuned"])]
    print(table.groupby("group")[sums].sum().to_string(), end="\n\n")
    counted = table[table["group"] == "counted animals"]
    if len(counted):
        errors = (counted["count"] - counted["figures"]).value_counts().sort_index()
        print(f"Counts less the truth, on {counted['figures'].sum()} animals: {errors.to_dict()}")
    sightings = table.explode(["is_right", "confidence"]).dropna(subset="confidence")
    sightings = sightings.astype({"is_right": bool, "confidence": float})
    sure = sightings[sightings["confidence"] >= PRESENT].groupby("group")["is_right"]
    print("Confident sightings that are right:", sure.agg(["sum", "count"]), sep="\n")
    found = table[table["outcome"].isin(["right", "badly boxed"])]
    doubted = (found["count"] == 0).groupby(found["group"])
    print("Right best sightings that are called absent:", doubted.agg(["sum", "count"]), sep="\n")
    plot_reliability(sightings)


def plot_reliability(sightings: pd.DataFrame) -> None:
    bins = sightings.groupby(pd.cut(sightings["confidence"], BINS), observed=True)
    shares = bins[["confidence", "is_right"]].mean().assign(sightings=bins.size())
    print(shares.round(2).to_string())
    figure = Figure(figsize=(4, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="share that is right")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(shares["confidence"], shares["is_right"], "o-")
    for x, y, count in shares.to_numpy():
        axes.annotate(f"  {count:.0f}", (x, y), va="top")
    figure.savefig("reliability.png", dpi=150)


def chosen_questions(options: argparse.Namespace) -> list[Question]:
    real, is_held_out = real_questions(options.folder), options.half == "held-out"
    held_out = held_out_pictures(real)
    questions = real + further_questions(THINGS, real)
    questions = [one for one in questions if (one.picture in held_out) == is_held_out]
    if options.spyc:
        scenes = slice(-options.scenes, None) if is_held_out else slice(options.scenes)
        dressed = spyc_questions(options.spyc, scenes)
        questions += dressed + count_questions(options.spyc, dressed, Path("counted"))
    return [one for one in questions if not options.casts or one.cast in options.casts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--spyc", type=Path, help="a generated Spy-C set, with its figures.csv")
    parser.add_argument("--scenes", type=int, default=8, help="its first to tune, or else last")
    parser.add_argument("--casts", nargs="+", help="only these groups, or agents for the dressed")
    parser.add_argument("--untuned", action="store_true", help="run a plain search beside ours")
    parser.add_argument("--fit", action="store_true", help="print weights that fit these questions")
    parser.add_argument("--models", default="owlvit-siglip")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()

    settings = validate_config(default_config() | {"models": options.models})
    by_picture = defaultdict(list)
    for question in chosen_questions(options):
        by_picture[question.picture].append(question)
    session, rows = None, []
    answers: list[tuple[Question, pd.DataFrame]] = []
    for file, questions in by_picture.items():
        started, picture = (
            time.process_time(),
            PictureInMemory(decode(file.read_bytes(), file.name)),
        )
        session = session or Session(settings, options.threads, Path("cache"))
        found = search(session, picture, questions)
        print(f"{file}: {time.process_time() - started:.0f} CPU s", flush=True)
        judged = [judge(*answer) for answer in found]
        if options.untuned:
            plain = untuned_search(session, picture, [one.character.dressed for one, _ in found])
            for row, (question, _), boxes in zip(judged, found, plain, strict=True):
                row["untuned"] = np.any(question.is_right(boxes.to_numpy()[:1]))
        answers += found
        rows += judged
    table = pd.DataFrame(rows)
    table.to_csv("questions.csv", index=False)
    report(table)
    if options.fit:
        print(*fit_weights(answers), sep="\n")


if __name__ == "__main__":
    main()
