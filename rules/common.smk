# The settings, and every name that more than one file of rules uses.

import gc
import shlex
from functools import partial

import yaml
from snakemake.io import strip_wildcard_constraints

from hideseek.config import as_typed, validate_config
from hideseek.console.display import Console, title_of
from hideseek.console.help import suggest_target
from hideseek.console.summary import Summary
from hideseek.io.downloads import fingerprint_after_download, has_all_pictures
from hideseek.io.names import ANY_SUFFIX, PICTURE_SUFFIXES, TABLE_SUFFIXES
from hideseek.io.parallel import threads_per_shard
from hideseek.io.sources import fingerprint
from hideseek.models.specs import is_usable
from hideseek.models.devices import demands_gpu, expects_gpu
from hideseek.pages.review.exports import describe_verdicts_file
from hideseek.running.error_reporting import (
    exit_on_error,
    explain_at_exit,
    final_errors,
)
from hideseek.running.jobs import usage_file
from hideseek.running.run import Run, quote_python_path, verbatim
from hideseek.search.cast import AGENTS, read_cast

logger.addFilter(explain_at_exit)
quote_python_path()
gc.freeze()  # Collecting the imported modules would add a tenth to a run with nothing to do.

# As a module of another workflow, we get only the settings that it passes on.
IS_MODULE = not ROOT.samefile(workflow.basedir)
with exit_on_error():
    settings = validate_config(
        yaml.safe_load((ROOT / "config.yaml").read_bytes()) | config
        if IS_MODULE
        else config | as_typed(workflow.config_settings.config_args)
    )
    run = Run(workflow, settings)

if not IS_MODULE:
    # A cluster's jobs get the settings on a command line, which Snakemake leaves unquoted.
    arguments = workflow.config_settings.config_args
    workflow.config_settings.config_args = list(map(shlex.quote, arguments))

RECIPE = settings.recipe or "best"
IS_BEST = RECIPE == "best"
RESULTS = settings.results
WORK = f"{RESULTS}/work"
LOGS = f"{RESULTS}/logs"
ENVIRONMENT = ROOT / "envs" / "environment.yaml"

# --- The models, and where they run ---

ON_GPU = expects_gpu(settings.device, settings.precision)
# The resources that a cluster job requests.
GPUS = {"gpu": 1} if demands_gpu(settings.device, settings.precision) else {}
CORES = workflow.resource_settings.cores or 1

MODEL_SPEC = f"{WORK}/models/{{role}}.json"
MODELS = {role: settings.model_for(role) for role in ("detector", "classifier", "backbone")}

# --- Spy-C ---

with exit_on_error():
    agents = read_cast(settings.spyc_cast or AGENTS)

SPYC_OFFICIAL = f"{settings.downloads}/spyc"
TABLE_FOLDER, PICTURE_FOLDER = f"{SPYC_OFFICIAL}/kaggle", f"{SPYC_OFFICIAL}/huggingface"
TABLE_SUMMARY = f"{RESULTS}/spyc/downloaded_tables.json"
PICTURE_SUMMARY = f"{RESULTS}/spyc/downloaded_pictures.json"
HAS_ALL_PICTURES = has_all_pictures(PICTURE_FOLDER, PICTURE_SUMMARY)
PICTURES_NEEDED = {
    # Otherwise a trial after a whole run would index the data anew, and outdate its answers.
    "every": 1 if HAS_ALL_PICTURES else settings.every,
    "teaching_scenes": settings.teaching_scenes if IS_BEST else 0,
}

# A source's files are not declared inputs: their names are unknown, and Snakemake would overlook a
# replacement with an older date. A fingerprint of them is a param, so any change starts a rerun.
# Every rule that reads them takes it, since an upstream output that comes out the same starts none.
SPYC_DATA = settings.spyc_data or SPYC_OFFICIAL
if settings.spyc_data:
    SPYC_TABLES = fingerprint(SPYC_DATA, TABLE_SUFFIXES)
    SPYC_PICTURES = fingerprint(SPYC_DATA, PICTURE_SUFFIXES)
else:
    SPYC_TABLES = fingerprint_after_download(TABLE_SUMMARY)
    SPYC_PICTURES = fingerprint_after_download(TABLE_SUMMARY, PICTURE_SUMMARY)

# A trial with every > 1 writes to folders of its own.
SCOPE = "spyc" if settings.every == 1 else f"spyc/partial_every_{settings.every}"
SCOPE_LOGS = LOGS if settings.every == 1 else f"{LOGS}/partial_every_{settings.every}"
SUBMISSION = "submission.csv" if settings.every == 1 else "partial_answers.csv"
ANSWER_FILES = {
    "submission": f"{RESULTS}/{SCOPE}/{SUBMISSION}",
    "candidate_table": f"{RESULTS}/{SCOPE}/candidates.csv",
    "answers": f"{WORK}/{SCOPE}/answers.parquet",
}

# A GPU job takes every core for decoding, so that no two jobs share the GPU's memory.
SHARD_THREADS = CORES if ON_GPU else threads_per_shard(CORES, settings.shards)

MODEL_FILES = {role: MODEL_SPEC.format(role=role) for role in ("detector", "classifier")}
SEARCH_SETTINGS = {
    "cast": agents.model_dump(),
    **settings.pick("prompt", "distractors", "boxes", "cache"),
}

VERDICTS = settings.spyc_verdicts or f"{RESULTS}/spyc/verdicts.csv"
HAS_VERDICTS = Path(VERDICTS).is_file()
SPYC_FINAL_ANSWERS = f"{RESULTS}/{SCOPE}/{'corrected_' * HAS_VERDICTS}{SUBMISSION}"
SPYC_REPORT = f"{RESULTS}/{SCOPE}/report.html"

# --- The start and the end of a run ---

# Text for the end of the output, by the rule that must be part of the run, even if up to date.
ENDING_NOTES = {}

if not IS_MODULE:
    logger.addFilter(partial(suggest_target, workflow))
    Console.summary = Summary(workflow, settings, None if ON_GPU else CORES, ENDING_NOTES)


def all_shards(outputs):
    return {name: expand(file, shard=range(settings.shards)) for name, file in outputs.items()}


def stage_files(prefixes, without=(), **wildcards):
    """Returns the usage files of the rules so far that have these prefixes, by stage title."""
    files = {}
    for each in workflow.rules:
        if each.name.startswith(prefixes) and each.name not in without:
            patterns = [strip_wildcard_constraints(log) for log in each.log]
            logs = expand(patterns, allow_missing=True, **wildcards)
            files.setdefault(title_of(each.name), []).extend(map(str, map(usage_file, logs)))
    return files


def is_planned(rule_name):
    """In a module, the rule's name may have a prefix."""
    return any(job.name.endswith(rule_name) for job in workflow.dag.needrun_jobs())


def start_run():
    # If the verdicts file is gone, the corrections made from it are outdated with the page.
    is_uncorrected = not HAS_VERDICTS and is_planned("spyc_review_page")
    run.start(also_outdated=rules.spyc_correct.output if is_uncorrected else [])


def finish_run():
    final_errors.clear()  # Those of jobs that succeeded on a retry.


def explain_failure():
    final_errors.extend(run.errors())
    if not final_errors and is_planned("demo"):
        # Repeats the errors of the demo's own Snakemake.
        log = Path(rules.demo.log[0])
        text = log.read_text("utf-8", "replace") if log.exists() else ""
        final_errors.extend(message.strip() for message in text.split("\nError: ")[1:])
