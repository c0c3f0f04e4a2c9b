"""hideseek as pip installs it, in a clean environment away from the checkout."""

import os
import subprocess
import venv

from running import ROOT

# As they were before the tiny models' fixture changed them.
FOR_REAL_MODELS = {name: os.getenv(name) for name in ("XDG_CACHE_HOME", "HF_HUB_OFFLINE")}


def call(*command, folder=None, **variables):
    """Everything that the command printed."""
    variables = os.environ | variables | {"PYTHONPATH": None}  # It could lead to the checkout.
    finished = subprocess.run(
        command,
        cwd=folder,
        env={name: value for name, value in variables.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout
    return finished.stdout


def git_url(repository):
    """Of a new repository with the checkout's files as they are now, committed or not."""
    call("git", "init", "--bare", repository)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT]
    call(*git, "add", "--all")
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    call(*git, *author, "commit", "--no-gpg-sign", "--message", "Snapshot")
    return f"git+{repository.as_uri()}"


class Installation:
    def __init__(self, folder):
        venv.create(folder, symlinks=True, with_pip=True)
        self.bin = folder / "bin"

    def pip(self, *arguments):
        return call(self.bin / "pip", *arguments)

    def install(self, *arguments):
        self.pip("install", "--no-compile", "-c", ROOT / "envs/requirements.lock", *arguments)

    def run(self, folder, *arguments, real_models=False, **config):
        settings = [f"{key}={value}" for key, value in config.items()]
        command = [self.bin / "hideseek", "-j", "2", *arguments, "--config", *settings]
        return call(*command, folder=folder, **(FOR_REAL_MODELS if real_models else {}))
