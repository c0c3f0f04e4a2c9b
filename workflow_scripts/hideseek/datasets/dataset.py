"""Assigns roles to a data set's files and columns, from settings or from words in their names."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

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
LABEL_WORDS = ANSWER_WORDS | {"etiquette", "class", "classe", "category"}
LABEL_WORDS |= {"agent", "animal", "shape", "creature"}
ID_WORDS = {"id", "identifiant", "identifier"}
FILE_WORDS = {"file", "filename", "fichier", "image", "img", "picture", "scene", "path", "filepath"}

Preference = Callable[[str], object]


class Dataset:
    """The user's files. A setting such as spyc_train overrides the guess for the role 'train'."""

    def __init__(self, problem: str, settings: Mapping[str, Any]) -> None:
        self._problem, self._settings = problem, settings
        self.source = Source(self.given("data"), self.setting("data"))
        self.read = cache(self._read)

    def setting(self, role: str) -> str:
        return f"{self._problem}_{role}"

    def given(self, role: str) -> Any:
        return self._settings.get(self.setting(role))

    def given_table(self, role: str) -> Table | None:
        """Reads the table that a setting names. Wrapping folders may be left out of the name."""
        if (name := self.given(role)) is None:
            return None
        files = self.source.names(TABLE_SUFFIXES)
        matches = [f for f in files if fold(f"/{f}").endswith(fold(f"/{PurePosixPath(name)}"))]
        if not matches:
            raise UserError(
                f"{self.setting(role)}: '{name}' is none of the data's tables: {listing(files)}."
            )
        return self.read(self.choose(role, f"meant by '{name}'", matches, name.__eq__))

    def given_column(self, role: str, table: Table, obvious_width: int = 0) -> str | None:
        """Returns the column that a setting names, or None if the setting is unset.

        A missing column is an error, unless the table has at most `obvious_width` columns. The
        setting is then taken to be meant for another table.
        """
        name = self.given(role)
        if name is None or (len(table.header) <= obvious_width and fold(name) not in table.header):
            return None
        return table.column_named(name, self.setting(role))

    def tables(
        self, is_needed: Callable[[str], bool], taken: Collection[str] = ()
    ) -> dict[str, Table]:
        """Reads all tables but the `taken` files. A broken one is an error only if `is_needed`."""
        tables = {}
        for file in self.source.names(TABLE_SUFFIXES):
            try:
                if file not in taken:
                    tables[file] = self.read(file)
            except UserError as error:
                if is_needed(file):
                    raise
                log.info("Skipped: %s", error)
        if not tables and not taken:
            raise UserError(
                f"{self.source.location} holds no readable CSV, TSV or parquet table. Point "
                f"{self.setting('data')} at the folder or zip with the tables."
                + self.source.left_out()
            )
        return tables

    def choose(
        self, role: str, what: str, candidates: Sequence[str], *preferences: Preference
    ) -> str:
        """Returns the one candidate that the preferences leave, or else asks for the setting."""
        candidates = prefer(candidates, *preferences)
        if len(candidates) == 1:
            return candidates[0]
        problem = f"it could be {listing(candidates)}" if candidates else "nothing fits"
        raise UserError(
            f"Cannot tell which is {what}: {problem}. Set it with --config {self.setting(role)}=…"
        )

    def _read(self, file: str) -> Table:
        return read_table(self.source.read(file, MAX_TABLE_BYTES), file, needs_header=False)


def is_named(name: str, hints: set[str]) -> bool:
    """Returns True if a column's name, or a file's base name, contains one of the words."""
    return not hints.isdisjoint(words(PurePosixPath(name).name))


def split_of(file: str) -> str | None:
    """Returns 'train' or 'test', from the file's name or else the nearest such folder."""
    for part in reversed(PurePosixPath(file).parts):
        found = set(words(part))
        if bool(found & TRAIN_WORDS) != bool(found & TEST_WORDS):
            return "train" if found & TRAIN_WORDS else "test"
    return None


def prefer(candidates: Sequence[str], *preferences: Preference) -> list[str]:
    """Narrows the candidates by each preference in turn, skipping any that none of them meets."""
    for fits in preferences:
        candidates = [candidate for candidate in candidates if fits(candidate)] or candidates
    return list(candidates)


def findings(by_role: Mapping[str, str]) -> str:
    """Formats what was inferred, for the user to check."""
    return "\n".join(f"  {role:<20} {finding}" for role, finding in by_role.items() if finding)
