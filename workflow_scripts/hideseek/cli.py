"""The `hideseek` command: Snakemake, pointed at the workflow that came with this package."""

import io
import logging
import re
import signal
import sys
from contextlib import redirect_stderr
from importlib.util import find_spec

from hideseek import workflow_folder
from hideseek.console.help import help_text
from hideseek.io.terminal import release_closed_pipes
from hideseek.running.error_reporting import explain_at_exit

BYTES_PER_CORE = 2 * 2**30  # About what the largest job needs.
NO_SLURM_PLUGIN = (
    "The SLURM plugin is not installed. Install hideseek again with the extra `cluster`, as in: "
    'pip install ".[cluster]"'
)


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
    """Runs a subcommand or the workflow. Each imports its own libraries, which are slow to load."""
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


def run_workflow(arguments: list[str]) -> None:
    """Runs Snakemake in this process with our Snakefile, and exits with its status."""
    import snakemake.cli
    from snakemake.exceptions import print_exception

    # For system errors that occur before Snakemake reads the Snakefile.
    logging.getLogger("snakemake.logging").addFilter(explain_at_exit)
    snakefile, remarks = str(workflow_folder() / "Snakefile"), io.StringIO()
    try:
        with redirect_stderr(remarks):  # It would name the default profile on every run.
            parser, options = snakemake.cli.parse_args(
                ["--snakefile", snakefile, *with_shipped_profiles(arguments)]
            )
        if stray := [word for word in options.config or [] if "=" not in word]:
            sys.exit(
                f"Error: {stray[0]!r} follows --config but is not KEY=VALUE. Put targets before "
                "--config, and quotes around a path with spaces."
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

    fitting = round(psutil.virtual_memory().total / BYTES_PER_CORE)
    return max(1, min(available_cpu_count(), fitting))


def with_shipped_profiles(arguments: list[str]) -> list[str]:
    """Resolves `--profile slurm` to the shipped profile, unless the user has one of that name."""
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
