"""Write a generated Spy-C data set: `python -m hideseek.generate.spyc FOLDER --scenes N`."""

import argparse
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from hideseek.generate import refuse_occupied
from hideseek.generate.art import CREDITS, STYLES, Style
from hideseek.generate.figures import POSES, figure_picture
from hideseek.generate.missions import AGENTS, PUBLISHED_GEOMETRY, Geometry, draw_missions
from hideseek.generate.scenes import OFFICIAL_SIDES, SceneSettings, draw_scene

# Encoding is much of a scene's cost, so these favour speed over file size.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 1},
    "jpeg": {"quality": 90},
    "webp": {"quality": 90, "method": 0},
}


@dataclass(frozen=True)
class DatasetSettings:
    scene: SceneSettings = field(default_factory=SceneSettings)
    sprite_style: Style | None = "twemoji"  # None writes no sprites
    picture_format: str = "png"  # A key of SAVE_OPTIONS.


DEFAULT_SETTINGS = DatasetSettings()


def write_dataset(
    folder: Path,
    *,
    scenes: int,
    seed: int = 0,
    training_rows: int = 2000,
    geometry: Geometry = PUBLISHED_GEOMETRY,
    settings: DatasetSettings = DEFAULT_SETTINGS,
) -> None:
    """Writes the problem under `folder/data`, and `truth.csv` and `figures.csv` beside it."""
    missions = write_tables(
        folder, test_rows=scenes, seed=seed, training_rows=training_rows, geometry=geometry
    )
    figures = _write_scenes(folder / "data" / "images", missions, seed, settings)
    figures.to_csv(folder / "figures.csv", index=False)
    agents = figures[figures["is_agent"]].rename(columns={"species": "agent"})
    agents[["id", "agent", "x", "y"]].to_csv(folder / "truth.csv", index=False)
    if settings.sprite_style:
        _write_sprites(folder / "data" / "sprites", settings.sprite_style)
    _write_credits(folder / "CREDITS.txt", settings)


def write_tables(
    folder: Path,
    *,
    test_rows: int,
    seed: int = 0,
    training_rows: int = 2000,
    geometry: Geometry = PUBLISHED_GEOMETRY,
) -> pd.DataFrame:
    """Writes the tables and `truth.csv`. Returns each test row's id and agent."""
    if test_rows < 1 or training_rows < 1:
        raise ValueError("a data set needs at least one training row and one test row")
    data = folder / "data"
    refuse_occupied(folder)
    data.mkdir(parents=True, exist_ok=True)

    train, _ = draw_missions(training_rows, 2 * seed, geometry)
    test, _ = draw_missions(test_rows, 2 * seed + 1, geometry)
    for name, table in (("train", train), ("test", test)):
        table.insert(0, "id", [f"{name}_{row:04d}" for row in range(len(table))])
    train.to_csv(data / "train.csv", index=False)
    test.drop(columns="agent").to_csv(data / "test.csv", index=False)
    sample = test[["id"]].assign(agent=AGENTS[0], x=0, y=0)
    sample.to_csv(data / "sample_submission.csv", index=False)
    truth = test[["id", "agent"]]
    truth.to_csv(folder / "truth.csv", index=False)
    return truth


def _write_scenes(
    folder: Path, missions: pd.DataFrame, seed: int, settings: DatasetSettings
) -> pd.DataFrame:
    folder.mkdir(exist_ok=True)
    rows = []
    for index, (name, agent) in enumerate(zip(missions["id"], missions["agent"], strict=True)):
        picture, figures = draw_scene(agent, seed, index, settings.scene)
        path = folder / f"{name}.{settings.picture_format}"
        picture.save(path, **SAVE_OPTIONS[settings.picture_format])
        rows += [{"id": name, "side": picture.width, **asdict(figure)} for figure in figures]
    return pd.DataFrame(rows)


def _write_sprites(folder: Path, style: Style) -> None:
    for species in AGENTS:
        (folder / species).mkdir(parents=True, exist_ok=True)
        for pose in range(len(POSES)):
            figure_picture(species, (), pose, style).save(folder / species / f"{pose}.png")


def _write_credits(path: Path, settings: DatasetSettings) -> None:
    used = [
        CREDITS[style] for style in STYLES if style in (settings.scene.style, settings.sprite_style)
    ]
    heading = "These pictures are generated from emoji, which were resized, tinted and added to."
    path.write_text("\n\n".join([heading, *used]) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a generated Spy-C data set.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--training-rows", type=int, default=2000)
    parser.add_argument("--style", choices=STYLES, default="twemoji")
    parser.add_argument("--sprite-style", choices=[*STYLES, "none"], help="default: as --style")
    parser.add_argument("--format", choices=SAVE_OPTIONS, default="png")
    parser.add_argument("--sides", type=int, nargs="+", help="default: the official mix")
    parser.add_argument("--dressed-decoys", type=float, default=SceneSettings.dressed_decoy_share)
    parser.add_argument("--backdrops", type=Path, help="pictures to stand on, in perspective")
    options = parser.parse_args()

    sides = dict.fromkeys(options.sides, 1.0) if options.sides else OFFICIAL_SIDES
    sprite_style = None if options.sprite_style == "none" else options.sprite_style or options.style
    try:
        scene = SceneSettings(
            options.style, sides, options.dressed_decoys, backdrops=options.backdrops
        )
        write_dataset(
            options.folder,
            scenes=options.scenes,
            seed=options.seed,
            training_rows=options.training_rows,
            settings=DatasetSettings(scene, sprite_style, options.format),
        )
    except (ValueError, FileExistsError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
