"""The library behind the hideseek workflow. Its top level reads and writes files."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hideseek.creatures.estimator import CreatureClassifier as CreatureClassifier

# These libraries report usage by default, and read the switch once, when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise transformers asks a hosted service to convert checkpoints stored in an older format.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"


def __getattr__(name: str) -> object:
    """Imports a public name on first use, so that `import hideseek` stays instant."""
    if name == "CreatureClassifier":
        from hideseek.creatures.estimator import CreatureClassifier

        return CreatureClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
