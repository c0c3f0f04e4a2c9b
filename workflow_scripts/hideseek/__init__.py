"""Finds things in pictures, and solves the problems Spy-C and Creatures. See docs/python.md.

`locate`, `spyc` and `creatures` each solve one problem. The first two share the box `search` and
the pretrained `models`. `io` and `datasets` read the input. `running`, `console` and `pages`
support the Snakemake workflow and show its results. docs/contributing.md has the whole layout.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hideseek.creatures.estimator import CreatureClassifier
    from hideseek.locate.api import draw, find
    from hideseek.spyc.table.comparison import compare, folds
    from hideseek.spyc.table.estimator import GeometryFeatures, IdentityClassifier

__all__ = [
    "CreatureClassifier",
    "GeometryFeatures",
    "IdentityClassifier",
    "compare",
    "draw",
    "find",
    "folds",
]
_MODULES = {
    "CreatureClassifier": "hideseek.creatures.estimator",
    "GeometryFeatures": "hideseek.spyc.table.estimator",
    "IdentityClassifier": "hideseek.spyc.table.estimator",
    "compare": "hideseek.spyc.table.comparison",
    "draw": "hideseek.locate.api",
    "find": "hideseek.locate.api",
    "folds": "hideseek.spyc.table.comparison",
}

# These libraries report usage by default, and read the switch once, when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise transformers asks a hosted service to convert checkpoints stored in an older format.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"


def workflow_folder() -> Path:
    """Returns the folder of the Snakefile and config.yaml, in an installation or a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "workflow"
    return in_wheel if in_wheel.is_dir() else package.parents[1]


def __getattr__(name: str) -> object:
    """Imports a public name on first use, so that `import hideseek` stays instant."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    """Lets a notebook complete the public names."""
    return __all__
