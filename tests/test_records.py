"""What a job's freshness rests on, and which results a run retires."""

import re

from hideseek.io import digests
from hideseek.running.records import Record
from hideseek.running.retiring import drop_replaced, retire
from running import ROOT

# Each job's outputs and inputs.
JOBS = {
    ("work/tables",): [],
    ("cv.csv",): ["work/tables"],
    ("submission.csv", "work/answers"): ["work/tables"],
    ("score.csv",): ["work/answers"],
    ("pictures",): ["work/answers"],
    ("report.html",): ["cv.csv", "score.csv"],
}


def finish_jobs(results):
    (results / "work").mkdir(exist_ok=True)
    for outputs, inputs in JOBS.items():
        files = [results / name for name in outputs]
        for file in files:
            file.mkdir() if file.name == "pictures" else file.write_text(file.name)
        record = Record.of_job(results, files[0])
        record.complete(record.checksums(results / name for name in inputs), files)


def outdated(results):
    return {file.stem for file in results.glob("*.outdated")}


def test_a_target_outdates_only_what_depends_on_it(tmp_path):
    finish_jobs(tmp_path)
    retire(tmp_path, [{"work/tables"}, {"cv.csv"}], is_input=lambda _: False)
    assert outdated(tmp_path) == {"cv.csv", "report.html"}


def test_folders_are_retired_too_but_never_a_file_that_the_run_reads(tmp_path):
    finish_jobs(tmp_path)
    retire(tmp_path, [{"submission.csv", "work/answers"}], lambda path: path.name == "score.csv")
    assert outdated(tmp_path) == {"submission.csv", "pictures", "report.html"}
    finish_jobs(tmp_path)
    drop_replaced(tmp_path, is_input=lambda _: False)
    assert outdated(tmp_path) == set()


def test_every_rule_with_a_script_keeps_a_record_of_that_script():
    text = "\n".join(file.read_text() for file in ROOT.glob("rules/**/*.smk"))
    rules = re.findall(r"^( *)(?:use rule (\w+) as|rule) (\w+).*:\n((?:\1    .*\n)+)", text, re.M)
    scripts = {name: re.findall(r'/(\w+)\.py"', body) for _, _, name, body in rules}
    checked = set()
    for _, parent, name, body in rules:
        for script in re.findall(r'/(\w+)\.py"', body) or scripts.get(parent, []):
            recorded = re.search(r'run\.record\(\s*"(\w+)"(?:,\s*script="(\w+)")?', body)
            assert recorded, name
            assert (recorded[1], recorded[2] or name) == (name, script)
            checked.add(script)
    entry_scripts = set(ROOT.glob("workflow_scripts/*/*.py")) - set(digests.PACKAGE.glob("*.py"))
    assert checked == {script.stem for script in entry_scripts} - {"__init__"}
