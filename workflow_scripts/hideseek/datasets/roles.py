"""The words in the names of files and columns that suggest their roles."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

from hideseek.io.names import words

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


def is_named(name: str, hints: set[str]) -> bool:
    """Returns True if a column's name, or a file's without its folders, has one of the words."""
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
