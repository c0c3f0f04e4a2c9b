import pytest

from hideseek.config import Settings, as_typed, validate_config
from hideseek.errors import UserError
from hideseek.search.cast import AGENTS, Cast, cast_from_setting, read_cast
from running import DEFAULTS, last_message, run


def test_config_yaml_and_the_schema_agree():
    assert DEFAULTS.keys() == Settings.model_fields.keys()
    assert validate_config(DEFAULTS).model_for("detector") == "google/owlv2-base-patch16-ensemble"
    assert "siglip" in validate_config(DEFAULTS).model_for("classifier", "locate")


@pytest.mark.parametrize(
    "change",
    [
        {"every": 0},
        {"every": True},
        {"models": "yolo"},
        {"prompt": "a drawing"},
        {"spyc_truth": "nowhere.csv"},
        {"spyc_meeting_point": "x"},
        {"results": "{a}"},
    ],
)
def test_a_bad_value_is_named(change):
    with pytest.raises(UserError, match=f"{next(iter(change))}: "):
        validate_config(DEFAULTS | change)


def test_an_unknown_key_stops_the_workflow_with_one_line(tmp_path):
    output = run(tmp_path, "spyc_submission", fails=True, spyc_dat="data")
    assert last_message(output) == "'spyc_dat' is not a setting. Did you mean 'spyc_data'?\n"
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("characters: [", "not valid YAML"),
        ("", "is empty"),
        ("characters:\n  a: {kind: x}\n  a: {kind: y}", "'a' is there twice.*line 3"),
        ("characters: {Wally: {wears: [a hat]}}", "characters.Wally.kind: Field required"),
        ("characters: {a: {kind: x}, b: {kind: y, aliases: A}}", "'A' names two characters"),
    ],
)
def test_a_bad_cast_is_named(tmp_path, text, message):
    (tmp_path / "cast.yaml").write_text(text)
    with pytest.raises(UserError, match=rf"(?s)cast\.yaml.*{message}"):
        read_cast(tmp_path / "cast.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_cast_as_people_type_and_save_it(tmp_path, encoding):
    text = "characters:\r\n  No:\u00a0{kind: un\u00a0garçon, aliases: 007, wears: null}\r\n"
    (tmp_path / "cast.yaml").write_bytes(text.encode(encoding))
    assert read_cast(tmp_path / "cast.yaml").model_dump()["characters"] == {
        "No": {"kind": "un garçon", "wears": [], "aliases": ["007"]}
    }


def test_a_noun_that_is_also_a_folder_gets_a_remedy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dog").mkdir()
    with pytest.raises(UserError, match='"cast=a dog"'):
        cast_from_setting("dog")
    assert list(cast_from_setting("a dog").characters) == ["a dog"]


def test_paths_stay_as_they_are_typed():
    typed = ["spyc_data=2026_01", "results=set #2", "every=4", "spyc_points=[a, b]", "recipe="]
    assert as_typed(typed) == {"spyc_data": "2026_01", "results": "set #2"}
    settings = validate_config(DEFAULTS | as_typed(["spyc_data=~Downloads/a", "spyc_truth=null"]))
    assert (settings.spyc_data, settings.spyc_truth) == ("~Downloads/a", None)


def test_a_name_without_letters_is_only_itself():
    cast = Cast(characters={"🐰": {"kind": "a rabbit"}, "🦊": {"kind": "a fox"}})
    assert [cast.character_called(label) for label in ("🦊", "")] == ["🦊", None]
    assert cast.characters_in("s.png") == []


@pytest.mark.parametrize("label", ["Raccoon", "RATON-LAVEUR", "raton_laveur", "RatonLaveur"])
def test_agents_answer_to_either_language(label):
    assert read_cast(AGENTS).character_called(label) == "raccoon"
