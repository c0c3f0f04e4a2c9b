"""The fusion of table and picture, on simulated boxes whose answers it is never shown."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hideseek.scout.calibration import Calibration
from hideseek.search.detections import Detections
from hideseek.spyc.fusion.cascade import MIN_GAIN, value_of_information
from hideseek.spyc.fusion.decision import decide
from hideseek.spyc.fusion.inputs import Evidence, Inputs, read_evidence, write_evidence
from hideseek.spyc.fusion.model import fit_fusion
from hideseek.spyc.fusion.posterior import BoxProbabilities, MissionBatch, Rates, posterior
from hideseek.spyc.fusion.probes import Probe, bags_of_words, fit_ridge, fit_words

NAMES = list("abcde")
# An embedding has five axes for the species, two for the garments, and one for anything else.
AXES = np.eye(8)
RATES = Rates(
    np.array(0.02), np.full(2, 0.2), np.array([[0.8, 0.1, 0.1], [0.2, 0.6, 0.2]]), np.full(3, 1 / 3)
)


def calibration(blind_to_garments):
    garments = np.tile(AXES[[7, 7] if blind_to_garments else [5, 6]], (5, 1))
    prompts = np.array(NAMES), AXES[:5], garments, np.repeat(range(5), 2)
    return Calibration(*prompts, np.vstack([AXES, -AXES]), np.zeros(5), np.array([0.3, 0.7]))


def close_ups(kinds, worn, eyesight, random):
    """The kind and each garment show in a few cells, anywhere."""
    cells = random.normal(size=(len(kinds), 30, 16))
    cells[:, :9, :8] += 8 * AXES[kinds, None]
    cells[:, 9:15, :8] += 2 * eyesight * np.repeat(worn[..., None] * AXES[5:7], 3, axis=1)
    return np.array([random.permutation(own) for own in cells])


def simulate(recall=1.0, dressed_decoys=0.2, eyesight=6.0, classified=1.0, blind_to_garments=False):
    """Character number n stands at x = 500 n, and the agent's undressed twin 300 px lower."""
    random = np.random.default_rng(0)
    table = random.dirichlet([0.15] * 5, 200)
    agents = np.array([random.choice(5, p=row) for row in table])
    evidence = {}
    for mission, agent in enumerate(agents):
        rows = [(7, 900, [0, 0])]
        for number in np.flatnonzero(random.random(5) < recall):
            is_dressed = number == agent or random.random() < dressed_decoys
            rows.append((number, 0, [1, 1] if is_dressed else np.eye(4, 2)[random.integers(4)]))
        if random.random() < 0.25:
            rows.append((agent, 300, [0, 0]))
        kinds, tops, worn = map(np.array, zip(*rows, strict=True))
        crops = 8 * AXES[kinds] + eyesight * worn @ AXES[5:7] + random.normal(size=(len(rows), 8))
        centres = np.column_stack([500 * kinds, tops])
        logits = 9 * AXES[kinds, :5] - 6 + random.normal(size=(len(rows), 5))
        boxes = np.hstack([centres - 40, centres + 40])
        data = {"scout_logits": logits, "close_ups": close_ups(kinds, worn, eyesight, random)}
        found = Detections.proposed("scout", (4096, 4096), boxes, logits.max(axis=1), **data)
        seen = random.random(len(rows)) < classified
        evidence[str(mission)] = Evidence(found.with_embeddings(seen, crops[seen]))
    table, same = pd.DataFrame(table, list(evidence), NAMES), {name: name for name in NAMES}
    return Inputs(evidence, table, same, calibration(blind_to_garments)), agents


def play(inputs, agents):
    """Returns the decision, its share of right names and its true score."""
    decision = decide(inputs)
    named = decision.answers["agent"].map(NAMES.index) == agents
    located = (decision.answers["x"] == 500 * agents) & (decision.answers["y"] == 0)
    return decision, named.mean(), 50 * (named.mean() + located.mean())


