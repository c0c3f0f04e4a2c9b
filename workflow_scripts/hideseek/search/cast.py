"""The characters to look for."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from hideseek.errors import UserError, describe_invalid
from hideseek.io.names import words
from hideseek.io.text import decode_text

AGENTS = Path(__file__).with_name("agents.yaml")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def _letters(name: str) -> str:
    return "".join(words(name)) or name


Texts = Annotated[list[str], BeforeValidator(_as_list)]


class Character(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_min_length=1)

    kind: str
    wears: Texts = []
    aliases: Texts = []

    @property
    def dressed(self) -> str:
        return f"{self.kind} wearing {' and '.join(self.wears)}" if self.wears else self.kind


class Cast(BaseModel):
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
        for name in self.characters:
            if _letters(label) in map(_letters, self._spellings(name)):
                return name
        return None

    def characters_in(self, text: str) -> list[str]:
        """Returns those named anywhere in a file's or folder's name, singular or plural."""
        parts = words(text)
        runs = {"".join(parts[i:j]) for j in range(len(parts) + 1) for i in range(j)}
        runs |= {run.removesuffix(suffix) for run in runs for suffix in ("s", "es")}
        return [
            name
            for name in self.characters
            # A numeric alias stands for a label. In a file's name it is only a number.
            if any(_letters(s) in runs for s in self._spellings(name) if not s.isdigit())
        ]

    def _spellings(self, name: str) -> list[str]:
        return [name, *self.characters[name].aliases]


class _Loader(yaml.SafeLoader):
    """Plain YAML would read the names No and 007 as false and 7, and keep one of two namesakes."""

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
