"""Gives the settings their types and limits. Their defaults and meanings are in config.yaml."""

import difflib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from hideseek import workflow_folder
from hideseek.errors import UserError, describe_invalid

MODEL_PAIRS = {
    "owlv2-clip": {
        "detector": "google/owlv2-base-patch16-ensemble",
        "classifier": "openai/clip-vit-base-patch16",
    },
    "owlvit-siglip": {
        "detector": "google/owlvit-base-patch32",
        "classifier": "google/siglip-base-patch16-224",
    },
    "owlvit-siglip2": {
        "detector": "google/owlvit-base-patch32",
        "classifier": "google/siglip2-base-patch16-224",
    },
}
DEFAULT_PAIRS = {"spyc": "owlv2-clip", "locate": "owlvit-siglip"}  # Where `models` is unset.


def _split_at_commas(value: Any) -> Any:
    """Reads KEY=a,b as a list, which is easier to type than YAML's."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _count_or_all(value: Any) -> Any:
    if value != "all" and not (str(value).isdecimal() and int(value) > 0):
        raise ValueError("give a whole number from 1 up, or all")
    return value if value == "all" else int(value)


def _without_braces(path: str) -> str:
    if "{" in path or "}" in path:
        raise ValueError("Snakemake cannot use a path with braces here. Rename it")
    return path


def _expand_home(path: str) -> str:
    # Path's own raises on ~name where there is no such user.
    return str(Path(os.path.expanduser(path)))  # noqa: PTH111


def _must_be_a_file(path: str) -> str:
    if not Path(path).is_file():
        raise ValueError(f"{Path(path).absolute()} is not a file")
    return path


Count = Annotated[int, Field(ge=1, strict=True)]
Location = Annotated[str, AfterValidator(_expand_home)]
File = Annotated[Location, AfterValidator(_must_be_a_file)]
# For a path that becomes part of a rule's inputs or outputs, where braces mark wildcards.
NO_BRACES = AfterValidator(_without_braces)
Names = Annotated[list[str], BeforeValidator(_split_at_commas)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_min_length=1)

    results: Annotated[Location, NO_BRACES]
    cache: Location
    downloads: Annotated[Location, NO_BRACES]
    recipe: Literal["best", "editorial"] | None
    shards: Annotated[Count, Field(le=1000)]

    spyc_data: Location | None
    spyc_truth: Annotated[File, NO_BRACES] | None
    spyc_cast: File | None
    every: Count

    pictures: Location | None
    cast: Annotated[str, AfterValidator(os.path.expanduser)] | None  # A file or a sentence.
    threshold: Annotated[float, Field(ge=0, le=1)]
    sightings: Annotated[Count | Literal["all"], BeforeValidator(_count_or_all)]

    models: Literal["owlv2-clip", "owlvit-siglip", "owlvit-siglip2"] | None
    detector: Location | None
    classifier: Location | None
    backbone: Location
    precision: Literal["auto", "int8", "fp16", "fp32"]
    device: Literal["auto", "cpu", "cuda"]
    boxes: Count
    prompt: Annotated[str, Field(pattern=r"\{\}")]
    distractors: Names
    teaching_scenes: Annotated[Count, Field(le=200)]

    spyc_train: str | None
    spyc_test: str | None
    spyc_labels: str | None
    spyc_sample: str | None
    spyc_pictures: str | None
    spyc_sprites: str | None
    spyc_id_column: str | None
    spyc_label_column: str | None
    spyc_picture_column: str | None
    spyc_points: Names | None
    spyc_meeting_point: Annotated[Names, Field(min_length=2, max_length=2)] | None
    spyc_categorical: Names | None
    spyc_ignore: Names
    spyc_sample_columns: Annotated[Names, Field(min_length=4, max_length=4)] | None

    creatures_data: Location | None
    creatures_truth: Annotated[File, NO_BRACES] | None
    creatures_shards: Annotated[Count, Field(le=64)]
    creatures_train: str | None
    creatures_test: str | None
    creatures_sample: str | None
    creatures_train_images: str | None
    creatures_test_images: str | None
    creatures_id_column: str | None
    creatures_label_column: str | None

    spyc_report_cv: bool
    creatures_report_cv: bool
    spyc_verdicts: Annotated[File, NO_BRACES] | None
    locate_verdicts: Annotated[File, NO_BRACES] | None

    demo_scenes: Count
    demo_creatures: Count

    @model_validator(mode="after")
    def _precision_suits_the_device(self) -> Self:
        if (self.precision, self.device) in (("int8", "cuda"), ("fp16", "cpu")):
            raise ValueError("precision=int8 is for the CPU, and fp16 for a GPU. Leave it at auto")
        return self

    def model_for(self, role: str, problem: str = "spyc") -> str:
        return getattr(self, role) or MODEL_PAIRS[self.models or DEFAULT_PAIRS[problem]][role]

    def user_files(self) -> dict[str, str | None]:
        """Returns the settings that can name a file or a folder of the user's."""
        files = self.pick(
            *("spyc_data", "spyc_truth", "spyc_cast", "spyc_verdicts"),
            *("creatures_data", "creatures_truth", "pictures", "cast", "locate_verdicts"),
            *("detector", "classifier", "backbone"),
        )
        # A sentence may be longer than a file's name can be, which makes Path's methods raise.
        return files if os.path.isfile(self.cast or "") else files | {"cast": None}  # noqa: PTH113

    def pick(self, *keys: str) -> dict[str, Any]:
        """Returns some settings as plain values, for a rule's params."""
        return {key: getattr(self, key) for key in keys}


def default_config() -> dict[str, Any]:
    return yaml.safe_load((workflow_folder() / "config.yaml").read_bytes())


def as_typed(arguments: Iterable[str]) -> dict[str, str | None]:
    """Returns the unparsed text of KEY=VALUE arguments, except counts, lists and quoted text.

    Snakemake's own parsing would read 2026_01 as 202601, and 'set #2' as 'set'.
    """
    typed = dict(argument.split("=", 1) for argument in arguments)
    return {
        key: None if typed[key] == "null" else typed[key]
        for key, field in Settings.model_fields.items()
        if typed.get(key) and typed[key][0] not in "'\"[" and field.annotation is not int
    }


def validate_config(config: Mapping[str, Any]) -> Settings:
    for key in config:
        if key not in Settings.model_fields:
            close = difflib.get_close_matches(str(key), Settings.model_fields, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else "config.yaml lists them all."
            raise UserError(f"'{key}' is not a setting. {hint}")
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        raise UserError(f"A setting has a bad value:\n{describe_invalid(error)}") from error
