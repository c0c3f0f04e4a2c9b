"""Time both recipes of both problems as whole commands, beside the baseline and the floor.

Each run starts with empty results and an empty picture cache. Only fetching and converting the
models, with their vocabulary, is left out.
Without data of your own, it is generated once and kept in the folder.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from baseline import time_plain_passes
from PIL import Image
from shortfall import search_figures
from workflow import DEFAULTS, SNAKEMAKE

from hideseek.config import MODEL_PAIRS
from hideseek.generate import creatures, spyc
from hideseek.generate.scenes import SceneSettings
from hideseek.io.files import read_json
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.parallel import in_parallel
from hideseek.io.pixels import decode, measure
from hideseek.io.sources import Source
from hideseek.models.runtime import load_classifier
from hideseek.pages.report.stages import read_usages

# Other art than the demo's, with about one fully dressed decoy in a scene.
SCENES = spyc.DatasetSettings(
    SceneSettings("openmoji", dressed_decoy_share=0.2), sprite_style="openmoji"
)
SEED = 11
DECODED_SAMPLE = 60


@dataclass
class Run:
    problem: str
    folder: Path
    cores: int
    config: dict[str, object]
    cpu_seconds: float = 0  # Of the last run from nothing. Snakemake only samples each job's.

    def command(self, *arguments: str) -> list[str]:
        settings = [f"{key}={value}" for key, value in self.config.items() if value]
        options = ["-d", str(self.folder), "-j", str(self.cores), "--config", *settings]
        return [*SNAKEMAKE, f"{self.problem}_submission", *arguments, *options]

    def time(self, *arguments: str) -> float:
        started = time.perf_counter()
        finished = subprocess.run(self.command(*arguments), capture_output=True, text=True)
        if finished.returncode:
            sys.exit(finished.stderr)
        return time.perf_counter() - started

    def time_afresh(self) -> float:
        shutil.rmtree(self.folder, ignore_errors=True)
        before = sum(os.times()[2:4])
        seconds = self.time()
        self.cpu_seconds = sum(os.times()[2:4]) - before
        return seconds

    def stages(self) -> pd.DataFrame:
        jobs = pd.DataFrame(read_usages(self.folder.glob("results/logs/*.tsv"))).sort_values(
            "started"
        )
        stages = jobs.assign(ended=jobs["started"] + jobs["seconds"]).groupby("stage", sort=False)
        span = stages["ended"].max() - stages["started"].min()
        cpu, peak = stages["cpu_seconds"].sum(), stages["peak_mb"].max()
        return pd.DataFrame({"seconds": span, "CPU seconds": cpu, "peak MB": peak})

    def figures(self, seconds: float) -> dict[str, float]:
        stages = self.stages()
        print(f"\n{self.folder.name}, by stage:\n{stages.round(1).to_string()}", flush=True)
        score = self.folder / "results" / self.problem / "score.csv"
        cached = sum(file.stat().st_size for file in self.folder.glob("cache/**/*.*"))
        return {
            "score": pd.read_csv(score)["value"][0] if score.exists() else float("nan"),
            "seconds": seconds,
            "CPU seconds": self.cpu_seconds,
            "peak MB of a job": stages["peak MB"].max(),
            "cache MB": cached / 2**20,
            "seconds for a rerun with nothing changed": self.time(),
        }


def time_decoding(source: Source, files: list[str], cores: int) -> float:
    sample = files[:: max(1, len(files) // DECODED_SAMPLE)]
    started = time.perf_counter()
    list(in_parallel(lambda file: decode(source.read(file), file).shape, sample, cores))
    return (time.perf_counter() - started) * len(files) / len(sample)


def time_for_a_scene(run: Run, files: list[str]) -> float:
    """The scan and the search log each scene's time, and each core takes a scene of its own."""
    logs = (log.read_text("utf-8") for log in run.folder.glob("results/logs/spyc_s*_*.log"))
    times, counted = re.findall(r"([\d.]+) s for (.+)", "".join(logs)), set(files)
    return sum(float(time) for time, file in times if file in counted) / len(files) / run.cores


def time_replacing(run: Run, picture: Path) -> float:
    original = picture.read_bytes()
    try:
        Image.open(picture).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(picture)
        return run.time()
    finally:
        picture.write_bytes(original)