@pytest.mark.parametrize(
    ("world", "least_gain"),
    [
        ({}, 0.12),
        ({"classified": 0.2}, 0.1),
        ({"blind_to_garments": True}, 0.12),
        ({"dressed_decoys": 0.8}, 0.02),
        ({"recall": 0.5}, 0),
        ({"eyesight": 0}, -0.02),
    ],
)
def test_the_picture_helps_as_far_as_it_can_and_the_score_is_known(world, least_gain):
    inputs, agents = simulate(**world)
    decision, accuracy, score = play(inputs, agents)
    assert accuracy >= (inputs.table.to_numpy().argmax(axis=1) == agents).mean() + least_gain
    estimate = decision.estimate.set_index("measure").loc["score"]
    assert estimate["low"] - 2 <= score <= estimate["high"] + 2 < estimate["low"] + 15


@pytest.mark.parametrize("recall", [0.6, 0.85, 1])
def test_the_miss_rate_is_learned_from_the_table(recall):
    assert fit_fusion(simulate(recall)[0])[0].rates.miss == pytest.approx(1 - recall, abs=0.07)


def test_the_point_is_on_the_agent_and_not_on_its_undressed_twin():
    assert (play(*simulate())[0].answers["y"] == 0).all()


def test_sharding_does_not_change_the_order_of_the_evidence(tmp_path):
    evidence = dict(list(simulate()[0].evidence.items())[:12])
    files = [str(tmp_path / f"{shard}.npz") for shard in range(20)]
    for shard, file in enumerate(files):
        write_evidence(dict(list(evidence.items())[shard::5] if shard < 5 else []), file)
    read = read_evidence(files)
    assert list(read) == list(evidence)
    assert all((read[key].found.boxes == evidence[key].found.boxes).all() for key in read)


def test_a_runner_up_is_not_the_chosen_figure_again():
    inputs, agents = simulate()
    found = inputs.evidence["0"].found
    whole = found[(found.centres == [500 * agents[0], 0]).all(axis=1)]
    part = replace(whole, boxes=whole.boxes - [0, 0, 50, 50])
    inputs.evidence["0"] = Evidence(Detections.merge([found, part]))
    figures = decide(inputs).figures().query("mission == '0'")
    assert len(figures) == len(found)


@pytest.mark.parametrize(
    ("table", "expected"), [([0.9999, 0.0001], [False, False]), ([0.5, 0.5], [True, True])]
)
def test_a_crop_is_classified_only_where_the_answer_could_change(table, expected):
    boxes = BoxProbabilities(*[np.array([[0.9, 0], [0, 0.6]])] * 2)
    now = posterior(MissionBatch(np.array([table]), np.array([0]), np.array([2])), boxes, RATES)
    assert (value_of_information(boxes, now) > MIN_GAIN).tolist() == expected


def test_a_missions_posterior_does_not_depend_on_its_neighbours():
    random = np.random.default_rng(0)
    missions = MissionBatch(random.dirichlet([1, 1], 3), np.array([0, 2, 1]), np.array([2, 3, 1]))
    species = random.random((6, 2))
    together = posterior(missions, BoxProbabilities(species, species / 2), RATES)
    middle = MissionBatch(*(array[1:2] for array in missions))
    alone = posterior(middle, BoxProbabilities(species[2:5], species[2:5] / 2), RATES)
    assert together.agent[2:5] == pytest.approx(alone.agent)


def test_close_ups_outvote_a_few_wrong_labels():
    random = np.random.default_rng(0)
    is_real = np.arange(120) % 2 == 0
    cells = close_ups(np.where(is_real, 0, 7), np.zeros((120, 2)), 6, random)
    bags = bags_of_words(cells, fit_words(cells))
    labels = np.where(is_real ^ (np.arange(120) < 12), 0.9, 0.1)[:, None]
    probe, left_out = Probe.fit(bags[:80], labels[:80], np.ones(80))
    assert ((np.vstack([left_out, probe.log_ratios(bags[80:])])[:, 0] > 0) == is_real).all()


@given(st.integers(0, 1000), st.integers(3, 40))
def test_a_probe_predicts_a_row_as_if_fitted_without_it(seed, rows):
    random = np.random.default_rng(seed)
    inputs, labels = random.normal(size=(rows, 20)), random.random((rows, 1))
    weights, changed = random.uniform(0.1, 1, rows), labels + np.eye(rows, 1)
    before, after = (
        fit_ridge(inputs, own, weights)[2][0] - np.average(own, weights=weights[:, None])
        for own in (labels, changed)
    )
    assert before == pytest.approx(after)
