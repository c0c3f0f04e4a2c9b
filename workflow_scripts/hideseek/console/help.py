"""Writes `hideseek --help`, and suggests the nearest target or command to a mistyped one."""

import difflib
import logging
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from hideseek import workflow_folder
from hideseek.running.error_reporting import final_errors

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
    "locate_review": "a page for correcting its sightings by eye",
    "demo": "solve generated data, in a folder of its own",
}
COMMANDS = {
    "find PATH SENTENCE": "find things in pictures, by words or by an example",
    "check FILE ...": "tell whether submissions are valid, and score them",
    "generate PROBLEM DIR": "write a new spyc or creatures problem to hand out",
}
OPTIONS = {
    "-j CORES": "how many cores to use. Unset: all, but only one for each 2 GB of memory",
    "-p": "show Snakemake's log of every job, in place of the progress bars",
    "-n": "show what would run",
    "-d FOLDER": "work in that folder; relative paths then start there",
    "--profile slurm": "submit the jobs to a SLURM cluster",
    "--version": "show hideseek's version",
}
MAIN_SETTINGS = re.compile(r"\w+_(data|truth)|pictures|cast|recipe|models|every|results")


def help_text() -> str:
    config = workflow_folder() / "config.yaml"
    lines = re.findall(r"^(\w+): (.*?) +# (.*)", config.read_text(encoding="utf-8"), re.MULTILINE)
    settings = {
        key if default == "null" else f"{key}={default}": meaning
        for key, default, meaning in lines
        if MAIN_SETTINGS.fullmatch(key)
    }
    return "\n\n".join(
        [
            "usage: hideseek TARGET [OPTION ...] [--config KEY=VALUE ...]",
            _section("commands, each with its own --help", COMMANDS),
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


def suggest_target(workflow: Any, record: logging.LogRecord) -> bool:
    """A log filter that replaces Snakemake's error about an unknown target."""
    if getattr(record, "exception", None) != "MissingRuleException":
        return True
    for typed in sorted(workflow.dag_settings.targets):
        if not workflow.is_rule(typed) and not any(
            rule.is_producer(typed) for rule in workflow.rules
        ):
            final_errors.append(f"There is no target '{typed}'. {_advice(typed)}")
            return False
    return True


def _advice(typed: str) -> str:
    if "=" in typed:
        return f"A setting goes after --config: --config {typed}"
    meanings = {name: name for name in TARGETS}
    meanings |= {usage.split()[0]: f"hideseek {usage}" for usage in COMMANDS}
    # A beginning such as 'spyc' means the first target that has it, which is the main one.
    close = [name for name in meanings if name.startswith(typed.lower())]
    close = close or difflib.get_close_matches(typed.lower(), meanings, n=1)
    return f"Did you mean '{meanings[close[0]]}'?" if close else "'hideseek --help' lists them."
