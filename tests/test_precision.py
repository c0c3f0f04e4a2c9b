"""The decision alone, on made-up sightings. test_pretrained.py makes it with real models."""

import numpy as np
import pytest

from hideseek.errors import UserError
from hideseek.vision.precision import FULL, Precisions, Sightings, choose_precisions

FILES = [f"{number}.png" for number in range(12)]
FIVE_APART = np.array([[100.0 * i, 0, 100 * i + 50, 50] for i in range(5)])


def searcher_with(fault):
    """Every picture shows one animal of each of five species, until `fault` spoils it."""

    def searcher(precisions):
        return lambda file: fault(precisions, file, Sightings(FIVE_APART, 0.9 * np.eye(5)))

    return searcher


@pytest.mark.parametrize(
    ("lost", "precisions"), [(0, ("int8", "int8")), (1, ("int8", "int8")), (3, FULL)]
)
def test_int8_must_find_about_95_percent(lost, precisions):
    def fault(used, file, seen):
        if used != FULL and file in FILES[:lost]:
            return Sightings(seen.boxes[1:], seen.chances[1:])
        return seen

    verdict = choose_precisions(searcher_with(fault), FILES)
    assert (verdict.precisions, verdict.confirmed) == (precisions, 30)


def test_only_the_unfaithful_model_stays_in_fp32():
    def misplaces(used, _, seen):
        return seen._replace(boxes=seen.boxes + 40 * (used.detector == "int8"))

    def confuses(used, _, seen):
        return seen._replace(chances=np.roll(seen.chances, used.classifier == "int8", axis=1))

    assert choose_precisions(searcher_with(misplaces), FILES)[0] == Precisions("fp32", "int8")
    assert choose_precisions(searcher_with(confuses), FILES)[0] == Precisions("int8", "fp32")


def test_without_confirmed_animals_nothing_speaks_for_int8():
    unsure = searcher_with(lambda _, __, seen: seen._replace(chances=seen.chances * 0.7))
    assert choose_precisions(unsure, FILES).precisions == FULL


def test_unreadable_pictures_are_passed_over():
    def fault(_, file, seen):
        if file == FILES[0]:
            raise UserError("unreadable")
        return seen

    assert choose_precisions(searcher_with(fault), FILES).precisions == ("int8", "int8")
