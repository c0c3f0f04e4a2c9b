"""The command line of `hideseek check`."""

import argparse
import sys
from pathlib import Path

import pandas as pd
import yaml

from hideseek.checking.submission import read_submission
from hideseek.checking.tasks import Creatures, Spyc, Task
from hideseek.config import Settings, as_typed, default_config, validate_config
from hideseek.errors import UserError
from hideseek.io.outputs import writing
from hideseek.io.tables import FORMULA, write_table

USAGE = "hideseek check FILE [FILE ...] [--out FILE.csv] --config spyc_data=PATH [spyc_truth=FILE]"
CANNOT_CHECK = 2  # The exit status if the fault lies with the command or the data.
PARTS = {"names, of 50": "names", "points, of 50": "points"}  # Spy-C's measures and their columns.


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
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="write the marks there")
    options = parser.parse_args(arguments)
    try:
        if missing := [file for file in options.files if not file.is_file()]:
            raise UserError(f"{missing[0].absolute()} is not a file.")
        settings = _settings(options.config, options.configfile)
        task = _task(settings, options.files[0])
        if options.out:
            _check_out(options.out, options.files, task)
        marks = _marks(options.files, task)
        if options.out:
            _write_marks(marks, options.out)
    except BrokenPipeError:
        raise
    except (UserError, OSError) as mistake:
        print(f"Error: {mistake}", file=sys.stderr)
        sys.exit(CANNOT_CHECK)
    sys.exit(0 if (marks["valid"] == "yes").all() else 1)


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


def _check_out(out: Path, files: list[Path], task: Task) -> None:
    """Refuses an `--out` that is a folder, one of the input files, or inside the data."""
    inputs = [*files, task.source.location, *([Path(task.truth)] if task.truth else [])]
    if out.is_dir():
        raise UserError(f"--out {out} is a folder. Name a file, such as marks.csv.")
    if any(out.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise UserError(f"--out {out} is among the files to check, or in the data. Choose another.")


def _marks(files: list[Path], task: Task) -> pd.DataFrame:
    """Prints each file's faults and score, and returns a row for each file, the best first."""
    rows = []
    for file in files:
        faults, answers = read_submission(file, task)
        row: dict[str, object] = {"file": _printable(file), "valid": "no" if faults else "yes"}
        scores = task.score(answers, task.truth) if task.truth and answers is not None else None
        verdict = "invalid."
        if scores is not None:
            total, values = scores.iloc[0], scores.set_index("measure")["value"]
            row[total["measure"]] = total["value"]
            row |= {column: values[name] for name, column in PARTS.items() if name in values}
            row |= {"low": total["low"], "high": total["high"]}
            verdict = f"invalid, and would score {total['value']:g}."
        rows.append(row | {"faults": " ".join(faults)})
        if faults:
            print(f"{row['file']} is {verdict}", *faults, sep="\n  ")
        elif len(files) == 1:
            print(f"{row['file']} is valid: it answers all {len(task.form['ids'])} ids.")
        if scores is not None and len(files) == 1:
            print(f"Scored against {task.truth}, with 95% intervals:\n{_text(scores)}")

    marks = pd.DataFrame(rows)
    marks["faults"] = marks.pop("faults")  # Last, also if the first file has no score.
    if "low" in marks:
        marks = marks.sort_values(marks.columns[2], ascending=False, kind="stable")
    if len(files) > 1:
        print(_text(marks.drop(columns="faults")))
    if task.caveat:
        print(task.caveat)
    return marks


def _write_marks(marks: pd.DataFrame, out: Path) -> None:
    # Students choose the names, and a spreadsheet must not run them as formulas.
    names = [f"'{name}" if FORMULA.match(name) else name for name in marks["file"]]
    with writing(out.parent, out.name):
        write_table(marks.assign(file=names), out)
    print(f"Wrote the marks to {out}")


def _printable(file: Path) -> str:
    """Escapes control characters, and bytes that are not UTF-8."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(file))


def _text(table: pd.DataFrame) -> str:
    return table.to_string(index=False, na_rep="")
