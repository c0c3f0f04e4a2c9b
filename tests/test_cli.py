"""The `hideseek` command's help, version and profiles."""

import re
import tomllib

import pytest

from hideseek import cli
from running import ROOT


def test_the_help_has_every_target_and_the_settings_of_config_yaml(capsys):
    cli.dispatch(["--help"])
    text = capsys.readouterr().out
    targets = re.findall(r"^rule (\w+):", (ROOT / "Snakefile").read_text(), re.MULTILINE)
    assert {"spyc_submission", *targets} <= set(re.findall(r"^  (\w+)", text, re.MULTILINE))
    assert re.search(r"results=results +The output folder\.", text)


def test_the_version_is_the_packages(capsys):
    cli.dispatch(["--version"])
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert capsys.readouterr().out == f"hideseek {version}\n"


def test_a_target_after_the_settings_is_one_message():
    with pytest.raises(SystemExit, match=r"'creatures_cv' follows .* Put targets before --config"):
        cli.dispatch(["--config", "creatures_data=data", "creatures_cv"])


def test_a_profile_is_the_users_own_or_else_the_shipped_one(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shipped = ["--profile", str(ROOT / "profiles/slurm")]
    for arguments in (["--profile=slurm"], ["--profile", "profiles/slurm/"]):
        assert cli.with_shipped_profiles(arguments) == shipped

    monkeypatch.setattr(cli, "find_spec", lambda _: None)
    with pytest.raises(SystemExit, match=r"pip install .*\[cluster\]"):
        cli.with_shipped_profiles(["--profile", "slurm"])

    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm/config.yaml").touch()
    assert cli.with_shipped_profiles(["--profile", "slurm"]) == ["--profile", "slurm"]
