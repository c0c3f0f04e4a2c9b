"""The SLURM profile, against the real SLURM that with_slurm.sh starts."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from project import Project, small_run
from running import ROOT, command, run

PROFILE = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_bytes())
LONGEST_RUN = 600


def slurm_jobs():
    """Every job so far, oldest first."""
    columns = {"id": "%i", "comment": "%k", "state": "%T", "cpus": "%C", "memory": "%m"}
    squeue = ["squeue", "--noheader", "--noconvert", "--states=all", "--sort=i"]
    listing = subprocess.check_output([*squeue, "-o", " ".join(columns.values())], text=True)
    rows = (dict(zip(columns, line.split(), strict=True)) for line in listing.splitlines())
    return [
        SimpleNamespace(**row, rule=row["comment"].removeprefix("rule_").split("_wildcards")[0])
        for row in rows
    ]


@pytest.fixture(scope="module")
def cluster_run(tmp_path_factory, tiny_model):
    """A run whose teaching job is cancelled after its first round."""
    assert "SUBMITTER_ONLY" in os.environ, "Only `make test-cluster` may submit these jobs."

    def out_of_the_nodes_sight(kind):
        return shutil.copytree(tiny_model(kind), Path(os.environ["SUBMITTER_ONLY"], kind))

    data = tmp_path_factory.mktemp("data") / """l'été "$HOME" 2026"""
    config = small_run(data, out_of_the_nodes_sight) | {"shards": 2}
    project = Project(tmp_path_factory.mktemp("cluster") / "my work", **config)
    output = project.folder.with_name("output.txt")
    options = ["--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2"]
    arguments = command(project.folder, "spyc_submission", *options, cores=10, **config)
    with output.open("w") as file:
        process = subprocess.Popen(
            ["timeout", str(LONGEST_RUN), *arguments], cwd=ROOT, stdout=file, stderr=file
        )
    while not project.cached("teaching"):
        assert process.poll() is None, output.read_text()
        time.sleep(0.01)
    [teaching] = (job for job in slurm_jobs() if job.rule == "spyc_teach")
    subprocess.run(["scancel", teaching.id], check=True)
    assert process.wait() == 0, output.read_text()
    return SimpleNamespace(project=project, jobs=slurm_jobs(), output=output.read_text())


@pytest.mark.cluster
class TestOnSlurm:
    def test_the_answers_equal_a_local_runs(self, cluster_run, tmp_path):
        on_cluster = cluster_run.project
        local = Project(tmp_path, **on_cluster.config)
        local.run()
        for file in ("results/spyc/submission.csv", "results/spyc/best/votes.csv"):
            assert (on_cluster.folder / file).read_bytes() == (local.folder / file).read_bytes()

    def test_the_nodes_records_hold_on_the_submitting_host(self, cluster_run):
        project = cluster_run.project
        plan = run(project.folder, "spyc_submission", "--dry-run", **project.config)
        assert "Nothing to be done" in plan

    def test_only_the_cancelled_job_is_repeated_and_with_more_memory(self, cluster_run):
        first, second = (job for job in cluster_run.jobs if job.rule == "spyc_teach")
        assert [job for job in cluster_run.jobs if job.state != "COMPLETED"] == [first]
        assert first.state == "CANCELLED"
        assert int(second.memory.rstrip("M")) == 2 * int(first.memory.rstrip("M"))

    def test_each_shard_is_a_job_with_the_profiles_threads(self, cluster_run):
        cpus = [int(job.cpus) for job in cluster_run.jobs if job.rule == "spyc_search"]
        assert cpus == [PROFILE["set-threads"]["spyc_search"]] * 2

    def test_only_rules_that_the_profile_names_are_submitted(self, cluster_run):
        submitted = {job.rule for job in cluster_run.jobs}
        assert submitted <= PROFILE["set-resources"].keys() - {"prepare_model"}

    def test_the_user_sees_how_the_data_was_read_and_the_outcome(self, cluster_run):
        assert "Reading the data as follows" in cluster_run.output
        assert "answers to results/spyc/submission.csv" in cluster_run.output


def test_no_slurm_is_started_where_a_cluster_is_configured(tmp_path):
    configuration, started = tmp_path / "slurm.conf", tmp_path / "started"
    configuration.touch()
    refused = subprocess.run(
        ["bash", ROOT / "tests/with_slurm.sh", "touch", started],
        env=os.environ | {"SLURM_CONF": str(configuration)},
        capture_output=True,
        text=True,
    )
    assert refused.returncode == 1
    assert f"{configuration} configures a cluster" in refused.stderr
    assert not started.exists()
