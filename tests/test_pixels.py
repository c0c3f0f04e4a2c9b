import io
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_FORMATS
from hideseek.io.pixels import EXIF_ORIENTATION, decode, has_more_frames, read_picture

RED_ON_THE_LEFT = np.full((32, 64, 3), 255, np.uint8)
RED_ON_THE_LEFT[:, :32] = (200, 30, 30)
WRITABLE_FORMATS = [kind for kind in PICTURE_FORMATS if kind != "HEIF"]


def saved(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **({} if kind == "TIFF" else {"quality": 100}) | options)
    return content.getvalue()


def assert_looks_like(pixels, expected):
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    assert np.abs(pixels.astype(int) - expected).mean() < 4


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, "RGB") for kind in WRITABLE_FORMATS),
        *((kind, "P") for kind in ("PNG", "TIFF", "BMP", "GIF")),
        *(("TIFF", mode) for mode in ("CMYK", "LAB", "YCbCr")),
        ("JPEG", "CMYK"),
    ],
)
def test_formats_and_modes(kind, mode):
    image = Image.fromarray(RED_ON_THE_LEFT).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert_looks_like(decode(saved(image, kind), "scene"), RED_ON_THE_LEFT)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "GIF", "AVIF"])
def test_transparency_shows_white(kind):
    pixels = np.zeros((32, 64, 4), np.uint8)
    pixels[:, :32] = (200, 30, 30, 255)
    assert_looks_like(decode(saved(Image.fromarray(pixels), kind), "scene"), RED_ON_THE_LEFT)


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "PNG", "WEBP"])
def test_the_first_of_several_frames_is_read(kind):
    frames = {"save_all": True, "append_images": [Image.new("RGB", (64, 32))]}
    content = saved(Image.fromarray(RED_ON_THE_LEFT), kind, **frames)
    assert_looks_like(decode(content, "scene"), RED_ON_THE_LEFT)
    assert has_more_frames(content, "scene")
    assert not has_more_frames(saved(Image.fromarray(RED_ON_THE_LEFT), kind), "scene")


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_the_fast_decoders_give_pillows_pixels(kind, mode):
    noise = np.random.default_rng(0).integers(256, size=(31, 45, 3), dtype=np.uint8)
    content = saved(Image.fromarray(noise).convert(mode), kind, lossless=True)
    assert np.array_equal(decode(content, "scene"), noise)


def test_a_png_with_a_transparent_colour_or_sixteen_bits():
    keyed = saved(Image.new("RGB", (6, 4), (1, 2, 3)), "PNG", transparency=(1, 2, 3))
    assert_looks_like(decode(keyed, "scene"), np.full((4, 6, 3), 255))
    deep = imagecodecs.png_encode(np.full((4, 6, 3), 100 * 257, np.uint16))
    assert_looks_like(decode(deep, "scene"), np.full((4, 6, 3), 100))


def test_long_metadata_is_read_up_to_a_limit(monkeypatch):
    def with_history(length):
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", "x" * length, zip=True)
        return saved(Image.fromarray(RED_ON_THE_LEFT), "PNG", pnginfo=text)

    assert_looks_like(decode(with_history(2**22), "scene"), RED_ON_THE_LEFT)
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", 2**10)
    with pytest.raises(UserError, match="scene has metadata over the limit"):
        decode(with_history(2**11), "scene")


@pytest.mark.parametrize(
    ("kind", "grey"),
    [
        ("PNG", np.uint8(100)),
        ("PNG", np.uint16(100 * 257)),
        *(("TIFF", grey) for grey in (np.int32(100), np.int32(100 * 257), np.float32(100 / 255))),
    ],
)
def test_grey_of_any_depth(kind, grey):
    content = saved(Image.fromarray(np.full((4, 6), grey)), kind)
    assert_looks_like(decode(content, "scene"), np.full((4, 6, 3), 100))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "AVIF"])
