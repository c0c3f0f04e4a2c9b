import numpy as np
import pandas as pd
import pytest
from PIL import Image

from hideseek.generate import scenes, spyc
from hideseek.generate.art import STYLES, emoji_svg
from hideseek.generate.figures import OUTFITS, figure_picture
from hideseek.generate.missions import AGENTS, Geometry, draw_missions
from hideseek.generate.scenes import SceneSettings, draw_scene
from hideseek.generate.spyc import DatasetSettings, write_dataset

SHIFTED = Geometry(spiral_rate=-0.3, arms=4, phase=0.1, blob_radius=1.2, blob_share=0.2)
SMALL = DatasetSettings(SceneSettings(sides={512: 1}))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spyc")
    write_dataset(folder, scenes=3, training_rows=50, settings=SMALL)
    return folder


@pytest.fixture
def no_clutter(monkeypatch):
    monkeypatch.setattr(scenes, "CLUTTER_COUNT", 0)


def test_a_seed_fixes_the_missions_however_many_are_drawn():
    few, _ = draw_missions(20, 1)
    assert few.shape == (20, 13)
    assert few.equals(draw_missions(200, 1)[0].head(20))
    assert not few.equals(draw_missions(20, 2)[0])


@pytest.mark.parametrize("geometry", [Geometry(), SHIFTED, Geometry(structured=False)])
def test_the_posterior_is_calibrated_and_the_agents_balanced(geometry):
    table, probabilities = draw_missions(20_000, 0, geometry)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert table["agent"].value_counts(normalize=True).between(0.16, 0.24).all()
    assert 0.88 < (probabilities.idxmax(axis=1) == table["agent"]).mean() < 0.91

    chances = probabilities.to_numpy().ravel()
    outcomes = (table["agent"].to_numpy()[:, None] == np.array(AGENTS)).ravel()
    bands = np.digitize(chances, [0.05, 0.5, 0.85])
    for band in range(4):
        expected = chances[bands == band].sum()
        assert abs(outcomes[bands == band].sum() - expected) <= 3 * np.sqrt(expected)


@pytest.mark.parametrize("geometry", [Geometry(), SHIFTED])
def test_meeting_points_lie_in_the_blob_or_on_the_spiral(geometry):
    table, _ = draw_missions(4000, 0, geometry)
    points = (table["meeting_x"] + 1j * table["meeting_y"]).to_numpy()
    outside = points[abs(points) > geometry.blob_radius]
    assert len(outside) / len(points) == pytest.approx(1 - geometry.blob_share, abs=0.03)
    offset = np.log(abs(outside)) / geometry.spiral_rate - np.angle(outside)
    assert np.cos(geometry.arms * (offset - 2 * np.pi * geometry.phase)).mean() > 0.7


@pytest.mark.parametrize("style", STYLES)
def test_the_style_has_all_the_clutter(style):
    assert all("<svg" in emoji_svg(emoji, style) for group in scenes.CLUTTER for emoji in group)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("species", AGENTS)
def test_each_accessory_shows(species, style):
    first, second = OUTFITS[species]
    outfits = [(), (first,), (second,), (first, second)]
    assert len({figure_picture(species, worn, 0, style).tobytes() for worn in outfits}) == 4


def test_only_the_agent_is_dressed_among_its_species(no_clutter, monkeypatch):
    monkeypatch.setattr("hideseek.generate.scenes.TWIN_SHARE", 1)
    settings = SceneSettings(sides={256: 1}, dressed_decoy_share=1)
    _, (agent, twin, *decoys) = draw_scene("fox", 0, 0, settings)
    assert (agent.is_agent, agent.species, agent.accessories) == (True, "fox", 2)
    assert (twin.is_agent, twin.species, twin.accessories) == (False, "fox", 0)
    assert {decoy.species for decoy in decoys} == set(AGENTS) - {"fox"}
    assert all(decoy.accessories == 2 and not decoy.is_agent for decoy in decoys)


