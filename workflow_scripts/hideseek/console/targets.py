"""Lists the targets and commands for the help, and suggests the nearest to a mistyped one."""

import difflib
import logging
from typing import Any

from hideseek.running.error_reporting import say_at_exit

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


def suggest_target(workflow: Any, record: logging.LogRecord) -> bool:
    """A log filter that replaces Snakemake's error about an unknown target."""
    if getattr(record, "exception", None) != "MissingRuleException":
        return True
    for typed in sorted(workflow.dag_settings.targets):
        if not workflow.is_rule(typed) and not any(
            rule.is_producer(typed) for rule in workflow.rules
        ):
            say_at_exit(f"There is no target '{typed}'. {_advice(typed)}")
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
