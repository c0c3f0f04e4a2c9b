"""Units of measure and currencies, as people write them beside numbers."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

SIGNS = "%‰$¢£¥€₹₽₩₺₴₪"
SYNONYMS = {"eur": "€", "euro": "€", "usd": "$", "us$": "$", "dollar": "$", "gbp": "£", "jpy": "¥"}
SYNONYMS |= {"inr": "₹", "rub": "₽", "percent": "%", "pct": "%"}


def plain_unit(unit: str) -> str:
    """Gives one spelling for kg, Kg and kgs, or for €, EUR and euros."""
    plain = re.sub(r"(?<=\w\w)s$", "", unicodedata.normalize("NFKC", unit).lower())
    return SYNONYMS.get(plain, plain)


def convert(values: np.ndarray, unit: str, target: str) -> np.ndarray | None:
    """Returns None where one unit cannot be turned into the other, as with two currencies."""
    if plain_unit(unit) == plain_unit(target):
        return values
    for spell in (str, plain_unit):
        own, wanted = (re.sub(r"(?<=\w)([23])$", r"**\1", spell(one)) for one in (unit, target))
        with suppress(Exception):  # Pint's parser fails in many ways on a word that is no unit.
            converted = _registry().Quantity(values, own).to(wanted).magnitude
            return np.array([float(f"{value:.12g}") for value in converted])
    return None


@cache
def _registry() -> Any:
    import pint  # It takes half a second, and only a column with several units needs it.

    return pint.UnitRegistry()
