"""The installed package's demo, with the real OWL-ViT and SigLIP."""

import pytest

from running import read_csv

pytestmark = pytest.mark.pretrained


def test_the_demo_finds_the_agents_in_int8(installed, tmp_path):
    output = installed.run(tmp_path, "demo", real_models=True, every=1)
    demo = tmp_path / "results/demo"
    scores = read_csv(demo / "spyc/score.csv").set_index("measure")["value"]
    assert float(scores["d"]) >= 0.6
    assert "Spy-C, scored against" in output
    assert "Creatures, scored against" in output
    assert float(read_csv(demo / "creatures/score.csv")["value"][0]) >= 0.95
    pages = [demo / page for page in ("spyc/review.html", "spyc/report.html")]
    assert all(page.exists() and page.as_uri() in output[-1000:] for page in pages)
    assert "in int8 and int8" in (demo / "logs/spyc_teach.log").read_text()
