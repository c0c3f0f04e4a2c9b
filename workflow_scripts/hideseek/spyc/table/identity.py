"""The table of identities says who runs each mission."""

import pandas as pd

from hideseek.spyc.missions import ID


def identity_table(test: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """It has the columns id and agent, then each label's probability."""
    named = pd.DataFrame({"id": test[ID], "agent": probabilities.idxmax(axis="columns")})
    return pd.concat([named, probabilities.round(8)], axis="columns")
