"""Which of a data set's tables is which, as far as their names and the settings tell."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

from hideseek.errors import UserError, listing
from hideseek.io.names import TABLE_SUFFIXES, fold, words
from hideseek.io.sources import Source
from hideseek.io.tables import MAX_TABLE_BYTES, Table, read_table

log = logging.getLogger(__name__)

TRAIN_WORDS = {"train", "training", "xtrain", "ytrain", "entrainement", "apprentissage"}
TEST_WORDS = {"test", "tests", "testing", "xtest", "ytest", "eval", "evaluation"}
EXAMPLE_WORDS = {"sample", "example", "exemple", "template", "modele", "samplesubmission"}
SAMPLE_WORDS = EXAMPLE_WORDS | {"submission", "soumission"}
ANSWER_WORDS = {"y", "ytrain", "ytest", "label", "labels", "etiquettes", "target", "cible"}
ANSWER_WORDS |= {"truth", "solution", "solutions", "answers", "reponses"}


def is_named(file: str, hints: set[str]) -> bool:
    return not hints.isdisjoint(words(PurePosixPath(file).stem))


def split_of(file: str) -> str | None:
    """'train' or 'test', from the file's name or else from the nearest folder that tells."""
    for part in reversed(PurePosixPath(file).parts):
        found = set(words(part))
        if bool(found & TRAIN_WORDS) != bool(found & TEST_WORDS):
            return "train" if found & TRAIN_WORDS else "test"
    return None


def the_one(candidates: Sequence[str], what: str, setting: str) -> str:
    if len(candidates) == 1:
        return candidates[0]
    problem = f"it could be {listing(candidates)}" if candidates else "nothing fits"
    raise UserError(f"Cannot tell which is {what}: {problem}. Set it with --config {setting}=…")


def findings(by_role: Mapping[str, str]) -> str:
    """What was inferred, laid out for the user to check."""
    return "\n".join(f"  {role:<20} {finding}" for role, finding in by_role.items() if finding)


def prefer(candidates: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """Those that fit, or all if none does."""
    return [candidate for candidate in candidates if fits(candidate)] or list(candidates)


def configured_table(source: Source, name: str | None, setting: str) -> Table | None:
    """The table that a setting names. Wrapping folders may be left out of the name."""
    if name is None:
        return None
    files = source.names(TABLE_SUFFIXES)
    matches = [file for file in files if fold(f"/{file}").endswith(fold(f"/{PurePosixPath(name)}"))]
    if not matches:
        raise UserError(f"{setting}: '{name}' is none of the data's tables: {listing(files)}.")
    file = the_one(prefer(matches, name.__eq__), f"meant by '{name}'", setting)
    return read_table(source.read(file, MAX_TABLE_BYTES), file)


def readable_tables(source: Source, is_needed: Callable[[str], bool]) -> dict[str, Table]:
    """A stray broken file is passed over, unless its name says that it is needed."""
    tables = {}
    for file in source.names(TABLE_SUFFIXES):
        try:
            tables[file] = read_table(source.read(file, MAX_TABLE_BYTES), file)
        except UserError as error:
            if is_needed(file):
                raise
            log.info("Passed over: %s", error)
    return tables
