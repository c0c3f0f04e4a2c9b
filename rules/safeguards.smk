# Keeping a run safe from other runs, from old results and from odd paths.

from hideseek.running.lineage import Lineage
from hideseek.running.locks import CLUSTER, RunLock, claim
from hideseek.running.error_reporting import (
    explain_at_exit,
    last_words_in,
    say_at_exit,
    take_back_last_words,
    take_mistakes,
)
from hideseek.running.python_path import quote_pythons_path
from hideseek.io.sources import mark_as_output

logger.addFilter(explain_at_exit)
quote_pythons_path()

RECORDS = Path(".snakemake")
lineage = Lineage(RESULTS, RECORDS)

# A cluster's jobs read this file too.
if workflow.is_main_process:
    run_lock = RunLock(RECORDS / "hideseek.lock")
    run_lock.join(locks=RECORDS / "locks", scripts=RECORDS / "scripts")
    with reading_settings():
        lineage.age_unrecorded_work()


def own_logs():
    """Another problem's run may be writing beside them."""
    return {log for job in workflow.dag.jobs for log in job.log}


def start_run():
    mark_as_output(RESULTS)
    mark_as_output(settings.cache)
    remade = [file for job in workflow.dag.needrun_jobs() for file in job.output]
    # Snakemake's own lock is not enough: any run that ends removes the others' locks too.
    with reading_settings():
        claim(lineage.work_folders(remade))
    if not workflow.local_exec:
        run_lock.note(CLUSTER)
    take_mistakes(own_logs())  # A killed run's.
    if not workflow.touch:
        sources = {file: job.input for job in workflow.dag.jobs for file in job.output}
        # Corrections that were made from a file that is gone go with the review page.
        is_uncorrected = not HAS_VERDICTS and rules.spyc_review_page.output[0] in remade
        lineage.retire(sources, [*remade, *(rules.spyc_correct.output if is_uncorrected else [])])


def finish_run():
    lineage.drop_replaced()
    take_back_last_words()


def explain_failure():
    messages = take_mistakes(own_logs())
    if not messages and any(job.name == "demo" for job in workflow.dag.needrun_jobs()):
        messages = last_words_in(Path(rules.demo.log[0]))  # Those of the demo's own Snakemake.
    for message in messages:
        say_at_exit(message)
