"""Fitting the weights in hideseek/locate/evidence.py to questions with answers."""

from collections.abc import Iterator, Sequence

import pandas as pd
from locate_questions import Question
from sklearn.linear_model import LogisticRegression

from hideseek.locate import evidence
from hideseek.locate.merging import merge_pieces
from hideseek.search.geometry import BOX

Answers = Sequence[tuple[Question, pd.DataFrame]]  # Each question with its candidates.
# Things are many and easy. Absent animals differ by their outfits, which are judged apart.
SHARES = {"Wally pages": 1.2, "other crowds": 1.5, "things": 0.5, "dressed animals": 0.7}
SHARES |= {"absent": 0.7, "absent animals": 0, "counted animals": 0}


def fit_weights(answers: Answers) -> Iterator[dict[str, float]]:
    """Yields WEIGHTS and SPRITE_WEIGHTS. Today's choose each figure's box, so fit a few times."""
    tables = []
    for question, own in answers:
        figures = merge_pieces(own).query("missing < 0.5")
        is_right = question.is_on_the_figure(figures[BOX].to_numpy())
        tables.append(figures.assign(is_right=is_right, share=SHARES[question.group]))
    for by_sprite, table in pd.concat(tables).groupby("by_sprite"):
        constant, *names = evidence.SPRITE_WEIGHTS if by_sprite else evidence.WEIGHTS
        model = LogisticRegression(max_iter=1000)
        model.fit(table[names], table["is_right"], sample_weight=table["share"])
        values = [round(float(value), 2) for value in (*model.intercept_, *model.coef_[0])]
        yield dict(zip([constant, *names], values, strict=True))
