"""Finds and checks the tables, images, labels and submission form before any slow work."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypedDict

from hideseek.creatures.images import read_all
from hideseek.datasets.columns import find_id_column, find_picture_column, label_candidates
from hideseek.datasets.dataset import (
    ANSWER_WORDS,
    FILE_WORDS,
    SAMPLE_WORDS,
    Dataset,
    findings,
    is_named,
    prefer,
    split_of,
)
from hideseek.datasets.form import MAX_EXAMPLE_ROWS, Form, find_sample, read_form
from hideseek.datasets.ids import find_items, folders_of, in_folder, keys_of, match_pictures
from hideseek.datasets.values import label_key, read_labels
from hideseek.errors import UserError, listing
from hideseek.io.names import ANY_SUFFIX, PICTURE_SUFFIXES, id_keys, key_order, unique_id_keys
from hideseek.io.pictures import content_digests
from hideseek.io.tables import Table

log = logging.getLogger(__name__)

MAX_TRAINING_IMAGES = 1000


class Images(TypedDict):
    files: list[str]
    digests: list[str]


class ImageIndex(TypedDict):
    data: str
    classes: list[str]
    train: Images  # In the order of their content, so that ids cannot affect the model.
    labels: list[int]  # Each training image's place in `classes`.
    test: Images  # In the order of the form's rows.
    form: Form
    namings: list[list[str]]  # The test ids, then the images' names, both in the same order.


def build_index(given: Mapping[str, Any], cache: Path) -> ImageIndex:
    """Matches the ids with images, and logs what was inferred. `given` has the settings."""
    dataset = Dataset("creatures", given)
    source, (train, test) = dataset.source, _find_tables(dataset)
    train_names, labels = _training_rows(dataset, train)
    classes = sorted(set(labels), key=lambda label: (key_order(label_key(label)), label))
    train_candidates = _images_of(dataset, "train")
    train_files = _match_images(dataset, "train", train_names, train_candidates)

    candidates = sorted(set(_images_of(dataset, "test")) - set(train_files))
    if not candidates:
        raise UserError(
            f"{source.location} has no test images. Put them in a folder named test, or name "
            f"their folder with --config creatures_test_images=…{source.left_out(train_files)}"
        )
    form, namings = _test_form(dataset, train, test, _ids_like(train_names, candidates))
    test_files = _match_images(dataset, "test", namings[1], candidates)

    files = [*train_files, *test_files]
    digests = {file: one for file, one in content_digests(source, files, cache).items() if one}
    if unreadable := [file for file in files if file not in digests]:
        raise UserError(f"{source.location}: cannot read {listing(unreadable)}. Copy them again.")
    examples = sorted(
        (digests[file], classes.index(label), file)
        for file, label in zip(train_files, labels, strict=True)
    )
    found = {
        "training images": f"{len(labels)} in {folders_of(train_files)}, labelled by {train.file}",
        "classes": listing(classes),
        "test images": f"{len(test_files)} in {folders_of(test_files)}",
        "NO label for": listing(sorted(set(train_candidates) - {*train_files, *candidates})),
        "NO id or answer for": listing(sorted(set(candidates) - set(test_files))),
        "sample submission": form["file"] or "none",
    }
    log.info(findings(found) + source.left_out(files))
    index = ImageIndex(
        data=str(source.location),
        classes=classes,
        train=Images(files=[file for *_, file in examples], digests=[one for one, *_ in examples]),
        labels=[label for _, label, _ in examples],
        test=Images(files=test_files, digests=[digests[file] for file in test_files]),
        form=form,
        namings=namings,
    )
    read_all(index["data"], **index["train"])
    return index


def _training_rows(dataset: Dataset, train: Table) -> tuple[list[str], list[str]]:
    """Returns the images' names and their labels."""
    if len(train.cells) > MAX_TRAINING_IMAGES:
        raise UserError(
            f"{train.file} lists {len(train.cells)} training images, over the limit of "
            f"{MAX_TRAINING_IMAGES}. Keep a few of each drawing."
        )
    naming = _naming_columns(dataset, train)
    column = dataset.given_column("label_column", train, obvious_width=2) or dataset.choose(
        "label_column",
        f"the label column of {train.file}",
        label_candidates(train, naming, usual="label"),
    )
    names = train.cells[naming[1]].tolist()
    return names, read_labels(train.cells[column].set_axis(names), train.file)


def _naming_columns(dataset: Dataset, table: Table, ids: str | None = None) -> list[str]:
    """Finds the column of ids and that of the images' names, which are usually the same."""
    ids = ids or find_id_column(
        dataset, [table], "id".__eq__, lambda column: is_named(column, FILE_WORDS)
    )
    is_given = dataset.given("id_column") is not None
    columns = [ids, ids if is_given else find_picture_column(dataset, table, ids, "id_column")]
    for column in columns:
        keys_of(table, column)
    return columns