def time_resuming(whole: Run, killed_after: float) -> float:
    run = replace(whole, folder=whole.folder.with_name("killed"))
    shutil.rmtree(run.folder, ignore_errors=True)
    with subprocess.Popen(
        run.command(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            time.sleep(killed_after)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    seconds = run.time()
    if len({(one.folder / "results/spyc/submission.csv").read_bytes() for one in (whole, run)}) > 1:
        sys.exit(f"The resumed run in {run.folder} has other answers than the unbroken one.")
    return seconds


def bench_spyc(given: argparse.Namespace) -> None:
    data, truth = given.spyc_data, given.spyc_truth
    if not data:
        generated = given.folder / f"scenes-{given.scenes}"
        data, truth = generated / "data", generated / "truth.csv"
        if not (generated / "CREDITS.txt").exists():  # Which is written last.
            shutil.rmtree(generated, ignore_errors=True)
            spyc.write_dataset(generated, scenes=given.scenes, seed=SEED, settings=SCENES)
    config = {"spyc_data": data, "spyc_truth": truth, "models": given.models}
    warm_up = Run("spyc", given.folder / "models", given.cores, config)
    warm_up.time("--until", "prepare_model")
    _ = load_classifier(MODEL_PAIRS[given.models]["classifier"]).vocabulary  # Encoded only once.
    index = read_json(warm_up.folder / "results/work/spyc/index.json")
    source, files = Source(str(data), "spyc_data"), [*filter(None, index["pictures"].values())]
    passes = time_plain_passes(*MODEL_PAIRS[given.models].values(), given.cores)
    baseline = passes.for_scenes([max(measure(source.read(file), file)) for file in files])
    floor = time_decoding(source, files, given.cores)

    columns = {}
    for recipe in given.recipes:
        run = Run("spyc", given.folder / f"spyc-{recipe}", given.cores, config | {"recipe": recipe})
        seconds = run.time_afresh()
        figures = run.figures(seconds) | {"times as fast as the baseline": baseline / seconds}
        if truth and truth.with_name("figures.csv").exists():
            figures |= search_figures(run.folder / "results", truth.with_name("figures.csv"))
        shutil.copytree(run.folder / "results/logs", run.folder / "first logs")
        if given.kill_at:
            figures["seconds to resume"] = time_resuming(run, given.kill_at * seconds)
        # The first scenes are partly searched beforehand, to teach with or to check the precision.
        if later := files[DEFAULTS["teaching_scenes"] :]:
            one_more = time_for_a_scene(run, later)
            figures["fixed seconds"] = seconds - one_more * len(files)
            figures["seconds for one more scene"] = one_more
            if not given.spyc_data:  # The user's own data is never written to.
                figures["seconds after replacing a picture"] = time_replacing(run, data / later[-1])
        columns[recipe] = figures
    print(f"\nSpy-C: {len(files)} scenes, {given.models}, {given.cores} cores")
    print(f"baseline: {baseline:.0f} s, at {passes.tile:.2f} s a tile and {passes.crop:.3f} a crop")
    print(f"floor, decoding alone: {floor:.0f} s\n{pd.DataFrame(columns).round(2).to_string()}")


def bench_creatures(given: argparse.Namespace) -> None:
    data, truth = given.creatures_data, given.creatures_truth
    if not data:
        generated = given.folder / f"images-{given.images}"
        data, truth = generated / "data", generated / "truth.csv"
        shutil.rmtree(generated, ignore_errors=True)
        creatures.write_dataset(generated, images=given.images, seed=SEED)
    columns = {}
    for recipe in given.recipes:
        config = {"creatures_data": data, "creatures_truth": truth, "recipe": recipe}
        run = Run("creatures", given.folder / f"creatures-{recipe}", given.cores, config)
        columns[recipe] = run.figures(run.time_afresh())
    source = Source(str(data), "creatures_data")
    files = source.names(PICTURE_SUFFIXES)
    print(f"\nCreatures: {len(files)} images, {given.cores} cores")
    print(f"floor, decoding alone: {time_decoding(source, files, cores=1):.1f} s on one core")
    print(pd.DataFrame(columns).round(4).to_string())


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    benches = {"spyc": bench_spyc, "creatures": bench_creatures}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=path, default="results/bench")
    parser.add_argument("--problems", nargs="+", choices=benches, default=list(benches))
    parser.add_argument("--recipes", nargs="+", default=["editorial", "best"])
    parser.add_argument("--models", choices=MODEL_PAIRS, default="owlvit-siglip")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--scenes", type=int, default=100, help="to generate")
    parser.add_argument("--images", type=int, default=5000, help="to generate")
    parser.add_argument("--kill-at", type=float, help="a share of Spy-C's time, then resume it")
    for name in ("spyc-data", "spyc-truth", "creatures-data", "creatures-truth"):
        parser.add_argument(f"--{name}", type=path)
    given = parser.parse_args()
    for problem in given.problems:
        benches[problem](given)


if __name__ == "__main__":
    main()
