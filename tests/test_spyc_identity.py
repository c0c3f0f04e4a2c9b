"""The table's targets, through the workflow, with no pictures and no sample submission."""

import pandas as pd
import pytest

from hideseek import IdentityClassifier
from hideseek.generate.spyc import write_tables
from hideseek.io.files import read_json
from running import last_message, read_csv, run

NAMES = {"beaver": "Équipe A", "fox": "007", "pigeon": "NA", "rabbit": "b, c", "raccoon": "-1"}


def check_the_inputs_of_the_fusion(folder):
    work = folder / "results/work/spyc"
    probabilities = pd.read_parquet(work / "probabilities.parquet")
    assert probabilities.idxmax(axis="columns").to_dict() == read_json(work / "agents.json")
    train = pd.read_csv(folder / "data/train.csv", sep=";", encoding="cp1252", na_filter=False)
    shares = train["agent"].value_counts(normalize=True).to_dict()
    assert read_json(work / "prior.json") == pytest.approx(shares)


def test_identity_takes_any_labels(tmp_path):
    write_tables(tmp_path, test_rows=300, training_rows=400)
    (tmp_path / "data/sample_submission.csv").unlink()
    for file in (tmp_path / "data/train.csv", tmp_path / "truth.csv"):
        read_csv(file).replace(NAMES).to_csv(file, index=False, sep=";", encoding="cp1252")

    output = run(tmp_path, "spyc_identity", spyc_data="data", spyc_truth="truth.csv")

    identity = read_csv(tmp_path / "results/spyc/identity.csv")
    assert identity.columns.tolist() == ["id", "agent", *sorted(NAMES.values())]
    assert identity["id"].tolist() == read_csv(tmp_path / "data/test.csv")["id"].tolist()
    probabilities = identity.iloc[:, 2:].astype(float)
    assert probabilities.idxmax(axis="columns").tolist() == identity["agent"].tolist()
    assert float(read_csv(tmp_path / "results/spyc/identity_score.csv")["value"][0]) > 0.75
    assert "Point (meeting_x, meeting_y): a spiral around" in output
    assert "NO BETTER THAN CHANCE" not in output
    check_the_inputs_of_the_fusion(tmp_path)
    train = pd.read_csv(tmp_path / "data/train.csv", sep=";", encoding="cp1252", na_filter=False)
    model = IdentityClassifier().fit(train.drop(columns="agent"), train["agent"])
    in_python = model.predict_proba(pd.read_csv(tmp_path / "data/test.csv"))
    assert in_python == pytest.approx(probabilities.to_numpy(), abs=1e-7)

    # The other recipe, in the same folder, must not keep these answers.
    output = run(
        tmp_path, "spyc_identity", spyc_data="data", spyc_truth="truth.csv", recipe="editorial"
    )

    assert not read_csv(tmp_path / "results/spyc/identity.csv").equals(identity)
    assert float(read_csv(tmp_path / "results/spyc/identity_score.csv")["value"][0]) > 0.55
    assert "Meeting point: (meeting_x, meeting_y), spiral rate 0.1" in output
    assert "NO BETTER THAN CHANCE" not in output
    check_the_inputs_of_the_fusion(tmp_path)

    # The cast lacks these labels, and that shows before any model is fetched.
    output = run(tmp_path, "spyc_submission", fails=True, spyc_data="data", recipe="editorial")
    assert "spyc_cast" in last_message(output)
    assert not list(tmp_path.glob("results/logs/prepare*"))


@pytest.mark.slow
def test_the_comparison_has_every_row_and_geometry_wins(tmp_path):
    write_tables(tmp_path, test_rows=5, training_rows=200)
    train = read_csv(tmp_path / "data/train.csv")
    train.iloc[3, 1:-1] = ""
    train.to_csv(tmp_path / "data/train.csv", index=False)

    run(tmp_path, "spyc_cv", spyc_data="data")

    accuracy = read_csv(tmp_path / "results/spyc/cv.csv").set_index("published")["accuracy"]
    assert len(accuracy) == 11
    assert float(accuracy["0.85"]) > float(accuracy["0.55"]) + 0.1
    # The best recipe's row has no published figure.
    assert float(accuracy[""]) > float(accuracy["0.55"]) + 0.1