def test_a_turned_picture_is_put_upright(kind):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    content = saved(Image.fromarray(np.rot90(RED_ON_THE_LEFT)), kind, exif=exif)
    if kind == "PNG":  # Its orientation may follow its pixels.
        start, end = content.index(b"eXIf") - 4, content.index(b"IDAT") - 4
        moved = content[:start] + content[end:-12] + content[start:end] + content[-12:]
        assert np.array_equal(decode(moved, "scene"), RED_ON_THE_LEFT)
    assert_looks_like(decode(content, "scene"), RED_ON_THE_LEFT)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_read_whatever_the_other_tags_hold(orientation):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION], exif[0x010F] = orientation, "maker"
    content = saved(
        Image.fromarray(RED_ON_THE_LEFT[:, 20:] * np.tri(32, 44, dtype=np.uint8)[..., None]),
        "JPEG",
        exif=exif,
    )
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    text_as_resolution = content.replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02", 1)
    assert text_as_resolution != content
    assert (decode(text_as_resolution, "scene") == expected).all()


@pytest.mark.parametrize("share", [0.01, 0.95])
@pytest.mark.parametrize("kind", WRITABLE_FORMATS)
def test_a_cut_file_is_named_and_never_half_shown(kind, share):
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    content = saved(Image.fromarray(noise), kind)
    with pytest.raises(UserError, match="scene_7 is not a whole"):
        decode(content[: int(share * len(content))], "scene_7")


@pytest.mark.parametrize("size", [(14000, 14000), (40000, 1)])
def test_a_picture_past_the_limit_is_refused(size):
    with pytest.raises(UserError, match="huge is over the limit"):
        decode(saved(Image.new("1", size), "PNG"), "huge")


def test_a_phones_heic_is_read_upright():
    path = Path(__file__).parent / "fixtures/turned.heic"
    assert_looks_like(read_picture(path)[0], RED_ON_THE_LEFT)
    with pytest.raises(UserError, match="cut is not a whole"):
        decode(path.read_bytes()[:-40], "cut")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options):
    noise = np.random.default_rng(0).integers(256, size=(48, 48, 3), dtype=np.uint8)
    content = saved(Image.fromarray(noise), "JPEG", **options)
    for lost in (1, 2):
        assert np.array_equal(decode(content[:-lost], "scene"), decode(content, "scene"))
    at_restart = [content.rindex(b"\xff\xd3")] if "restart_marker_blocks" in options else []
    for length in [*range(len(content) // 2, len(content) - 20, 97), *at_restart]:
        with pytest.raises(UserError, match="scene is not a whole"):
            decode(content[:length], "scene")


def test_every_way_to_pass_a_picture_gives_the_same_pixels(tmp_path):
    rgba = np.random.default_rng(0).integers(256, size=(9, 7, 4), dtype=np.uint8)
    image, path = Image.fromarray(rgba.copy()), tmp_path / "scene.png"
    image.save(path)
    expected = np.asarray(Image.alpha_composite(Image.new("RGBA", (7, 9), "white"), image))[..., :3]
    with path.open("rb") as file:
        for picture in (path, str(path), path.read_bytes(), file, file, image, rgba):
            pixels, alpha = read_picture(picture)
            assert np.array_equal(pixels, expected)
            assert np.array_equal(alpha, rgba[..., 3])
    assert np.array_equal(rgba, image)


@pytest.mark.parametrize("mode", Image.MODES)
def test_a_pil_image_of_any_mode(mode):
    if mode.startswith("I;16"):
        image = Image.frombytes(mode, (6, 4), b"\xff" * 48)
    else:
        image = Image.new("LA" if mode == "La" else "RGB", (6, 4), "white").convert(mode)
    assert_looks_like(read_picture(image)[0], np.full((4, 6, 3), 255))


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (None, "of type NoneType"),
        (["a.png", "b.png"], "of type list"),
        (io.StringIO("text"), "of type StringIO"),
        (np.zeros((4, 6, 3)), "array of float64"),
        (np.zeros((3, 8, 6), np.uint8), r"shape \(3, 8, 6\)"),
        ("missing.png", "Cannot read missing.png"),
    ],
)
def test_what_is_no_picture_is_named(picture, message):
    with pytest.raises(UserError, match=message):
        read_picture(picture)
