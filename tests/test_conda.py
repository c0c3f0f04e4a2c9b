"""`--sdm conda`, with real conda and the environment in envs/."""

import re
import tomllib

import pytest
import yaml

from installation import Installation, git_url
from project import SCENES, small_run
from running import ROOT, read_csv


def package_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_the_environment_pins_every_dependency_as_the_lock_does():
    environment = yaml.safe_load((ROOT / "envs/environment.yaml").read_bytes())
    pins = set(environment["dependencies"][-1]["pip"])
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert pins <= set((ROOT / "envs/requirements.lock").read_text().splitlines())
    assert set(map(package_name, needed)) <= set(map(package_name, pins))


@pytest.mark.conda
def test_jobs_run_in_it_from_an_installation_and_from_the_checkout(
    tiny_model, tmp_path, monkeypatch
):
    host = Installation(tmp_path / "host")
    host.install(git_url(tmp_path / "hideseek.git"))
    # Jobs fall back on Snakemake's own packages, which would hide a broken environment.
    host.pip("uninstall", "--yes", "torch", "transformers", "onnxruntime", "scikit-learn")
    config = small_run(tmp_path, tiny_model)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))  # So that the jobs convert too.

    def solve(folder):
        folder.mkdir()
        conda = ["--sdm", "conda", "--conda-prefix", tmp_path / "conda"]
        host.run(folder, "spyc_submission", *conda, **config)
        return read_csv(folder / "results/spyc/submission.csv")

    from_installation = solve(tmp_path / "installed")
    host.install("--no-deps", "--editable", ROOT)
    from_checkout = solve(tmp_path / "checkout")

    assert len(from_installation) == SCENES
    assert from_checkout.equals(from_installation)
