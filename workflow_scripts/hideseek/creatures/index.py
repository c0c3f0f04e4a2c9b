"""The images, their labels and the submission's form, checked before any slow work."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypedDict

from hideseek.creatures.form import Form, read_form
from hideseek.creatures.images import read_all
from hideseek.creatures.layout import (
    find_tables,
    id_column,
    image_column,
    images_of,
    label_column,
    match_images,
)
from hideseek.datasets.roles import findings
from hideseek.errors import UserError, listing
from hideseek.io.names import PICTURE_SUFFIXES, fold, key_order, unique_id_keys, usual_spellings
from hideseek.io.pictures import content_digests
from hideseek.io.sources import Source
from hideseek.io.tables import Table, refuse_formulas

log = logging.getLogger(__name__)

MAX_TRAINING_IMAGES = 1000


class Images(TypedDict):
    files: list[str]
    digests: list[str]


class Index(TypedDict):
    data: str
    classes: list[str]
    train: Images  # In the order of their content, so that ids cannot affect the model.
    labels: list[int]  # Each training image's place in `classes`.
    test: Images  # In the order of the form's rows.
    form: Form


def build_index(given: Mapping[str, Any], cache: Path) -> Index:
    source = Source(given["creatures_data"], "creatures_data")
    train, test = find_tables(source, given)
    train_ids, labels = _training_rows(train, given)
    classes = sorted(set(labels), key=lambda label: key_order(label_key(label)))
    candidates = images_of(source, "train", given["creatures_train_images"])
    train_files = match_images(train_ids, candidates, "train", source)

    candidates = images_of(source, "test", given["creatures_test_images"])
    candidates = sorted(set(candidates) - set(train_files))
    if not candidates:
        raise UserError(
            f"{source.location} has no PNG, JPEG or WebP test images. Put them in a folder named "
            "test, or name their folder with --config creatures_test_images=…" + source.left_out()
        )
    form = read_form(source, train, test, _ids_like(train_ids, candidates), given)
    test_files = match_images(form["images"], candidates, "test", source)

    digests = _digests(source, [*train_files, *test_files], cache)
    examples = sorted(
        (digests[file], classes.index(label), file)
        for file, label in zip(train_files, labels, strict=True)
    )
    found = {
        "training images": f"{len(labels)} in {_folders(train_files)}, labelled by {train.file}",
        "classes": listing(classes),
        "test images": f"{len(test_files)} in {_folders(test_files)}",
        "NO id or answer for": listing(sorted(set(candidates) - set(test_files))),
        "sample submission": form["file"] or "none",
    }
    log.info(findings(found))
    index = Index(
        data=str(source.location),
        classes=classes,
        train=_images([file for _, _, file in examples], digests),
        labels=[label for _, label, _ in examples],
        test=_images(test_files, digests),
        form=form,
    )
    read_all(index["data"], **index["train"])
    return index


def label_key(label: str) -> str:
    """Spreadsheets turn the label 3 into 3.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold(label))


def _training_rows(train: Table, given: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    column = id_column(train, given["creatures_id_column"])
    images = image_column(train, column, given["creatures_id_column"])
    ids = train.cells[images].tolist()
    label = label_column(train, [column, images], given["creatures_label_column"])
    labels = train.cells[label].tolist()
    if len(ids) > MAX_TRAINING_IMAGES:
        raise UserError(
            f"{train.file} lists {len(ids)} training images, over the limit of "
            f"{MAX_TRAINING_IMAGES}. Keep a few of each drawing."
        )
    unique_id_keys(ids, train.file)
    unique_id_keys(train.cells[column].tolist(), train.file)
    unlabelled = [text for text, label in zip(ids, labels, strict=True) if not label]
    if unlabelled:
        raise UserError(f"{train.file} has no label for {listing(unlabelled)}. Fill them in.")
    refuse_formulas(labels, train.file)
    spellings: dict[str, str] = {}
    for label in sorted(usual_spellings(labels), key=key_order):
        spellings.setdefault(label_key(label), label)
    if len(spellings) < 2:
        raise UserError(f"{train.file} has only the label {labels[0]}. Add other classes' images.")
    return ids, [spellings[label_key(label)] for label in labels]


def _ids_like(train_ids: Sequence[str], files: Sequence[str]) -> list[str]:
    """For images that no table lists: their names, with an ending if training ids have one."""
    with_endings = train_ids[0].lower().endswith(PICTURE_SUFFIXES)
    return [path.name if with_endings else path.stem for path in map(PurePosixPath, files)]


def _digests(source: Source, files: Sequence[str], cache: Path) -> dict[str, str]:
    digests = content_digests(source, files, cache)
    unreadable = [file for file, digest in digests.items() if digest is None]
    if unreadable:
        raise UserError(f"{source.location}: cannot read {listing(unreadable)}. Copy them again.")
    return {file: digest for file, digest in digests.items() if digest}


def _images(files: list[str], digests: Mapping[str, str]) -> Images:
    return Images(files=files, digests=[digests[file] for file in files])


def _folders(files: Sequence[str]) -> str:
    return listing(sorted({f"{file.rpartition('/')[0]}/" for file in files}))
