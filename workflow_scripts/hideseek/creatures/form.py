"""The blank form of a submission: which test images to answer, in what order and columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from hideseek.creatures.layout import id_column, image_column, label_column, likeness
from hideseek.datasets.sample import find_sample, sample_id_column, sample_keys
from hideseek.io.names import id_keys, key_order, unique_id_keys
from hideseek.io.sources import Source
from hideseek.io.tables import Table, refuse_formulas


class Form(TypedDict):
    file: str | None  # The sample submission, if there is one.
    header: list[str]
    rows: list[list[str]]
    ids: list[str]
    images: list[str]  # What each row's image is called: its id, unless a table names its file.
    table_ids: list[str]  # Each row's id in the test table, which a sample may not use.
    label_place: int


def read_form(
    source: Source,
    train: Table,
    test: Table | None,
    image_ids: Sequence[str],
    given: Mapping[str, Any],
) -> Form:
    """The ids are the sample submission's, or else the test table's, or else the images' own."""
    named = given["creatures_id_column"]
    if test is None:
        order = sorted(zip(map(key_order, id_keys(image_ids)), image_ids, strict=True))
        ids = images = [name for _, name in order]
        listed_in = str(source.location)
    else:
        column, listed_in = id_column(test, named), test.file
        ids = test.cells[column].tolist()
        images = test.cells[image_column(test, column, named)].tolist()
        unique_id_keys(ids, listed_in)
        unique_id_keys(images, listed_in)

    table_id = dict(zip(images, ids, strict=True))
    taken = [table.file for table in (train, test) if table]
    sample = find_sample(source, id_keys(ids), taken, given["creatures_sample"], "creatures_sample")
    if sample is not None:
        listed_in = sample.file
        column, images = _sample_images(sample, ids, images, is_listed=test is not None)
        ids = sample.cells[column].tolist()
    # A table of one column lists the ids, and has no place for the answers.
    if sample is None or len(sample.header) == 1:
        unique_id_keys(ids, listed_in)
        refuse_formulas(ids, listed_in)
        file, header, rows, place = None, ["id", "label"], [[text, ""] for text in ids], 1
    else:
        file, header = sample.file, list(sample.header.values())
        rows = sample.cells.to_numpy().tolist()
        label = given["creatures_label_column"]
        place = list(sample.header).index(label_column(sample, [column], label))
    return Form(
        file=file,
        header=header,
        rows=rows,
        ids=ids,
        images=images,
        table_ids=[table_id.get(image, image) for image in images],
        label_place=place,
    )


def _sample_images(
    sample: Table, ids: list[str], images: list[str], is_listed: bool
) -> tuple[str, list[str]]:
    """The sample's id column, and each row's image. It may list the test's ids or its files."""
    listed = max(
        (ids, images),
        key=lambda one: max(likeness(one, cells) for _, cells in sample.cells.items()),
    )
    keys = id_keys(listed)
    column = sample_id_column(sample, keys)
    if ids != images:
        by_key = dict(zip(keys, images, strict=True))
        return column, [by_key[key] for key in sample_keys(sample, column, keys)]
    column = image_column(sample, column, None)
    own = sample.cells[column].tolist()
    sample_keys(sample, column, keys if is_listed else id_keys(own))
    return column, own
