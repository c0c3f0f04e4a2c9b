"""The smallest Spy-C run that takes every step of the best recipe."""

from hideseek.generate.scenes import SceneSettings
from hideseek.generate.spyc import Settings, write_dataset

SCENES = 6


def small_run(folder, tiny_model):
    """Writes the data, and gives the settings."""
    small = Settings(scene=SceneSettings(sides={256: 1}))
    write_dataset(folder, scenes=SCENES, training_rows=100, settings=small)
    return {
        "spyc_data": folder / "data",
        "detector": tiny_model("owlvit"),
        "classifier": tiny_model("clip"),
        "backbone": tiny_model("resnet"),
        "precision": "int8",
        "boxes": 5,
        "shards": 2,
    }
