"""The `hideseek` command: Snakemake, pointed at the workflow that came with this package."""

import logging
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

from hideseek.running.error_reporting import explain_at_exit

TARGETS = {
    "spyc_submission": "Where Is Spy-C?: name each mission's agent and point at it",
    "spyc_identity": "name the agents from the tables alone",
    "spyc_cv": "compare table models by cross-validation",
    "spyc_review": "a page for checking the answers by eye",
    "spyc_report": "a page of results and plots",
    "creatures_submission": "Creatures of the Static: name the shape in each image",
    "creatures_cv": "compare shape classifiers",
    "creatures_report": "a page of results and plots",
    "locate": "find a cast of your own in your own pictures",
    "demo": "solve generated data, in a folder of its own",
}
MAIN_SETTINGS = (
    "spyc_data",
    "spyc_truth",
    "creatures_data",
    "creatures_truth",
    "pictures",
    "cast",
    "recipe",
    "models",
    "every",
    "results",
)
OPTIONS = {
    "-j CORES": "how many cores to use",
    "-n": "show what would run",
    "-d FOLDER": "work in that folder; relative paths then start there",
    "--profile slurm": "submit the jobs to a SLURM cluster",
}


def workflow_folder() -> Path:
    package = Path(__file__).parent
    in_wheel = package / "workflow"
    return in_wheel if in_wheel.is_dir() else package.parents[1]


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or {"-h", "--help"} & set(arguments):
        print(help_text())
        return
    import snakemake.cli  # Here, because it takes a second.

    # For the mistakes that Snakemake finds before it reads the Snakefile.
    logging.getLogger("snakemake.logging").addFilter(explain_at_exit)
    snakefile = str(workflow_folder() / "Snakefile")
    snakemake.cli.main(["--snakefile", snakefile, *with_shipped_profiles(arguments)])


def with_shipped_profiles(arguments: list[str]) -> list[str]:
    """`slurm` and `profiles/slurm` mean the shipped profile, unless the user has one so named."""
    from snakemake.cli import get_profile_dir

    parts = [
        part
        for argument in arguments
        for part in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    for place, name in enumerate(parts[1:], start=1):
        if parts[place - 1] == "--profile" and not get_profile_dir(name):
            shipped = workflow_folder() / "profiles" / name.removeprefix("profiles/")
            parts[place] = str(shipped) if shipped.is_dir() else name
    return parts


def help_text() -> str:
    config = workflow_folder() / "config.yaml"
    lines = re.findall(r"^(\w+): (.*?) +# (.*)", config.read_text(encoding="utf-8"), re.MULTILINE)
    settings = {
        key if default == "null" else f"{key}={default}": meaning
        for wanted in MAIN_SETTINGS
        for key, default, meaning in lines
        if key == wanted
    }
    return "\n\n".join(
        [
            "usage: hideseek -j CORES TARGET [--config KEY=VALUE ...]",
            _section("targets", TARGETS),
            _section("main settings, with their defaults", settings),
            _section("options", OPTIONS),
            f"Every setting: {config}\nEvery option: snakemake --help",
        ]
    )


def _section(title: str, meanings: Mapping[str, str]) -> str:
    rows = (
        textwrap.fill(meaning, 100, initial_indent=f"  {name:<22}", subsequent_indent=" " * 24)
        for name, meaning in meanings.items()
    )
    return "\n".join([f"{title}:", *rows])