def _test_form(
    dataset: Dataset, train: Table, test: Table | None, image_ids: list[str]
) -> tuple[Form, list[list[str]]]:
    """Returns the form and the namings, from the test table, the sample or else all images."""
    namings = [image_ids, image_ids]
    if test is not None:
        namings = [test.cells[column].tolist() for column in _naming_columns(dataset, test)]
    sample = find_sample(dataset, namings, [table.file for table in (train, test) if table])
    if test is None and sample is not None:
        ids, _, items = find_items(sample, namings)
        if not _is_excerpt(items, len(image_ids)):
            namings = [sample.cells[c].tolist() for c in _naming_columns(dataset, sample, ids)]
    keys = unique_id_keys(namings[0], str(dataset.source.location))
    form = read_form(dataset, sample, namings, ["label"])
    item_of = {key: item for item, key in enumerate(keys)}
    return form, [[names[item_of[key]] for key in form["keys"]] for names in namings]


def _is_excerpt(items: Sequence[int | None], images: int) -> bool:
    """Returns True if the sample has only a few example rows, and is not the list to answer."""
    is_start = list(items) == list(range(len(items))) and len(items) < images / 2
    return is_start or len(items) <= min(MAX_EXAMPLE_ROWS, images / 4)


def _ids_like(train_ids: Sequence[str], files: Sequence[str]) -> list[str]:
    """Names the images in their numbers' order, with a suffix if the training ids have one."""
    has_suffix = train_ids[0].lower().endswith(PICTURE_SUFFIXES)
    ids = [path.name if has_suffix else path.stem for path in map(PurePosixPath, files)]
    return [name for _, name in sorted(zip(map(key_order, id_keys(ids)), ids, strict=True))]


def _find_tables(dataset: Dataset) -> tuple[Table, Table | None]:
    """Finds the training labels, and the list of test images if there is one."""
    train, test = dataset.given_table("train"), dataset.given_table("test")
    wanted = {split for split, table in (("train", train), ("test", test)) if table is None}
    tables = dataset.tables(lambda file: split_of(PurePosixPath(file).name) in wanted)
    named = {f: split_of(PurePosixPath(f).name) for f in tables if not is_named(f, SAMPLE_WORDS)}
    if train is None:
        candidates = prefer(
            [file for file in named if named[file] != "test"],
            lambda file: named[file] == "train",
            lambda file: split_of(file) == "train",
            lambda file: len(tables[file].header) > 1,
        )
        train = tables[dataset.choose("train", "the table of training labels", candidates)]
    candidates = [f for f in named if named[f] == "test" and not is_named(f, ANSWER_WORDS)]
    if test is None and candidates:
        test = tables[dataset.choose("test", "the table of test ids", candidates)]
    return train, test


def _images_of(dataset: Dataset, split: str) -> list[str]:
    """Lists the files that may be the split's images."""
    # Where ids have no suffix, the files named after them may have none either.
    names = dataset.source.names(ANY_SUFFIX)
    bare = [file for file in names if not PurePosixPath(file).suffix]
    pictures = [file for file in names if file.lower().endswith(PICTURE_SUFFIXES)]
    files = max(pictures, [file for file in bare if split_of(file)], key=len) or bare
    if folder := dataset.given(f"{split}_images"):
        return in_folder(files, folder, dataset.setting(f"{split}_images"))
    # Folders count before file names, which may say 'train' in both.
    inside = [file for file in files if split_of(str(PurePosixPath(file).parent)) == split]
    if 0 < len(inside) < len(files):
        return inside
    # Only a file's own folder counts now: one further out may wrap both splits.
    return [file for file in files if split_of("/".join(file.split("/")[-2:])) in (split, None)]


def _match_images(
    dataset: Dataset, split: str, ids: Sequence[str], files: Sequence[str]
) -> list[str]:
    """Returns a different file for each id."""
    setting = dataset.setting(f"{split}_images")
    matches = dict(zip(ids, match_pictures(ids, files, setting), strict=True))
    if missing := [text for text, file in matches.items() if file is None]:
        raise UserError(
            f"These {split} ids have no image: {listing(missing)}. Add the images, or name the "
            f"right folder with --config {setting}=…{dataset.source.left_out(files)}"
        )
    uses = Counter(matches.values())
    if sharing := [text for text, file in matches.items() if uses[file] > 1]:
        raise UserError(
            f"These {split} ids would share an image: {listing(sharing)}. Add the missing ones."
        )
    return [file for file in matches.values() if file]
