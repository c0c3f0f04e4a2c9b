"""The fusion of table and picture, on simulated guesses whose answers it is never shown."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hideseek.models.prompts import Prompts
from hideseek.scout.calibration import Calibration
from hideseek.scout.detector import CLOSE_UP_CELLS
from hideseek.search.detections import Detections
from hideseek.search.prompts import CastScorer
from hideseek.spyc.fusion.cascade import MIN_GAIN_OF_A_CROP, gains_of_asking
from hideseek.spyc.fusion.close_ups import CloseUps
from hideseek.spyc.fusion.decision import decide
from hideseek.spyc.fusion.evidence import Evidence, read_evidence, write_evidence
from hideseek.spyc.fusion.fitting import fit_fusion
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.posterior import Probabilities, Rates, posterior
from hideseek.spyc.fusion.probes import fit_ridge

NAMES = list("abcde")
# An embedding has five axes for the species, two for the garments, and one for anything else.
AXES = np.eye(8)
RATES = Rates(
    np.array(0.02), np.full(2, 0.2), np.array([[0.8, 0.1, 0.1], [0.2, 0.6, 0.2]]), np.full(3, 1 / 3)
)


def scorer(blind_to_garments):
    classes = Prompts([*"abcdeABCDE?"], AXES[[*range(5), *range(5), 7]])
    worn = np.vstack([np.zeros(8), AXES[[7, 7] if blind_to_garments else [5, 6]]])
    return CastScorer(classes, {name: Prompts([*"012"], worn) for name in NAMES})


def close_ups(kinds, worn, eyesight, random):
    """The kind and each garment show in a few cells, anywhere."""
    cells = random.normal(size=(len(kinds), CLOSE_UP_CELLS**2, 16))
    cells[:, :9, :8] += 8 * AXES[kinds, None]
    cells[:, 9:15, :8] += 2 * eyesight * np.repeat(worn[..., None] * AXES[5:7], 3, axis=1)
    return np.array([random.permutation(own).ravel() for own in cells])


def simulate(recall=1.0, dressed_decoys=0.2, eyesight=6.0, asked=1.0, blind_to_garments=False):
    """Character number n stands at x = 500 n, and the agent's undressed twin 300 px lower."""
    random = np.random.default_rng(0)
    table = random.dirichlet([0.15] * 5, 300)
    agents = np.array([random.choice(5, p=row) for row in table])
    evidence, all_crops = {}, []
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
        found = Detections(
            np.array([4096, 4096]),
            np.hstack([centres - 40, centres + 40]),
            logits.max(axis=1),
            np.full(len(rows), "scout"),
            np.empty((len(rows), 0)),
            {"scout_logits": logits, "close_ups": close_ups(kinds, worn, eyesight, random)},
        )
        all_crops.append(Detections(**vars(found) | {"embeddings": crops}))
        is_asked = random.random((len(rows), 1)) < asked
        evidence[str(mission)] = Evidence(found, np.where(is_asked, crops, np.nan))
    judge, same = scorer(blind_to_garments), dict(zip(NAMES, NAMES, strict=True))
    probabilities = pd.DataFrame(table, list(evidence), NAMES)
    return Inputs(evidence, probabilities, same, judge, Calibration.fit(judge, all_crops)), agents


def play(inputs, agents):
    """Returns the decision, its share of right names and its true score."""
    decision = decide(inputs, fit_fusion(inputs).posteriors(inputs))
    named = decision.answers["agent"].map(NAMES.index) == agents
    located = (decision.answers["x"] == 500 * agents) & (decision.answers["y"] == 0)
    return decision, named.mean(), 50 * (named.mean() + located.mean())


@pytest.mark.parametrize(
    ("world", "least_gain"),
    [
        ({}, 0.12),
        ({"asked": 0.2}, 0.1),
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
    assert fit_fusion(simulate(recall)[0]).model.rates.miss == pytest.approx(1 - recall, abs=0.07)


def test_the_point_is_on_the_agent_and_not_on_its_undressed_twin():
    assert (play(*simulate())[0].answers["y"] == 0).all()


def test_sharding_does_not_change_the_order_of_the_evidence(tmp_path):
    evidence = dict(list(simulate()[0].evidence.items())[:12])
    files = [str(tmp_path / f"{shard}.npz") for shard in range(20)]
    for shard, file in enumerate(files):
        write_evidence(dict(list(evidence.items())[shard::5] if shard < 5 else []), file)
    read = read_evidence(files)
    assert list(read) == list(evidence)
    assert all((read[key].crops == evidence[key].crops).all() for key in read)


@pytest.mark.parametrize(
    ("table", "is_asked"), [([0.9999, 0.0001], [False, False]), ([0.5, 0.5], [True, True])]
)
def test_the_classifier_is_asked_only_where_the_answer_could_change(table, is_asked):
    dressed = np.array([[0.9, 0], [0, 0.6]])
    gains = gains_of_asking(
        Probabilities(dressed, dressed),
        posterior(np.array(table), Probabilities(dressed, dressed), RATES, depth=0),
    )
    assert (gains > MIN_GAIN_OF_A_CROP).tolist() == is_asked


@given(st.integers(0, 1000), st.integers(0, 2))
def test_a_missions_probabilities_sum_to_one(seed, depth):
    random = np.random.default_rng(seed)
    now = posterior(
        random.dirichlet([1, 1]), Probabilities(*[random.random((3, 2))] * 2), RATES, depth
    )
    assert now.characters.sum() == pytest.approx(1)


def test_close_ups_tell_a_garment_wherever_it_shows_from_a_few_labels():
    random = np.random.default_rng(0)
    worn, is_asked = random.integers(2, size=(120, 2)), np.arange(120) < 40
    labels = np.where(is_asked[:, None], worn, 0.5)
    learner = CloseUps(close_ups(np.zeros(120, int), worn, 6, random))
    ratios = learner.garment_ratios(labels, np.ones(120), np.zeros(120), is_asked)
    assert np.mean((ratios > 0)[~is_asked] == worn[~is_asked]) > 0.95


def test_close_ups_outvote_a_few_wrong_labels_of_the_species():
    random = np.random.default_rng(0)
    is_real = np.arange(120) % 2 == 0
    learner = CloseUps(close_ups(np.where(is_real, 0, 7), np.zeros((120, 2)), 6, random))
    ratios = learner.species_ratios(np.where(is_real ^ (np.arange(120) < 12), 0.9, 0.1))
    assert ((ratios > 0) == is_real).all()


@given(st.integers(0, 1000), st.integers(3, 40))
def test_a_probe_predicts_a_row_as_if_fitted_without_it(seed, rows):
    random = np.random.default_rng(seed)
    inputs, labels = random.normal(size=(rows, 50)), random.random((rows, 1))
    weights, changed = random.uniform(0.1, 1, rows), labels + np.eye(rows, 1)
    before, after = (
        fit_ridge(inputs, own, weights)[1][0] - np.average(own, weights=weights[:, None])
        for own in (labels, changed)
    )
    assert before == pytest.approx(after)
