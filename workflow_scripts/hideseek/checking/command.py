"""The command line of `hideseek check`."""

import argparse
import sys
from pathlib import Path

import pandas as pd
import yaml

from hideseek.checking.submission import InvalidError, read_submission
from hideseek.checking.tasks import Creatures, Spyc, Task
from hideseek.config import Settings, as_typed, default_config, validate_config
from hideseek.errors import UserError

USAGE = "hideseek check FILE [FILE ...] --config spyc_data=PATH [spyc_truth=FILE]"
CANNOT_CHECK = 2  # The exit status if the fault lies with the command or the data.


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "hideseek check",
        USAGE,
        "Tell whether submissions are valid for the data, and score them if answers are given. "
        "For Creatures, set creatures_data and creatures_truth. Exits with 1 if any is invalid.",
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--config", "-C", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--configfile", type=Path, help="settings in a YAML file")
    options = parser.parse_args(arguments)
    try:
        if missing := [file for file in options.files if not file.is_file()]:
            raise UserError(f"{missing[0].absolute()} is not a file.")
        task = _task(_settings(options.config, options.configfile), options.files[0])
        are_valid = _check(options.files, task)
    except UserError as mistake:
        print(f"Error: {mistake}", file=sys.stderr)
        sys.exit(CANNOT_CHECK)
    sys.exit(0 if are_valid else 1)


def _settings(pairs: list[str], file: Path | None) -> Settings:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise UserError(f"{odd[0]} follows --config but is not KEY=VALUE. Usage: {USAGE}")
    try:
        config = default_config() | ((file and yaml.safe_load(file.read_bytes())) or {})
        typed = as_typed(pairs)
        for key, value in (pair.split("=", 1) for pair in pairs):
            config[key] = typed[key] if key in typed else yaml.safe_load(value)
    except (OSError, TypeError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the settings: {error}") from error
    return validate_config(config)


def _task(settings: Settings, first_file: Path) -> Task:
    has_spyc = settings.spyc_data or Path(settings.downloads, "spyc").is_dir()
    if not has_spyc and not settings.creatures_data:
        raise UserError("No data was given. Add: --config spyc_data=PATH, or creatures_data=PATH")
    if settings.spyc_data and settings.creatures_data:
        # Settings for both problems: only Spy-C's rows have room for a point.
        with first_file.open("rb") as file:
            is_spyc = max(map(file.readline(1000).count, b",;\t")) >= len(Spyc.fields)
        return Spyc(settings) if is_spyc else Creatures(settings)
    return Creatures(settings) if settings.creatures_data else Spyc(settings)


def _check(files: list[Path], task: Task) -> bool:
    rows = []
    for file in files:
        row: dict[str, object] = {"file": str(file), "valid": "no"}
        rows.append(row)
        try:
            answers = read_submission(file, task)
        except InvalidError as faults:
            print(f"{file} is invalid.", *faults.args, sep="\n  ")
            continue
        row["valid"] = "yes"
        if len(files) == 1:
            print(f"{file} is valid: it answers all {len(answers)} ids.")
        if task.truth:
            scores = task.score(answers, task.truth)
            first = scores.iloc[0]
            row |= {first["measure"]: first["value"], "low": first["low"], "high": first["high"]}
            if len(files) == 1:
                print(f"Scored against {task.truth}, with 95% intervals:\n{_text(scores)}")
    if len(files) > 1:
        table = pd.DataFrame(rows)
        if "low" in table:
            table = table.sort_values(table.columns[2], ascending=False, kind="stable")
        print(_text(table))
    if task.caveat:
        print(task.caveat)
    return all(row["valid"] == "yes" for row in rows)


def _text(table: pd.DataFrame) -> str:
    return table.to_string(index=False, na_rep="")
