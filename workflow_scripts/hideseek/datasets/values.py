"""Parses text columns as labels or features: numbers on one scale, classes in one spelling."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.names import fold
from hideseek.io.numbers import Scale, is_blank, is_number, read_numbers, scale_of
from hideseek.io.tables import Table, refuse_formulas

log = logging.getLogger(__name__)

FEW_VALUES = 30  # Up to so many distinct numbers may be codes.
MAX_SHORT = 2  # In labels of so few letters, as with A and a, case and accents usually matter.

# How a feature is read: a numeric column's scale, or the category of each spelling.
Encoding = Scale | dict[str, str]


def learn_encoding(train: Table, column: str, is_categorical: bool = False) -> Encoding | None:
    """Learns how to read a column. Returns None for mostly unique text, which is no feature."""
    cells = train.cells[column]
    kind = "category" if is_categorical else kind_of(cells)
    if kind != "category":
        return scale_of(train, column) if kind else None
    classes, _ = _merge_spellings(cells[~_is_missing(cells)].tolist())
    # A category is named by its folded key, if no other has that key.
    sharing = Counter(map(label_key, set(classes.values())))
    return {
        cell: usual if sharing[label_key(usual)] > 1 else label_key(usual)
        for cell, usual in classes.items()
    }


def read_feature(table: Table, column: str, encoding: Encoding) -> pd.Series:
    """Returns floats or categories. A category that training lacks becomes NaN."""
    if isinstance(encoding, Scale):
        return read_numbers(table, column, encoding)
    cells = table.cells[column]
    spellings = match_labels(cells.tolist(), encoding)
    categories = cells.map({cell: encoding[known] for cell, known in spellings.items()})
    return categories.astype(pd.CategoricalDtype(sorted(set(encoding.values()))))


def kind_of(cells: pd.Series) -> str | None:
    """Returns 'number' or 'category', or None for mostly unique text such as remarks."""
    filled = cells[~is_blank(cells)]
    repeats = cells.nunique() <= len(cells) / 2
    # Floors 1, 2, 3 and 'roof' are categories. A typo or mixed units are reported when read.
    is_coded = (
        repeats and filled.nunique() <= FEW_VALUES and filled[~is_number(filled)].duplicated().any()
    )
    if not is_coded and is_number(filled, max_units=2).sum() > len(filled) / 2:
        return "number"
    return "category" if repeats and len(filled) else None


def read_labels(cells: pd.Series, file: str) -> list[str]:
    """Returns each label as its class is most often spelled. `cells` is indexed by the ids."""
    unlabelled = cells.index[_is_missing(cells)]
    if len(unlabelled):
        raise UserError(
            f"{file} has no label for {listing(unlabelled)}. "
            "Label them, or remove them from the training table."
        )
    refuse_formulas(cells, file)
    classes, ambiguous = _merge_spellings(cells)
    if ambiguous:
        raise UserError(
            f"{file}: the labels {listing(ambiguous)} may be one class or several. Spell them "
            "alike, or make them differ by more than case, accents and spaces."
        )
    if len(set(classes.values())) < 2:
        raise UserError(f"{file} has only the label {cells.iloc[0]}. Add other classes' rows.")
    if merged := [f"{one} as {usual}" for one, usual in classes.items() if one != usual]:
        log.warning("%s: reading the label %s.", file, listing(merged))
    return cells.map(classes).tolist()


def refuse_measurements(cells: pd.Series, where: str) -> None:
    """Refuses labels that are prices, ids or the like, in which each value would be a class."""
    values = pd.Series(cells.unique(), dtype=str)
    is_rarely_repeated = len(values) > max(10, len(cells) / 2)
    if is_rarely_repeated or (
        len(values) > FEW_VALUES
        and is_number(values).mean() > 0.9
        and (len(values) > len(cells) / 10 or values.str.contains(r"[.,]0*[1-9]").any())
    ):
        raise UserError(
            f"{where} has {len(values)} different values in {len(cells)} rows, such as "
            f"{listing(values[:3])}. They are not classes, and hideseek does no regression. "
            "Give labels that repeat, or group the values into a few ranges."
        )


def match_labels(labels: Iterable[str], classes: Collection[str]) -> dict[str, str]:
    """Maps each label to its spelling in `classes`. Labels that match no class are left out."""
    by_visible, by_key = {_visible(one): one for one in classes}, defaultdict(list)
    for one in classes:
        by_key[label_key(one)].append(one)
    alone = {key: group[0] for key, group in by_key.items() if len(group) == 1}
    found = {one: by_visible.get(_visible(one)) or alone.get(label_key(one)) for one in set(labels)}
    return {label: known for label, known in found.items() if known}


def label_key(label: str) -> str:
    return fold(_visible(label))


def _is_missing(cells: pd.Series) -> pd.Series:
    """Marks missing values. NA or a dash is a value if it is about as common as the others."""
    counts = cells.value_counts()
    blank = is_blank(counts.index.to_series())
    others = counts[~blank]
    is_common = (counts > others.median() / 2) | (counts >= max(10, 0.05 * len(cells)))
    has_signs = others.index.str.fullmatch(r"[^\w\s]").any()
    never_values = ["", "#N/A", "<NA>", "nan", "NaN", *([] if has_signs else ["?"])]
    return cells.isin([*never_values, *counts.index[blank & ~is_common]])


def _merge_spellings(labels: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Maps each spelling to its class's usual one, and lists the ambiguous spellings.

    Spellings with one key are merged or kept apart by how often each occurs: a typo is rare,
    and a class is about as large as the others.
    """
    counts = Counter(labels)
    # Spellings that look alike, or are one number, are always one class.
    first: dict[str, str] = {}
    groups: dict[str, Counter[str]] = defaultdict(Counter)  # By key, the commonest spelling first.
    cases = Counter(map(_case, counts.elements()))
    for label in sorted(counts, key=lambda one: (-counts[one], -cases[_case(one)], len(one), one)):
        groups[label_key(label)][first.setdefault(_visible(label), label)] += counts[label]
    sizes = [sum(group.values()) for group in groups.values() if len(group) == 1]
    is_even_apart = len({count for group in groups.values() for count in group.values()}) == 1
    is_even_merged = len({sum(group.values()) for group in groups.values()}) == 1

    usual: dict[str, str] = {}
    ambiguous = []
    for key, group in groups.items():
        commonest, most = next(iter(group.items()))
        is_short = len(key) <= MAX_SHORT
        # A letter may well be a rare class, so it must be rarer to count as a typo.
        frequent = [one for one, count in group.items() if count > most / (8 if is_short else 4)]
        if len(frequent) > 1 and not (sizes and is_even_apart):
            is_class_sized = not sizes or sum(group.values()) <= 1.5 * max(sizes)
            if (len(sizes) > 1 and is_even_merged) if is_short else is_class_sized:
                frequent = []
            elif not is_short:
                ambiguous += frequent
        usual |= {one: one if one in frequent else commonest for one in group}
    return {label: usual[first[_visible(label)]] for label in counts}, ambiguous


def _case(label: str) -> tuple[bool, bool]:
    return label.islower(), label.isupper()


def _visible(label: str) -> str:
    """Normalises spaces and Unicode forms, and removes the .0 that spreadsheets add to 3."""
    plain = unicodedata.normalize("NFC", " ".join(label.split())).replace("\ufe0f", "")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain)
