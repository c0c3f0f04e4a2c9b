"""The images, their labels and the submission's form, checked before any slow work."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypedDict

from hideseek.creatures.images import read_all
from hideseek.creatures.layout import find_tables, id_column, images_of, label_column, match_images
from hideseek.errors import UserError, listing
from hideseek.names import fold, id_keys, key_order, unique_id_keys, usual_spellings
from hideseek.roles import SAMPLE_WORDS, is_named
from hideseek.sample import find_sample, sample_id_column, sample_keys
from hideseek.sources import Source
from hideseek.tables import Table, refuse_formulas
from hideseek.vision.pictures import content_digests

log = logging.getLogger(__name__)

MOST_TRAINING_IMAGES = 1000


class Images(TypedDict):
    files: list[str]
    digests: list[str]


class Form(TypedDict):
    header: list[str]
    rows: list[list[str]]
    id_place: int
    label_place: int


class Index(TypedDict):
    data: str
    classes: list[str]
    train: Images  # In the order of their content, so that ids cannot affect the model.
    labels: list[int]  # Each training image's place in `classes`.
    test: Images  # In the order of the form's rows, as are the keys.
    keys: list[str]
    form: Form


def build_index(given: Mapping[str, Any], cache: Path) -> Index:
    source = Source(given["creatures_data"], "creatures_data")
    train, test = find_tables(source, given)
    train_ids, labels = _training_rows(train, given)
    classes = sorted(set(labels), key=lambda label: key_order(label_key(label)))
    train_files = match_images(
        train_ids, images_of(source, "train", given["creatures_train_images"]), "train"
    )

    candidates = images_of(source, "test", given["creatures_test_images"])
    candidates = sorted(set(candidates) - set(train_files))
    if not candidates:
        raise UserError(
            f"{source.location} has no PNG, JPEG or WebP test images. Put them in a folder named "
            "test, or name their folder with --config creatures_test_images=…"
        )
    if test is None:
        names = [PurePosixPath(file).name for file in candidates]
        order = sorted(zip(map(key_order, id_keys(names)), names, strict=True))
        test_ids, listed_in = [name for _, name in order], str(source.location)
    else:
        test_ids = test.cells[id_column(test, given["creatures_id_column"])].tolist()
        listed_in = test.file
    refuse_formulas(test_ids, listed_in)
    keys = unique_id_keys(test_ids, listed_in)
    files = dict(zip(keys, match_images(test_ids, candidates, "test"), strict=True))

    taken = [table.file for table in (train, test) if table]
    taken = [file for file in taken if not is_named(file, SAMPLE_WORDS)]
    sample = find_sample(source, keys, taken, given["creatures_sample"], "creatures_sample")
    form = Form(header=["id", "label"], rows=[[i, ""] for i in test_ids], id_place=0, label_place=1)
    if sample:
        form, keys = _sample_form(sample, keys, given["creatures_label_column"])

    digests = _digests(source, [*train_files, *files.values()], cache)
    examples = sorted(
        (digests[file], classes.index(label), file)
        for file, label in zip(train_files, labels, strict=True)
    )
    log.info(
        "  training images    %d in %s, labelled by %s\n  classes            %s\n"
        "  test images        %d in %s\n  sample submission  %s",
        *(len(labels), _folders(train_files), train.file, listing(classes)),
        *(len(keys), _folders(list(files.values())), sample.file if sample else "none"),
    )
    index = Index(
        data=str(source.location),
        classes=classes,
        train=_images([file for _, _, file in examples], digests),
        labels=[label for _, label, _ in examples],
        test=_images([files[key] for key in keys], digests),
        keys=keys,
        form=form,
    )
    read_all(index["data"], **index["train"])
    return index


def label_key(label: str) -> str:
    """Spreadsheets turn the label 3 into 3.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold(label))


def _training_rows(train: Table, given: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    column = id_column(train, given["creatures_id_column"])
    ids = train.cells[column].tolist()
    labels = train.cells[label_column(train, column, given["creatures_label_column"])].tolist()
    if len(ids) > MOST_TRAINING_IMAGES:
        raise UserError(
            f"{train.file} lists {len(ids)} training images, over the limit of "
            f"{MOST_TRAINING_IMAGES}. Keep a few of each drawing."
        )
    unique_id_keys(ids, train.file)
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


def _sample_form(sample: Table, keys: list[str], label: str | None) -> tuple[Form, list[str]]:
    ids = sample_id_column(sample, keys)
    columns = list(sample.header)
    answers = label_column(sample, ids, label if len(columns) > 2 else None)
    form = Form(
        header=list(sample.header.values()),
        rows=sample.cells.to_numpy().tolist(),
        id_place=columns.index(ids),
        label_place=columns.index(answers),
    )
    return form, sample_keys(sample, ids, keys)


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
