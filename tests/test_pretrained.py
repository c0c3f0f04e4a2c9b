"""The installed package's demo and `find`, with the real OWL-ViT and SigLIP."""

import json
import math

import pytest

from installation import FOR_REAL_MODELS, call
from running import ROOT, read_csv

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


def test_find_answers_the_readmes_question_and_heeds_colours(installed, tmp_path):
    def count(sentence, places, *options):
        command = [installed.bin / "hideseek", "find", ROOT / "docs/scene.jpg", sentence, "--json"]
        output = call(*command, *options, folder=tmp_path, **FOR_REAL_MODELS)
        rows = json.loads(output[output.index("[") :])
        points = [(row["x"], row["y"]) for row in rows if row["confidence"] >= 0.5]
        return sum(any(math.dist(one, place) < 45 for one in points) for place in places)

    dogs = [(435, 84), (262, 304), (481, 260), (599, 445), (709, 734), (160, 260)]
    drums = [(558, 118), (590, 340), (735, 488), (900, 740)]
    assert count("a raccoon", [(410, 335)]) == 1
    # Two more dogs and a third red drum are near the threshold, where the CPU's rounding decides.
    assert count("a dog", dogs, "--all") >= 2
    assert count("a drum", drums, "--all") >= 3
    assert count("a red drum", drums, "--all") >= 2
    assert count("a blue drum", drums, "--all") == 0
