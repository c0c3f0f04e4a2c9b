"""`hideseek generate`."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from hideseek import CreatureClassifier, cli
from hideseek.generate import spyc
from hideseek.generate.missions import draw_missions, random_geometry
from hideseek.generate.scenes import SceneSettings, draw_scene


def generate(problem, folder, *options):
    cli.dispatch(["generate", problem, str(folder), *map(str, options)])
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_a_seed_fixes_the_table_and_without_one_each_is_new(tmp_path):
    first, again = (generate("spyc", tmp_path / n, "--scenes", 0, "--seed", 1) for n in "ab")
    assert first == again
    assert set(first) == {
        "truth.csv",
        *(
            f"data/{name}"
            for name in ("README.md", "train.csv", "test.csv", "sample_submission.csv")
        ),
    }
    one, other = (generate("spyc", tmp_path / name, "--scenes", 0) for name in "cd")
    assert one["truth.csv"] != other["truth.csv"]


def test_one_seeds_rules_do_not_solve_anothers_table():
    geometries = [random_geometry(seed) for seed in range(9)]
    assert len({one.arms for one in geometries}) > 1
    accuracies = []
    for geometry, other in pairwise(geometries):
        table, own = draw_missions(1000, 0, geometry)
        _, foreign = draw_missions(1000, 0, replace(geometry, rules_seed=other.rules_seed))
        accuracies.append([np.mean(p.idxmax(axis=1) == table["agent"]) for p in (own, foreign)])
    own, foreign = np.mean(accuracies, axis=0)
    assert own > 0.85
    assert foreign < 0.35


def test_the_handout_has_the_scoring_rule_and_the_credits(tmp_path, monkeypatch):
    small = SceneSettings(sides={256: 1})
    monkeypatch.setattr(spyc, "draw_scene", lambda *given: draw_scene(*given[:3], small))
    files = generate("spyc", tmp_path, "--scenes", 1)
    assert b"at most 100 pixels" in files["data/README.md"]
    assert b"CC BY 4.0" in files["data/CREDITS.md"]


def test_each_seed_has_creatures_of_its_own(tmp_path):
    sets = []
    for seed in (1, 2):
        data = tmp_path / str(seed) / "data"
        generate("creatures", data.parent, "--scenes", 1, "--seed", seed)
        train = pd.read_csv(data / "train.csv")[:10]
        sets.append(([data / "train" / name for name in train["id"]], train["label"]))
    assert CreatureClassifier("editorial").fit(*sets[0]).score(*sets[1]) <= 0.6


@pytest.mark.parametrize("name", ["truth.csv", "CREDITS.txt", "data/notes.txt"])
@pytest.mark.parametrize("problem", ["spyc", "creatures"])
def test_no_file_is_overwritten(tmp_path, problem, name):
    (tmp_path / "data").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit, match="is there already"):
        generate(problem, tmp_path, "--scenes", 1)
    assert (tmp_path / name).read_text() == "mine"
