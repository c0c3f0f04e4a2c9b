"""The sample submission, which sets a submission's header, ids and order."""

from collections.abc import Collection, Sequence

from hideseek.datasets.roles import (
    ANSWER_WORDS,
    EXAMPLE_WORDS,
    SAMPLE_WORDS,
    configured_table,
    is_named,
    prefer,
    readable_tables,
    the_one,
)
from hideseek.errors import UserError, listing
from hideseek.io.names import id_keys, unique_id_keys, words
from hideseek.io.sources import Source
from hideseek.io.tables import Table, refuse_formulas


def find_sample(
    source: Source, test_keys: Sequence[str], taken: Collection[str], name: str | None, setting: str
) -> Table | None:
    """The table named like a sample, or else the one that lists just the test ids."""
    sample = configured_table(source, name, setting)
    if sample is None:
        tables = readable_tables(source, lambda file: is_named(file, SAMPLE_WORDS))
        spare = [file for file in tables if file not in taken]
        candidates = [file for file in spare if is_named(file, SAMPLE_WORDS)] or [
            file
            for file in spare
            if not is_named(file, ANSWER_WORDS)
            and len(tables[file].header) <= 4
            and any(set(id_keys(ids)) == set(test_keys) for _, ids in tables[file].cells.items())
        ]
        if not candidates:
            return None
        candidates = prefer(candidates, lambda file: is_named(file, EXAMPLE_WORDS))
        sample = tables[the_one(candidates, "the sample submission", setting)]
    refuse_formulas([*sample.header.values(), *sample.cells.stack()], sample.file)
    return sample


def sample_id_column(sample: Table, test_keys: Sequence[str]) -> str:
    wanted = set(test_keys)

    def fit(name: str) -> tuple[int, bool]:
        return len(wanted & set(id_keys(sample.cells[name]))), "id" in words(name)

    return max(sample.header, key=fit)


def sample_keys(sample: Table, id_column: str, test_keys: Sequence[str]) -> list[str]:
    """The sample's ids in its order, once it is clear that they are the test set's."""
    keys = unique_id_keys(sample.cells[id_column].tolist(), sample.file)
    differing = sorted(set(keys) ^ set(test_keys))
    if differing:
        raise UserError(
            f"{sample.file} and the test set do not list the same ids. Only one of them has: "
            f"{listing(differing)}. Use files from the same data set, or remove the sample."
        )
    return keys
