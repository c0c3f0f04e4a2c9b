"""How accurate `find` is, beside one pass of the plain detector. It can also fit the ranker.

FOLDER has photos/SET/{data,truth.json} in COCO's format, real/CAST/{data,cast.yaml,truth.csv}, and
a generated set spyc/. The models' outputs are kept in cache/, so a second run takes a minute.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from find_fit import Searches, fit_weights
from find_questions import Question, all_questions, dressed_figures
from tqdm import tqdm

from hideseek.config import default_config, validate_config
from hideseek.io.files import read_json, write_json
from hideseek.io.pictures import PictureInMemory
from hideseek.io.pixels import read_picture
from hideseek.locate.description import Description
from hideseek.locate.ranker import WEIGHTS_FILE, linear
from hideseek.locate.searcher import Searcher, Target, decide
from hideseek.models.runtime import load_backbone, load_classifier, load_detector, query_logits
from hideseek.numeric import sigmoid
from hideseek.search import geometry
from hideseek.search.detections import Detections

THRESHOLD = 0.5
PLAIN_THRESHOLD, PLAIN_IOU = 0.1, 0.3
COLOUR_GROUPS = ("no colour", "true colour", "wrong colour")

Answers = list[tuple[Question, Detections, Detections]]  # Every proposal, and the merged objects.


def ask(searcher: Searcher, questions: list[Question]) -> Answers:
    by_picture: dict[Path, dict[Any, list[Question]]] = defaultdict(lambda: defaultdict(list))
    for number, one in enumerate(questions):
        by_picture[one.picture][one.cast or number].append(one)
    answers: Answers = []
    for file, casts in tqdm(by_picture.items(), disable=None):
        patches = searcher.patches(PictureInMemory(read_picture(file)[0]))
        for cast in casts.values():
            own = {str(number): one for number, one in enumerate(cast)}
            targets = {n: Target(searcher, one.words, one.examples) for n, one in own.items()}
            found = {n: targets[n].search(patches, one.count) for n, one in own.items()}
            objects = decide(found, targets)
            answers += [(one, found[n], objects[n]) for n, one in own.items() if one.is_scored]
    return answers


def ask_plainly(searcher: Searcher, question: Question) -> Detections:
    """One pass of our converted detector. Its confidence is scaled so that the thresholds agree."""
    assert question.words
    whole = searcher.patches(PictureInMemory(read_picture(question.picture)[0])).up_to(1)
    query = searcher.detector.encode([question.words.dressed])
    confidence = sigmoid(query_logits(whole.data["patches"], query)[:, 0])
    found = replace(whole, confidence=confidence * THRESHOLD / PLAIN_THRESHOLD)
    return found.with_nms(PLAIN_IOU, 100)


def score_true_boxes(searcher: Searcher, questions: list[Question]) -> Searches:
    scored = []
    for one in questions:
        assert one.words
        picture = PictureInMemory(read_picture(one.picture)[0])
        embeddings = searcher.embedder.embed(picture, one.boxes)
        scores = Description(one.words, searcher.detector, searcher.classifier).score(embeddings)
        scored.append((one, Detections.proposed("", (1, 1), one.boxes, np.ones(1), **scores)))
    return scored


def judge(question: Question, objects: Detections) -> dict[str, Any]:
    objects = objects[objects.origins != "given"]
    confident = objects.boxes[objects.confidence >= THRESHOLD]
    if question.group in COLOUR_GROUPS:  # Only the labelled object is judged.
        return {"confident": question.matches(confident).any()}
    if not len(question.boxes):
        return {"absent, called so": not len(confident)}
    is_left = np.ones(len(question.boxes), bool)
    for box in confident:
        overlaps = geometry.iou(box, question.boxes) * is_left
        is_left[overlaps.argmax()] &= overlaps.max() < 0.5
    row = {
        "centre": question.has_centre(objects.boxes[:1]).any(),
        "of three": question.has_centre(objects.boxes[:3]).any(),
        "confident": len(confident) > 0,
    }
    if not question.is_round:
        row["IoU 0.5"] = question.matches(objects.boxes[:1]).any()
    if question.count == "all":
        row |= {"hits": 2 * (~is_left).sum(), "boxes": len(confident) + len(is_left)}
    return row


def report(rows: list[tuple[str, Question, Detections]]) -> pd.DataFrame:
    table = pd.DataFrame([judge(one, objects) for _, one, objects in rows], dtype=float)
    groups = table.groupby([[one.group for _, one, _ in rows], [name for name, *_ in rows]])
    means = groups.mean().assign(present=groups["confident"].count(), asked=groups.size())
    if "hits" in means:
        means["F1"] = means.pop("hits") / means.pop("boxes")
    return means.round(2)


def print_reliability(answers: Answers) -> None:
    pairs = [
        pair
        for one, _, objects in answers
        if one.group not in COLOUR_GROUPS and one.given is None
        for pair in zip(objects.confidence[:3], one.matches(objects.boxes[:3], 0.3), strict=True)
    ]
    table = pd.DataFrame(pairs, columns=["confidence", "right"])
    bins = table.groupby(
        pd.cut(table["confidence"], [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]), observed=True
    )
    print(bins["right"].agg(["size", "mean"]).round(2).T.to_string(), end="\n\n")


def load_searcher(models: str, threads: int) -> Searcher:
    settings = validate_config(default_config() | {"models": models})
    return Searcher(
        load_detector(settings.model_for("detector"), threads),
        load_classifier(settings.model_for("classifier"), threads),
        lambda: load_backbone(settings.backbone, threads),
        Path("cache"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out", "both"], default="held-out")
    parser.add_argument("--groups", nargs="+", help="only these rows of the table")
    parser.add_argument("--weights", type=Path, default=WEIGHTS_FILE, help="to search with")
    parser.add_argument("--fit", type=Path, metavar="FILE", help="write weights fitted on the half")
    parser.add_argument("--without", nargs="+", default=[], help="features to leave out of the fit")
    parser.add_argument("--models", default="owlvit-siglip")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.fit and options.half == "held-out":
        parser.error("--fit needs --half tuning, or both for the weights that ship")

    def in_half(questions: list[Question]) -> list[Question]:
        halves = {"tuning": [False], "held-out": [True], "both": [False, True]}[options.half]
        return [one for one in questions if one.is_held_out in halves]

    searcher, stored = load_searcher(options.models, options.threads), read_json(options.weights)
    searcher.weights = stored["weights"]
    questions = in_half(all_questions(options.folder))
    answers = ask(searcher, [q for q in questions if q.group in (options.groups or [q.group])])
    rows = [("hideseek", one, objects) for one, _, objects in answers]
    rows += [("plain", one, ask_plainly(searcher, one)) for one, *_ in answers if one.words]
    print(report(rows).to_string(na_rep=""), end="\n\n")
    print_reliability(answers)

    dressed = score_true_boxes(searcher, in_half(dressed_figures(options.folder / "spyc")))
    for group in ("true garments", "wrong garments"):
        logits = [
            linear(f, searcher.weights["garment"]) for one, f in dressed if one.group == group
        ]
        print(f"Boxes with {group} that pass: {np.sum(np.array(logits) > 0)} of {len(logits)}")
    if options.fit:
        coloured = score_true_boxes(
            searcher, [q for q in questions if q.group in COLOUR_GROUPS[1:]]
        )
        worn = [q for q in questions if q.group == "other crowds" and q.words and q.words.wears]
        worn = [replace(q, group="true garments") for q in worn if len(q.boxes) == 1]
        clad = score_true_boxes(searcher, worn)
        searches = [(one, found) for one, found, _ in answers if one.group not in COLOUR_GROUPS]
        weights = fit_weights(searches, [*coloured, *dressed, *clad], options.without)
        write_json(stored | {"weights": weights}, options.fit)


if __name__ == "__main__":
    main()
