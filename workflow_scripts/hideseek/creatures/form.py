"""The blank form of a submission: which test images to answer, in what order and columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from hideseek.creatures.layout import id_column, label_column
from hideseek.names import id_keys, key_order, unique_id_keys
from hideseek.sample import find_sample, sample_id_column, sample_keys
from hideseek.sources import Source
from hideseek.tables import Table, refuse_formulas


class Form(TypedDict):
    file: str | None  # The sample submission, if there is one.
    header: list[str]
    rows: list[list[str]]
    ids: list[str]
    label_place: int


def read_form(
    source: Source,
    train: Table,
    test: Table | None,
    image_ids: Sequence[str],
    given: Mapping[str, Any],
) -> Form:
    """The ids are the sample submission's, or else the test table's, or else the images' own."""
    if test is None:
        order = sorted(zip(map(key_order, id_keys(image_ids)), image_ids, strict=True))
        ids, listed_in = [name for _, name in order], str(source.location)
    else:
        ids = test.cells[id_column(test, given["creatures_id_column"])].tolist()
        listed_in = test.file
    keys = unique_id_keys(ids, listed_in) if test else id_keys(ids)

    taken = [table.file for table in (train, test) if table]
    sample = find_sample(source, keys, taken, given["creatures_sample"], "creatures_sample")
    if sample is not None:
        column = sample_id_column(sample, keys)
        ids, listed_in = sample.cells[column].tolist(), sample.file
        sample_keys(sample, column, keys if test else id_keys(ids))
    # A table of one column lists the ids, and has no place for the answers.
    if sample is None or len(sample.header) == 1:
        unique_id_keys(ids, listed_in)
        refuse_formulas(ids, listed_in)
        rows = [[text, ""] for text in ids]
        return Form(file=None, header=["id", "label"], rows=rows, ids=ids, label_place=1)

    named = given["creatures_label_column"] if len(sample.header) > 2 else None
    return Form(
        file=sample.file,
        header=list(sample.header.values()),
        rows=sample.cells.to_numpy().tolist(),
        ids=ids,
        label_place=list(sample.header).index(label_column(sample, column, named)),
    )
