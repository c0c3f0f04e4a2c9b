"""The vote, on simulated sightings whose answers it is never shown."""

import numpy as np
import pandas as pd
import pytest

from hideseek.spyc.fusion.decision import decide

NAMES = list("abcde")
NO_SPRITES = pd.DataFrame(columns=["character", "worn"])


def simulate(missions=300, recall=1.0, dressed_decoys=0.25, eyesight=6.0, garments=2, hint=0.0):
    """Character number n stands at x = 500 n, and its twin, if any, 300 px lower."""
    random = np.random.default_rng(0)
    table = random.dirichlet([0.15] * 5, missions)
    agents = np.array([random.choice(5, p=row) for row in table])
    rows, truths = [], []
    for mission, agent in enumerate(agents):
        for number, name in enumerate(NAMES):
            is_dressed = number == agent or random.random() < dressed_decoys
            is_seen = (number == agent or random.random() < 0.7) and random.random() < recall
            animals = [(0, is_dressed, 3)] if is_seen else [(900, False, -1)]
            if number == agent and random.random() < 0.25:
                animals.append((300, False, 3))
            for top, dressed, sureness in animals:
                worn = random.normal(number + eyesight * dressed, 1, garments)
                truths.append(dressed)
                box = (500 * number - 40, top - 40, 500 * number + 40, top + 40)
                rows.append((str(mission), name, *box, random.normal(sureness, 0.5), worn))
    columns = ["mission", "character", "left", "top", "right", "bottom", "sureness", "worn"]
    sightings = pd.DataFrame(rows, columns=columns).assign(width=4096, height=4096)
    # An embedding holds what the prompts see, and perhaps a `hint` that they miss.
    noise = np.random.default_rng(1).normal(size=(len(rows), 1))
    sightings["embedding"] = list(
        np.hstack([np.stack(sightings["worn"]), hint * np.c_[truths] + noise])
    )
    sightings = sightings.assign(glimpse=0.0, is_surveyed=True)
    keys = [str(mission) for mission in range(missions)]
    return sightings, pd.DataFrame(table, keys, NAMES), pd.Series(agents, keys)


def play(sightings, table, agents):
    """The decision, its share of right names and its true score."""
    same = dict(zip(NAMES, NAMES, strict=True))
    decision = decide(sightings, NO_SPRITES, table, pd.Series(0.2, NAMES), same)
    answers = decision.answers.loc[agents.index]
    named = answers["agent"].map(NAMES.index) == agents
    located = (answers["x"] == 500 * agents) & (answers["y"] == 0)
    return decision, named.mean(), 50 * (named.mean() + located.mean())


@pytest.mark.parametrize(
    ("world", "least_gain"),
    [
        ({}, 0.12),
        ({"dressed_decoys": 0.8}, 0.03),
        ({"recall": 0.5}, 0),
        ({"eyesight": 0}, 0),
        ({"garments": 0}, 0),
    ],
)
def test_the_vote_helps_as_far_as_the_picture_can_and_knows_its_score(world, least_gain):
    sightings, table, agents = simulate(**world)
    decision, accuracy, score = play(sightings, table, agents)
    assert accuracy >= (table.to_numpy().argmax(axis=1) == agents).mean() + least_gain
    estimate = decision.estimate.set_index("measure").loc["score"]
    assert estimate["low"] <= score <= estimate["high"] < estimate["low"] + 20


def test_animals_that_were_only_glimpsed_cost_little_and_leave_the_estimate_honest():
    sightings, table, agents = simulate()
    likelihood = table.stack().loc[
        list(zip(sightings["mission"], sightings["character"], strict=True))
    ]
    is_surveyed = sightings["mission"].astype(int) < 60
    is_unlikely = ~is_surveyed & (likelihood.to_numpy() < 0.01)
    lazy = sightings.assign(is_surveyed=is_surveyed, glimpse=is_unlikely * 1.0)
    lazy = lazy[~is_unlikely | (lazy["sureness"] > 1)]
    lazy.loc[lazy["glimpse"] > 0, ["sureness", "worn"]] = np.nan

    decision, _, score = play(lazy, table, agents)

    assert score >= play(sightings, table, agents)[2] - 2
    estimate = decision.estimate.set_index("measure").loc["score"]
    assert estimate["low"] <= score <= estimate["high"]


def test_the_heads_find_in_the_embeddings_what_the_prompts_see_only_dimly():
    dim, with_hint = (play(*simulate(eyesight=1.5, hint=hint))[2] for hint in (0, 10))
    assert with_hint > dim + 2


def test_the_point_is_on_the_agent_and_not_on_its_undressed_twin():
    decision, _, _ = play(*simulate())
    assert (decision.answers["y"] == 0).all()


def test_no_points_are_expected_where_nothing_was_found():
    sightings, table, agents = simulate(recall=0)
    decision, _, _ = play(sightings[sightings["top"] > 800].assign(sureness=-1.0), table, agents)
    assert decision.estimate.set_index("measure").loc["points, of 50", "high"] == 0
    assert not decision.answers["is_confirmed"].any()


def test_sharding_does_not_change_the_decision():
    sightings, table, agents = simulate(missions=30)
    sharded = sightings.sort_values("mission", key=lambda keys: keys.astype(int) % 3, kind="stable")
    for one, other in zip(
        play(sightings, table, agents)[0], play(sharded, table, agents)[0], strict=True
    ):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
