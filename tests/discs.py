"""A world that tiny models can learn: each agent is a disc of its own colour.

A dressed disc has a white bar for its first garment and a black one for its second.
`python tests/discs.py` trains the two teachers in tests/fixtures again.
"""

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, l1_loss

from hideseek.generate.spyc import write_tables
from hideseek.models.pretrained import load_pretrained, load_tokenizer
from hideseek.models.specs import find_model
from hideseek.search.cast import AGENTS, read_cast
from hideseek.search.prompts import classifier_texts, detector_texts
from tiny_models import SIDE, converted, save_tiny_model

CAST = read_cast(AGENTS)
COLOURS = np.array([(230, 20, 20), (20, 200, 20), (20, 20, 230), (230, 220, 20), (220, 20, 220)])
SETTINGS = {"prompt": "{}", "distractors": "a kite"}
SCENE_SIDE, RADIUS = 480, 40  # On a smaller figure, the fusion gives garments less weight.
PLACES = np.array([(x, y) for x in (90, 240, 390) for y in (90, 240, 390)])
DRESSED = (True, True)
BATCH = 24
KINDS = {"detector": "owlvit", "classifier": "clip"}
FIXTURES = Path(__file__).with_name("fixtures")


def ground(side, random):
    return cv2.resize(random.integers(100, 150, (6, 6, 3), np.uint8), (side, side))


def draw(pixels, character, wears, centre, radius):
    x, y = map(int, centre)
    cv2.circle(pixels, (x, y), radius, COLOURS[character].tolist(), cv2.FILLED)
    for is_worn, level, shift in zip(wears, (255, 0), (-radius // 2, radius // 2), strict=True):
        if is_worn:
            ends = (x - radius // 2, y + shift), (x + radius // 2, y + shift)
            cv2.line(pixels, *ends, (level,) * 3, max(1, radius // 3))


def draw_scene(figures, random):
    """Returns the pixels and each figure's centre."""
    pixels = ground(SCENE_SIDE, random)
    centres = random.permutation(PLACES)[: len(figures)] + random.integers(
        -30, 31, (len(figures), 2)
    )
    for figure, centre in zip(figures, centres, strict=True):
        draw(pixels, *figure, centre, RADIUS)
    return pixels, centres


def write_dataset(folder, scenes):
    """The agent is the only one who is fully dressed, and often has an undressed twin."""
    truth, random = (
        write_tables(folder, test_rows=scenes, training_rows=150),
        np.random.default_rng(0),
    )
    (folder / "data/images").mkdir()
    points = []
    for name, agent in zip(truth["id"], truth["agent"], strict=True):
        decoys = [
            (one, [(0, 0), (1, 0), (0, 1)][random.integers(3)]) for one in random.permutation(5)[:3]
        ]
        pixels, centres = draw_scene(
            [(list(CAST.characters).index(agent), DRESSED), *decoys], random
        )
        Image.fromarray(pixels).save(folder / f"data/images/{name}.png")
        points.append(centres[0])
    truth[["x", "y"]] = points
    return truth[["id", "agent", "x", "y"]]


def save_teachers(folder):
    """Returns the folders of a tiny detector and a tiny classifier that know the discs."""
    teachers = {}
    for role, kind in KINDS.items():
        teachers[role] = save_tiny_model(kind, folder / kind)
        shutil.copy(FIXTURES / f"discs_{role}.safetensors", folder / kind / "model.safetensors")
        converted(teachers[role], kind)
    return teachers


def train(role, loss, steps):
    with tempfile.TemporaryDirectory() as scratch:
        spec = find_model(save_tiny_model(KINDS[role], Path(scratch, role)), role)
        model = load_pretrained(spec)
        model.tokenizer = load_tokenizer(spec)[0]
        optimiser = torch.optim.Adam(model.requires_grad_(True).parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
        random = np.random.default_rng(0)
        for _ in range(steps):
            optimiser.zero_grad()
            loss(model, random).backward()
            optimiser.step()
            schedule.step()
        model.model.half().save_pretrained(scratch)
        shutil.copy(Path(scratch, "model.safetensors"), FIXTURES / f"discs_{role}.safetensors")


def _embed_texts(model, texts):
    tokens = model.tokenizer(texts, padding=True, return_tensors="pt")
    return torch.nn.functional.normalize(model.towers.get_text_features(**tokens).pooler_output)


def _detector_loss(model, random):
    """Every query should fire on the patch that holds a disc's centre, with the disc's box."""
    pictures, is_centre, boxes = [], np.zeros((BATCH, 6, 6)), np.zeros((BATCH, 6, 6, 4))
    for number in range(BATCH):
        pictures.append(ground(SIDE, random))
        for place in random.permutation(PLACES)[:4] * SIDE // SCENE_SIDE:
            centre, radius = place + random.integers(-7, 8, 2), int(random.integers(7, 10))
            draw(pictures[-1], random.integers(5), random.random(2) < 0.5, centre, radius)
            patch = number, centre[1] // 16, centre[0] // 16
            is_centre[patch], boxes[patch] = 1, np.array([*centre, 2 * radius, 2 * radius]) / SIDE
    patches, predicted = model(torch.tensor(np.array(pictures)))
    queries = _embed_texts(model, detector_texts(CAST)[-1:]).detach()
    logits = patches[..., :-1] @ queries[0] + patches[..., -1]
    is_centre, boxes = (torch.tensor(one).float().flatten(1, 2) for one in (is_centre, boxes))
    box_loss = l1_loss(predicted[is_centre > 0], boxes[is_centre > 0])
    return binary_cross_entropy_with_logits(logits, is_centre) + 5 * box_loss


def _classifier_loss(model, random):
    """Every crop should fit the prompts that are true of it."""
    texts = classifier_texts(CAST, "{}", [SETTINGS["distractors"]])
    crops, targets = [], np.zeros((BATCH, len(texts)))
    for number in range(BATCH):
        crops.append(ground(SIDE * random.integers(1, 7), random)[:SIDE, :SIDE].copy())
        character, wears = random.integers(5), random.random(2) < 0.5
        one, is_shown = list(CAST.characters.values())[character], random.random() < 0.7
        radius, angle = int(random.integers(26, 42)), random.uniform(0, 2 * np.pi)
        distance = random.uniform(0, 14) if is_shown else random.uniform(55, 130)
        centre = SIDE // 2 + distance * np.array([np.cos(angle), np.sin(angle)])
        draw(crops[-1], character, wears, centre, radius)
        true = [f"{one.kind} wearing {garment}" for garment in np.array(one.wears)[wears]]
        true = [*true, *[one.dressed] * int(all(wears))] or [one.kind]
        targets[number, [texts.index(text) for text in true] if is_shown else 10] = 1
    prompts = _embed_texts(model, texts)
    [embeddings] = model(torch.tensor(np.array(crops)))
    return cross_entropy(
        10 * embeddings @ prompts.T, torch.tensor(targets / targets.sum(1, keepdims=True))
    )


if __name__ == "__main__":
    train("detector", _detector_loss, steps=300)
    train("classifier", _classifier_loss, steps=1200)
