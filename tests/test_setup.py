"""Tests `make setup`'s script, with the real pip and stand-in indexes of tiny wheels."""

import os
import platform
import runpy
import socket
import tomllib
import venv
from pathlib import Path

import pip
import pytest
from packaging.specifiers import SpecifierSet

from running import ROOT
from stand_in import zipped

INSTALL = runpy.run_path(str(ROOT / "envs/install.py"))


def test_the_script_and_the_package_name_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = SpecifierSet(project["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    assert list(allowed) == INSTALL["PYTHONS"]


@pytest.mark.parametrize(
    ("python", "system", "machine", "libc", "macos", "message"),
    [
        ("3.13.1", "Linux", "aarch64", ("glibc", "2.28"), "", None),
        ("3.11.0", "Darwin", "arm64", ("", ""), "14.0", None),
        ("3.14.0", "Linux", "x86_64", ("glibc", "2.36"), "", "PYTHON=python3.13"),
        ("3.12.0", "Linux", "x86_64", ("glibc", "2.17"), "", "glibc 2.28"),
        ("3.12.0", "Linux", "x86_64", ("musl", "1.2"), "", "glibc 2.28"),
        ("3.12.0", "Darwin", "arm64", ("", ""), "13.7", "macOS 14"),
        ("3.12.0", "Darwin", "x86_64", ("", ""), "15.1", "Apple silicon"),
    ],
)
def test_a_system_without_wheels_is_refused(
    monkeypatch, python, system, machine, libc, macos, message
):
    facts = {"system": system, "machine": machine, "libc_ver": libc, "mac_ver": [macos]}
    facts |= {"python_version_tuple": python.split("."), "platform": ""}
    for name, value in facts.items():
        monkeypatch.setattr(platform, name, lambda value=value: value)
    if message:
        with pytest.raises(SystemExit, match=message):
            INSTALL["refuse_unsupported"]()
    else:
        INSTALL["refuse_unsupported"]()


def index_with_torch(folder, version):
    name, info = f"torch-{version}-py3-none-any.whl", f"torch-{version}.dist-info"
    files = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    (folder / "torch").mkdir(parents=True)
    (folder / "torch" / name).write_bytes(zipped(files))
    (folder / "torch/index.html").write_text(f'<!doctype html><a href="{name}">{name}</a>')
    return folder.as_uri()


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Gives a function that installs torch as the script does, and returns its version."""
    venv.create(tmp_path / "venv", symlinks=True)
    python = str(tmp_path / "venv/bin/python")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pip.__file__).parent)
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", index_with_torch(tmp_path / "usual", "2.0"))
    monkeypatch.setenv("PATH", str(tmp_path))
    cpu_index = index_with_torch(tmp_path / "cpu", "2.0+cpu")

    def install(build="", index=cpu_index):
        requirement = INSTALL["choose_torch"](python, "2.0", build, index)
        assert INSTALL["pip_install"](python, "torch==2.0", requirement)
        [info] = packages.glob("torch-*.dist-info")
        return info.stem.removeprefix("torch-")

    return install


@pytest.mark.installed
def test_the_cpu_build_is_the_default_and_one_that_was_asked_for_stays(set_up):
    builds = [set_up(asked) for asked in ["", "cuda", "", "cpu"]]
    assert builds == ["2.0+cpu", "2.0", "2.0", "2.0+cpu"]


@pytest.mark.installed
def test_a_gpu_gets_the_cuda_build(set_up, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: a stand-in'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert set_up() == "2.0"


@pytest.mark.installed
def test_an_index_that_never_answers_is_given_up(set_up, capsys):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert set_up(index=f"http://127.0.0.1:{silent.getsockname()[1]}") == "2.0"
    assert "Cannot get it" in capsys.readouterr().out
