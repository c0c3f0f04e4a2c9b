"""Which results a run renames, keeps aside and deletes."""

import re
import shutil

from hideseek.running.records import Record, job_fingerprint, mark_outdated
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
SUBMIT = [{"submission.csv", "work/answers"}]


def finish_jobs(results, text="ours"):
    for outputs, inputs in JOBS.items():
        files = [results / name for name in outputs]
        for file in files:
            file = file / "1.jpg" if file.name == "pictures" else file
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)
        record = Record.of_job(results, files[0])
        sources = record.summarise(results / name for name in inputs)
        record.complete("fingerprint", sources, files)


def outdated(results):
    return {file.stem for file in results.glob("*.outdated")}


def kept(results):
    files = [*results.glob("*.edited-*"), *results.glob("*.edited-*/*")]
    return sorted(file.read_text() for file in files if file.is_file())


def test_a_target_outdates_only_what_depends_on_it(tmp_path):
    finish_jobs(tmp_path)
    mark_outdated(tmp_path, [{"work/tables"}, {"cv.csv"}], {}, is_input=lambda _: False)
    assert outdated(tmp_path) == {"cv.csv", "report.html"}


def test_folders_are_outdated_too_but_never_a_file_that_the_run_reads(tmp_path):
    finish_jobs(tmp_path)
    mark_outdated(tmp_path, SUBMIT, {}, is_input=lambda path: path.name == "score.csv")
    assert outdated(tmp_path) == {"submission.csv", "pictures", "report.html"}
    finish_jobs(tmp_path, "new")
    assert (outdated(tmp_path), kept(tmp_path)) == (set(), [])


def test_edits_before_and_after_the_renaming_are_kept(tmp_path):
    finish_jobs(tmp_path)
    (tmp_path / "pictures/notes.txt").write_text("note")
    (tmp_path / "score.csv").write_text("edit")
    mark_outdated(tmp_path, SUBMIT, {}, is_input=lambda _: False)
    (tmp_path / "pictures.outdated/1.jpg").write_text("same")  # The size is unchanged.
    (tmp_path / "submission.csv.outdated").write_text("late edit")
    finish_jobs(tmp_path, "new")
    assert (outdated(tmp_path), kept(tmp_path)) == (set(), ["edit", "late edit", "note", "same"])


def test_without_records_the_rules_tell_what_is_outdated_and_nothing_is_deleted(tmp_path):
    finish_jobs(tmp_path)
    shutil.rmtree(tmp_path / "work")
    declared = {name: inputs for outputs, inputs in JOBS.items() for name in outputs}
    mark_outdated(tmp_path, SUBMIT, declared, is_input=lambda _: False)
    assert kept(tmp_path) == ["ours"] * 4
    assert (tmp_path / "cv.csv").exists()


def test_a_modules_fitted_weights_are_part_of_the_fingerprint(tmp_path):
    for copy, weights in (("old", "[1]"), ("same", "[1]"), ("refitted", "[2]")):
        (tmp_path / copy).mkdir()
        (tmp_path / copy / "ranker.py").touch()
        (tmp_path / copy / "ranker.json").write_text(weights)
    found = {copy.name: job_fingerprint(copy / "ranker.py", {}) for copy in tmp_path.iterdir()}
    assert found["old"] == found["same"] != found["refitted"]


def test_every_rule_with_a_script_checks_its_record():
    text = "\n".join(file.read_text() for file in ROOT.glob("rules/**/*.smk"))
    rules = re.findall(r"^( *)(use rule|rule) (.*):\n((?:\1    .*\n)+)", text, re.MULTILINE)
    scripted = {name: body for _, kind, name, body in rules if "script:" in body or kind != "rule"}
    assert len(scripted) > 30
    assert [name for name, body in scripted.items() if "rerun=run.if_stale(" not in body] == []
