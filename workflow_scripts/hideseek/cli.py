"""The `hideseek` command: Snakemake, pointed at the workflow that came with this package."""

import io
import logging
import re
import signal
import sys
import textwrap
from collections.abc import Mapping
from contextlib import redirect_stderr
from importlib.util import find_spec
from pathlib import Path

from hideseek.console.targets import COMMANDS, TARGETS
from hideseek.io.terminal import release_closed_pipes
from hideseek.running.error_reporting import explain_at_exit

BYTES_A_CORE = 2 * 2**30  # About what the largest job needs.
NO_SLURM_PLUGIN = (
    "The SLURM plugin is not installed. Install hideseek again with the extra `cluster`, as in: "
    'pip install ".[cluster]"'
)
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
    "-j CORES": "how many cores to use. Unset: all, but only one for each 2 GB of memory",
    "-p": "show Snakemake's account of every job, in place of the progress bars",
    "-n": "show what would run",
    "-d FOLDER": "work in that folder; relative paths then start there",
    "--profile slurm": "submit the jobs to a SLURM cluster",
    "--version": "show hideseek's version",
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file name need not be valid UTF-8.
    try:
        dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    finally:
        release_closed_pipes()


def dispatch(arguments: list[str]) -> None:
    """Each branch imports its own libraries, which take a second or more."""
    if arguments[:1] == ["check"]:
        from hideseek.checking import command as checking

        checking.main(arguments[1:])
    elif arguments[:1] == ["generate"]:
        from hideseek.generate import command as generating

        generating.main(arguments[1:])
    elif arguments[:1] == ["find"]:
        from hideseek.locate import command as finding

        finding.main(arguments[1:])
    elif arguments[:1] in ([], ["help"]) or {"-h", "--help"} & set(arguments):
        print(help_text())
    elif {"-v", "--version"} & set(arguments):
        from importlib.metadata import version

        print(f"hideseek {version('hideseek')}")
    else:
        run_workflow(arguments)


def workflow_folder() -> Path:
    """Returns the folder of the Snakefile."""
    from hideseek import config  # Here, so that `main` catches Ctrl-C during this slow import.

    return config.workflow_folder()


def run_workflow(arguments: list[str]) -> None:
    import snakemake.cli
    from snakemake.exceptions import print_exception

    # For the mistakes that Snakemake finds before it reads the Snakefile.
    logging.getLogger("snakemake.logging").addFilter(explain_at_exit)
    snakefile, remarks = str(workflow_folder() / "Snakefile"), io.StringIO()
    try:
        with redirect_stderr(remarks):  # It would name the default profile on every run.
            parser, options = snakemake.cli.parse_args(
                ["--snakefile", snakefile, *with_shipped_profiles(arguments)]
            )
        if options.cores is None and options.jobs is None and options.executor in (None, "local"):
            options.cores = default_cores()
        sys.exit(0 if snakemake.cli.args_to_api(options, parser) else 1)
    except SystemExit:
        # Of a refused command line only the reason is shown, without a hundred lines of usage.
        for reason in re.findall(r": error: (.*)", remarks.getvalue()):
            print(f"Error: {reason}\n'hideseek --help' lists the options.", file=sys.stderr)
        raise
    except Exception as error:
        print_exception(error)
        sys.exit(1)


def default_cores() -> int:
    import psutil
    from snakemake.utils import available_cpu_count

    return max(1, min(available_cpu_count(), round(psutil.virtual_memory().total / BYTES_A_CORE)))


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
            if shipped.name == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
                sys.exit(f"Error: {NO_SLURM_PLUGIN}")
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
