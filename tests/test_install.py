"""The installed package. test_pretrained.py runs its demo."""

import re
import shlex
import zipfile

import pytest

from installation import call, git_url
from project import SCENES, small_run
from running import ROOT, read_csv

pytestmark = pytest.mark.installed


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_wheel_holds_the_library_and_the_workflow(wheel):
    parts = ["Snakefile", "config.yaml", "rules", "profiles", "workflow_scripts", "envs/*.yaml"]
    files = call("git", "ls-files", "-z", *parts, folder=ROOT).split("\0")[:-1]
    expected = {
        file.removeprefix("workflow_scripts/")
        if file.startswith(("workflow_scripts/hideseek/", "workflow_scripts/snakemake_logger"))
        else f"hideseek/workflow/{file}"
        for file in files
    }
    assert "hideseek/workflow/profiles/slurm/config.yaml" in expected
    assert expected - contents(wheel).keys() == set()


def test_a_git_url_gives_the_same_package(installed, wheel, tmp_path):
    installed.pip("wheel", "--no-deps", "--wheel-dir", tmp_path, git_url(tmp_path / "hideseek.git"))
    assert contents(tmp_path / wheel.name) == contents(wheel)


def test_it_writes_a_submission(installed, tiny_model, tmp_path):
    installed.run(tmp_path, "spyc_submission", **small_run(tmp_path, tiny_model))
    assert len(read_csv(tmp_path / "results/spyc/submission.csv")) == SCENES


def test_it_plans_every_workflow_command_of_the_manual(installed, tmp_path):
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    lines = re.findall(
        r"^ *!?(?:hideseek|snakemake) (?!find|check|generate|--help|--version)(.+)", manual, re.M
    )
    # Conda has tests of its own, and a report needs results.
    lines = [line for line in lines if not re.search("--sdm|--report", line)]
    commands = {tuple(shlex.split(line, comments=True)) for line in lines}
    (tmp_path / "truth.csv").touch()
    (tmp_path / "mine.yaml").write_text("every: 2")
    (tmp_path / "cast.yaml").write_text("characters: {Rex: {kind: a dog}}")
    assert len(commands) > 10
    for arguments in commands:
        call(installed.bin / "hideseek", "--dry-run", *arguments, folder=tmp_path)
