"""The notebook, in a real kernel, with tiny models in place of the real ones."""

import os
import shlex
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from running import ROOT

pytestmark = pytest.mark.slow


def test_the_tour_ends_in_pictures_and_a_valid_submission(models, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    tiny = models | {"precision": "int8"}
    settings = shlex.join(f"{key}={value}" for key, value in tiny.items())
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('f"a {agent}")', f'f"a {{agent}}", **{tiny})')
        cell.source = cell.source.replace("models=owlvit-siglip", f"{settings} shards=1 boxes=5")

    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    printed = "".join(output.get("text", "") for output in outputs)
    assert "a spiral around" in printed
    assert "submission.csv is valid: it answers all 6 ids" in printed
