"""The cast: the characters to look for, read from a file, a dict or sentences."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from hideseek.errors import UserError, describe_invalid
from hideseek.io.names import words
from hideseek.io.text import decode_text

AGENTS = Path(__file__).with_name("agents.yaml")
YAML = (".yaml", ".yml")
ARTICLES = {"a", "an", "the"}
PATH_END = re.compile(r"(\.[A-Za-z]\w{0,6}|/)$")
PATH_SIGNS = re.compile(r"[/\\_*~]|^[^\sA-Z]*\d[^\sA-Z]*$")  # Or one word with digits: pics2.


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def _letters(name: str) -> str:
    return "".join(words(name)) or name


Texts = Annotated[list[str], BeforeValidator(_as_list)]


class Character(BaseModel):
    """What a character is, the garments that it wears, and its other names."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_min_length=1)

    kind: str
    wears: Texts = []
    aliases: Texts = []

    @property
    def dressed(self) -> str:
        return f"{self.kind} wearing {' and '.join(self.wears)}" if self.wears else self.kind


class Cast(BaseModel):
    """The characters to look for, by name."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    characters: dict[str, Character] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        for name in self.characters:
            for spelling in self._spellings(name):
                if self.character_called(spelling) != name:
                    raise ValueError(f"'{spelling}' names two characters")
        return self

    def character_called(self, label: str) -> str | None:
        """Returns the character with this name or alias, ignoring case, accents and separators."""
        for name in self.characters:
            if _letters(label) in map(_letters, self._spellings(name)):
                return name
        return None

    def characters_in(self, text: str) -> list[str]:
        """Returns the characters named in a file's or folder's name, in the singular or plural.

        A name inside a longer one does not count: 'baby groot 2' does not name Groot.
        """
        parts = words(text)
        # Numeric aliases are for labels in tables, and would match any numbered file.
        names = {
            _letters(spelling) + plural: name
            for plural in ("es", "s", "")
            for name in self.characters
            for spelling in self._spellings(name)
            if not spelling.isdigit()
        }
        spans = {
            (start, end): names[run]
            for start, end in combinations(range(len(parts) + 1), 2)
            if (run := "".join(parts[start:end])) in names
        }
        longest = [
            name
            for (start, end), name in spans.items()
            if sum(first <= start and end <= last for first, last in spans) == 1
        ]
        return list(dict.fromkeys(longest))

    def _spellings(self, name: str) -> list[str]:
        return [name, *self.characters[name].aliases]


class _Loader(yaml.SafeLoader):
    """Keeps names such as No and 007 as text, and refuses a repeated key, unlike plain YAML."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                problem = f"'{key.value}' is there twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_cast(path: Path | str) -> Cast:
    if not Path(path).is_file():
        raise UserError(f"The cast {Path(path).absolute()} is not a file. Check the path.")
    # Text copied from a web page has no-break spaces.
    text = re.sub("[\u00a0\u202f]", " ", decode_text(Path(path).read_bytes(), str(path)))
    if not text.strip():
        raise UserError(f"{path} is empty or is not text. {AGENTS} is an example of a cast file.")
    try:
        return Cast.model_validate(yaml.load(text, _Loader))
    except yaml.YAMLError as error:
        details = str(error).replace('in "<unicode string>", ', "")
        raise UserError(f"{path} is not valid YAML. Correct it:\n{details}") from error
    except ValidationError as error:
        raise UserError(f"{path} is not a valid cast file:\n{describe_invalid(error)}") from error


def as_cast(what: object) -> Cast:
    """Takes a sentence, a list of sentences, a cast file's path, or its content as a dict."""
    if isinstance(what, Cast):
        return what
    if isinstance(what, os.PathLike) or (isinstance(what, str) and what.lower().endswith(YAML)):
        return read_cast(Path(what).expanduser())
    if not isinstance(what, Mapping):
        sentences = what if isinstance(what, Iterable) and not isinstance(what, str) else [what]
        what = {sentence: sentence for sentence in sentences}
    # 'characters' may also be a sentence.
    characters: Any = what["characters"] if isinstance(what.get("characters"), Mapping) else what
    try:
        return Cast(
            characters={
                name: Character(kind=one.strip()) if isinstance(one, str) else one
                for name, one in characters.items()
            }
        )
    except ValidationError as error:
        problem = describe_invalid(error)
        raise UserError(f"Say what to find, such as 'a red car':\n{problem}") from error


def cast_from_setting(value: str | None) -> Cast:
    """The setting `cast` is a cast file or one sentence. Unset, it means the five agents."""
    if value and os.path.isdir(value):  # noqa: PTH112
        raise UserError(
            f"The cast '{value}' is not a file but a folder. Name a cast file, or, if it is the "
            f"thing to find, start it with 'a' or 'the': \"cast=a {value}\""
        )
    if value is None or os.path.exists(value):  # noqa: PTH110
        return read_cast(value or AGENTS)
    files = [one for one in Path().iterdir() if one.suffix in ("", *YAML) and one.is_file()]
    refuse_mistyped_path(value, {file.stem: file.name for file in files})
    return as_cast([value])


def refuse_mistyped_path(sentence: str, neighbours: Mapping[str, str]) -> None:
    """Refuses a sentence that looks like a path, or is close to the name of a nearby file.

    `neighbours` maps each such name to the path to suggest.
    """
    close = difflib.get_close_matches(sentence, neighbours, n=1, cutoff=0.75)
    has_article = sentence.lower().partition(" ")[0] in ARTICLES
    if PATH_END.search(sentence) or (not has_article and (close or PATH_SIGNS.search(sentence))):
        hint = f"Did you mean '{neighbours[close[0]]}'?" if close else "Check the path."
        raise UserError(
            f"'{sentence}' is not a file or a folder. {hint} "
            "If it is the thing to find, start it with 'a' or 'the' and end it with a full stop."
        )
