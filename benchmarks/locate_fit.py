"""Fitting the weights in hideseek/locate/evidence.py to questions with answers."""

from collections.abc import Sequence

import pandas as pd
from locate_questions import Question
from sklearn.linear_model import LogisticRegression

from hideseek.locate import evidence
from hideseek.locate.merging import merge_pieces
from hideseek.search.geometry import BOX

Answers = Sequence[tuple[Question, pd.DataFrame]]  # Each question with its candidates.
# Things are many and easy. Dressed animals differ by their outfits, which are judged apart.
SHARES = {"Wally pages": 1.5, "other crowds": 1.5, "things": 0.4, "counted animals": 0.2}
SHARES |= {"dressed animals": 0}


def fit_weights(answers: Answers) -> dict[str, float]:
    """A figure is judged by its best box, and which that is depends on the weights. So it loops."""
    weights = evidence.WEIGHTS
    names = [name for name in weights if name != "constant"]
    for _ in range(3):
        tables = []
        for question, own in answers:
            figures = merge_pieces(own.assign(confidence=evidence.confidence(own, weights)))
            is_right = question.is_on_the_figure(figures[BOX].to_numpy())
            tables.append(figures.assign(is_right=is_right, share=SHARES.get(question.group, 1)))
        table = pd.concat(tables)
        model = LogisticRegression(max_iter=1000)
        model.fit(table[names], table["is_right"], sample_weight=table["share"])
        values = [round(float(value), 2) for value in (*model.intercept_, *model.coef_[0])]
        weights = dict(zip(["constant", *names], values, strict=True))
    return weights
