import re
import tomllib

import pytest

from hideseek import cli
from running import ROOT


def test_the_help_has_every_target_of_the_snakefile_and_the_settings_own_words():
    text = cli.help_text()
    targets = re.findall(r"^rule (\w+):", (ROOT / "Snakefile").read_text(), re.MULTILINE)
    assert {"spyc_submission", *targets} <= set(re.findall(r"^  (\w+)", text, re.MULTILINE))
    assert re.search(r"results=results +The output folder\.", text)


@pytest.mark.parametrize(
    "arguments", [["--profile", "slurm"], ["--profile=slurm"], ["--profile", "profiles/slurm/"]]
)
def test_a_shipped_profile_is_found_from_any_folder(tmp_path, monkeypatch, arguments):
    shipped = tmp_path / "package/profiles/slurm"
    shipped.mkdir(parents=True)
    monkeypatch.setattr(cli, "workflow_folder", lambda: tmp_path / "package")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert cli.with_shipped_profiles([*arguments, "slurm"]) == ["--profile", str(shipped), "slurm"]


def test_the_slurm_profile_names_the_missing_extra(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "find_spec", lambda _: None)
    with pytest.raises(SystemExit, match=r"pip install .*\[cluster\]"):
        cli.with_shipped_profiles(["--profile", "slurm"])


def test_the_version_is_the_packages(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["hideseek", "--version"])
    cli.main()
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert capsys.readouterr().out == f"hideseek {version}\n"


def test_the_users_own_profile_comes_first(tmp_path, monkeypatch):
    (tmp_path / "default").mkdir()
    (tmp_path / "default/config.yaml").touch()
    monkeypatch.chdir(tmp_path)
    assert cli.with_shipped_profiles(["--profile", "default"]) == ["--profile", "default"]
