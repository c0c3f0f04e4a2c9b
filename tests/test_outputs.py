"""hideseek deletes or replaces only what it can show that it wrote."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from hideseek.io.outputs import new_file, writing

NAMES = ["marks.csv", "crops/1.png", "crops/deep/2.png"]
USERS_NAMES = [*NAMES, "crops/.notes", "crops/caf\udce9\r{x}.txt", "other.txt"]


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@given(st.lists(st.sampled_from(["run", "run", "forget", *USERS_NAMES]), max_size=10))
def test_users_files_survive_any_sequence_of_runs_and_edits(steps):
    with tempfile.TemporaryDirectory() as temporary:
        folder, unsaved, saved = Path(temporary), {}, set()
        for number, step in enumerate([*steps, "run"]):
            if step == "run":
                with writing(folder, "marks.csv", "crops"):
                    for name in NAMES:
                        write(folder / name, f"ours {number}")
                saved |= {unsaved.pop(name) for name in list(unsaved) if name != "other.txt"}
            elif step == "forget":
                (folder / ".hideseek-written.json").unlink(missing_ok=True)
            else:
                unsaved[step] = f"mine {number}"
                write(folder / step, unsaved[step])

        texts = {file.read_text() for file in folder.rglob("*") if file.is_file()}
        assert {text for text in texts if text.startswith("mine")} == saved | {*unsaved.values()}
        if "forget" not in steps:
            assert {text for text in texts if text.startswith("ours")} == {f"ours {len(steps)}"}


def test_a_link_is_kept_aside_and_named_and_its_target_is_untouched(tmp_path, capsys):
    write(tmp_path / "album/1.png", "mine")
    (tmp_path / "crops").symlink_to("album")
    with writing(tmp_path, "crops"):
        write(tmp_path / "crops/1.png", "ours")
    [kept] = tmp_path.glob("crops.edited-*")
    assert (kept / "1.png").read_text() == (tmp_path / "album/1.png").read_text() == "mine"
    assert kept.name in capsys.readouterr().err


def test_a_new_file_never_takes_a_used_name(tmp_path):
    (tmp_path / "p.jpg").symlink_to("nowhere")
    assert [new_file(tmp_path / "p.jpg").name for _ in range(2)] == ["p_2.jpg", "p_3.jpg"]