def test_the_truth_is_the_centre_of_a_mostly_visible_figure(tmp_path, monkeypatch):
    def marked_if_dressed(species, worn, pose, style):
        return Image.new("RGBA", (60, 90), "magenta" if len(worn) == 2 else "black")

    monkeypatch.setattr(scenes, "figure_picture", marked_if_dressed)
    scene = SceneSettings(sides={512: 1}, dressed_decoy_share=0)
    write_dataset(tmp_path, scenes=3, settings=DatasetSettings(scene, sprite_style=None))
    figures = pd.read_csv(tmp_path / "figures.csv").query("is_agent").set_index("id")
    for truth in pd.read_csv(tmp_path / "truth.csv").itertuples():
        pixels = np.asarray(Image.open(tmp_path / "data" / "images" / f"{truth.id}.png"))
        y, x = np.nonzero((pixels[..., [0, 2]].min(axis=2) > 190) & (pixels[..., 1] == 0))
        width, height = figures.loc[truth.id, ["width", "height"]]
        assert abs(np.median(x) - truth.x) < 0.15 * width
        assert abs(np.median(y) - truth.y) < 0.15 * height
        assert len(x) > 0.4 * width * height


def test_a_scene_does_not_depend_on_the_size_of_the_data_set(dataset, tmp_path):
    write_dataset(tmp_path, scenes=2, training_rows=10, settings=SMALL)
    scene = "data/images/test_0001.png"
    assert (tmp_path / scene).read_bytes() == (dataset / scene).read_bytes()


def test_the_files_agree_and_keep_the_answers_out_of_the_data(dataset):
    train, test = (pd.read_csv(dataset / "data" / f"{name}.csv") for name in ("train", "test"))
    sample = pd.read_csv(dataset / "data" / "sample_submission.csv")
    truth = pd.read_csv(dataset / "truth.csv")
    pictures = sorted(path.stem for path in (dataset / "data" / "images").iterdir())
    assert list(test["id"]) == list(truth["id"]) == list(sample["id"]) == pictures
    assert list(truth) == list(sample) == ["id", "agent", "x", "y"]
    assert list(train) == [*test, "agent"]
    assert not test["budget"].isin(train["budget"]).any()
    assert "CC BY 4.0" in (dataset / "CREDITS.txt").read_text(encoding="utf-8")


def test_each_species_has_five_different_transparent_sprites(dataset):
    for species in AGENTS:
        sprites = [Image.open(path) for path in (dataset / "data" / "sprites" / species).iterdir()]
        assert len({sprite.tobytes() for sprite in sprites}) == 5
        assert all(sprite.getchannel("A").getextrema() == (0, 255) for sprite in sprites)


@pytest.mark.parametrize("picture_format", ["jpeg", "webp"])
def test_the_command_line_sets_format_size_and_style(
    picture_format, tmp_path, monkeypatch, no_clutter
):
    options = (
        f"--scenes 1 --sides 300 --style openmoji --sprite-style none --format {picture_format}"
    )
    monkeypatch.setattr("sys.argv", ["spyc", str(tmp_path), *options.split()])
    spyc.main()
    picture = Image.open(tmp_path / "data" / "images" / f"test_0000.{picture_format}")
    assert (picture.format, picture.size) == (picture_format.upper(), (300, 300))
    assert not (tmp_path / "data" / "sprites").exists()
    assert "CC BY-SA 4.0" in (tmp_path / "CREDITS.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        (Geometry, {"spiral_rate": 0}),
        (Geometry, {"disc_radius": 1.5}),
        (SceneSettings, {"sides": {}}),
        (SceneSettings, {"dressed_decoy_share": 15}),
    ],
)
def test_impossible_settings_are_refused(settings, values):
    with pytest.raises(ValueError):
        settings(**values)


def test_on_backdrops_figures_stand_in_perspective(tmp_path):
    Image.new("RGB", (900, 700), (10, 200, 90)).save(tmp_path / "meadow.png")
    settings = SceneSettings(sides={512: 1}, backdrops=tmp_path)
    scenes = [draw_scene("fox", 0, index, settings) for index in range(6)]
    sizes = np.array([(one.y, max(one.width, one.height)) for _, own in scenes for one in own])
    assert np.corrcoef(sizes.T)[0, 1] > 0.9
    assert 0.025 * 512 < sizes[:, 1].min() < sizes[:, 1].max() / 3 < 0.08 * 512
    assert (np.asarray(scenes[0][0]) == (10, 200, 90)).all(axis=2).mean() > 0.5
