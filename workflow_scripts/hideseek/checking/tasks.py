"""Reads each problem's expected ids and labels, as the workflow does, and scores answers."""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import pandas as pd

from hideseek.config import Settings
from hideseek.creatures import index as creatures_index
from hideseek.creatures import score as creatures_score
from hideseek.datasets.dataset import Dataset
from hideseek.datasets.form import find_sample, read_form
from hideseek.datasets.scoring import read_truth
from hideseek.errors import UserError
from hideseek.io.downloads import folder_name, kaggle_handle
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.pixels import decode, measure
from hideseek.io.sources import Source
from hideseek.search.cast import AGENTS, read_cast
from hideseek.spyc import score as spyc_score
from hideseek.spyc.index import FIELDS, recognise_pictures
from hideseek.spyc.missions import ID, LABEL, read_missions

HEADER_BYTES = 2**16  # A picture's size is nearly always within these.


class Spyc:
    """Spy-C's expected ids, labels and picture sizes. Answers are agent, x and y, by key."""

    fields: tuple[str, ...] = FIELDS

    def __init__(self, settings: Settings) -> None:
        data = settings.spyc_data or f"{settings.downloads}/spyc"
        given = settings.model_dump() | {"spyc_data": data}
        missions, dataset = read_missions(given), Dataset("spyc", given)
        ids, tables = [missions.test[ID].tolist()], missions.layout["files"]
        self.source, self.truth = dataset.source, settings.spyc_truth
        self.form = read_form(dataset, find_sample(dataset, ids, tables), ids, FIELDS)
        self.labels = sorted(set(missions.train[LABEL]))
        self._cast = read_cast(settings.spyc_cast or AGENTS)
        files = self.source.names(PICTURE_SUFFIXES)
        found = recognise_pictures(files, missions.test, tables[1], self._cast, given).pictures
        self._pictures = {key: file for key, file in found.items() if file}
        self._size = cache(self._read_size)
        lacking = len(found) - len(self._pictures)
        self.caveat = lacking and (
            f"The data has no picture for {lacking} of the {len(found)} missions, so their points "
            "were only checked for being numbers from 0 up."
        )

    def is_inside(self, key: str, x: float, y: float) -> bool:
        if min(x, y) < 0 or key not in self._pictures:
            return min(x, y) >= 0
        file = self._pictures[key]
        width, height = self._size(file)
        if not (x <= width and y <= height) and x <= height and y <= width:
            # The EXIF orientation may swap the sides.
            height, width = decode(self.source.read(file), file).shape[:2]
        return x <= width and y <= height

    def score(self, answers: pd.DataFrame, truth: str) -> pd.DataFrame:
        """Returns the score table, or only the names' accuracy if the truth has no points."""
        try:
            read_truth(truth, FIELDS, [self.form["keys"]])
        except UserError:
            names = spyc_score.score_identity(answers["agent"], self.labels, truth, self._cast)
            return names.assign(measure="accuracy")
        # Only the workflow breaks the score down by character and size.
        scores = spyc_score.score_answers(answers.assign(character="", side=1), truth, self._cast)
        return scores[~scores["measure"].str.startswith("d, ")]

    def _read_size(self, file: str) -> tuple[int, int]:
        """Returns the width and height, from the file's first bytes where possible."""
        with suppress(OSError, UserError), (self.source.location / file).open("rb") as stream:
            return measure(stream.read(HEADER_BYTES), file)
        return measure(self.source.read(file), str(self.source.location / file))


class Creatures:
    """The expected ids and labels of Creatures. Answers are labels, by image key."""

    fields: tuple[str, ...] = ("label",)
    caveat = ""

    def __init__(self, settings: Settings) -> None:
        data = settings.creatures_data
        if handle := kaggle_handle(data):
            data = f"{settings.downloads}/creatures/{folder_name(handle)}"
        with tempfile.TemporaryDirectory() as folder:
            given = settings.model_dump() | {"creatures_data": data}
            self._index = creatures_index.build_index(given, cache=Path(folder))
        self.source, self.truth = Source(data, "creatures_data"), settings.creatures_truth
        self.form, self.labels = self._index["form"], self._index["classes"]

    def score(self, answers: pd.DataFrame, truth: str) -> pd.DataFrame:
        given = pd.Index(self.labels).get_indexer(pd.Index(answers["label"]))
        true = creatures_score.true_classes(truth, self._index)
        return creatures_score.score_answers(given, true, self.labels)


Task = Spyc | Creatures
