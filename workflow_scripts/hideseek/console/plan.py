"""What the console says before a run's slow work, and after the run."""

import argparse
import csv
import json
import shlex
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hideseek.config import Settings
from hideseek.console.forecast import SLOW_RULES, forecast


@dataclass
class Plan:
    settings: Settings
    spyc_scope: str  # The folder of Spy-C's answers, inside the results.
    submission: str  # Their file's name.
    # Snakemake knows these two only after it has read the Snakefile.
    targets: Callable[[], Iterable[str]]
    cpu_cores: Callable[[], int | None]  # None on a GPU or a cluster, where we have no timings.
    folder: Path = field(default_factory=Path.cwd)
    has_forecast: bool = False

    def forecast(self, rule: str, planned: Collection[str]) -> str | None:
        """Returns how long the search will take, when its first slow rule starts."""
        if rule not in SLOW_RULES or self.has_forecast or not (cores := self.cpu_cores()):
            return None
        self.has_forecast = True
        problem = rule.partition("_")[0]
        index = self.folder / self.settings.results / "work" / problem / "index.json"
        listed = json.loads(index.read_bytes())["pictures" if problem == "spyc" else "scenes"]
        pictures = len(range(0, len(listed), self.settings.every))
        own = [name for name in planned if name.startswith(problem)]
        return forecast(own, pictures, self.settings, cores)

    def ending(self, home: Path) -> str:
        """Says where the results are, as seen from the folder `home`, and what to do next."""
        results = Path(self.settings.results)
        shown = results if home == self.folder else self.folder / results
        targets = sorted(self.targets()) or ["spyc_submission"]
        rows: dict[tuple[str, str], None] = {}
        for what, name in (item for target in targets for item in self._files(target).items()):
            path = self.folder / results / name
            if not path.exists():
                continue
            if "score" in what or "accuracy" in what:
                rows[what, _headline(path)] = None
            else:
                rows[what, path.as_uri() if path.suffix == ".html" else str(shown / name)] = None
        lines = [f"  {what:<20} {text}" for what, text in rows]
        return "\n".join(lines + (self._next_step(*targets) if len(targets) == 1 else []))

    def _files(self, target: str) -> dict[str, str]:
        """Names a target's results. A score that this run did not ask for may be an old one."""
        settings, scope = self.settings, self.spyc_scope
        spyc = {"Spy-C's answers": f"{scope}/{self.submission}"}
        identity = {"Spy-C's agents": "spyc/identity.csv"}
        creatures = {"Creatures' answers": "creatures/submission.csv"}
        if settings.recipe != "editorial":
            spyc["estimated score"] = f"{scope}/best/estimate.csv"
        scored = spyc | ({"score": f"{scope}/score.csv"} if settings.spyc_truth else {})
        if settings.spyc_truth:
            identity["accuracy"] = "spyc/identity_score.csv"
        if settings.creatures_truth:
            creatures["accuracy"] = "creatures/score.csv"
        located = "locate" + scope.removeprefix("spyc")
        return {
            "spyc_submission": scored,
            "spyc_identity": identity,
            "spyc_cv": {"Spy-C's models": "spyc/cv.csv"},
            "spyc_review": spyc
            | {"corrected answers": f"{scope}/corrected_{self.submission}"}
            | {"review page": f"{scope}/review.html"},
            "spyc_report": scored | {"Spy-C's report": f"{scope}/report.html"},
            "creatures_submission": creatures,
            "creatures_cv": {"Creatures' models": "creatures/cv.csv"},
            "creatures_report": creatures | {"Creatures' report": "creatures/report.html"},
            "locate": {"sightings": f"{located}/sightings.csv", "drawings": f"{located}/pictures"},
            "locate_review": {"corrected sightings": f"{located}/corrected_sightings.csv"}
            | {"review page": f"{located}/review.html"},
        }.get(target, {})

    def _next_step(self, target: str) -> list[str]:
        if target == "spyc_submission" and self.settings.every > 1:
            return ["That was a trial. Next, answer every mission:", _command(target, "every=1")]
        steps = {
            "spyc_submission": ("check the answers by eye", "spyc_review"),
            "spyc_identity": ("find the agents in the pictures", "spyc_submission"),
            "creatures_submission": ("see how the answers came about", "creatures_report"),
            "locate": ("check the sightings by eye", "locate_review"),
        }
        if target not in steps:
            return []
        purpose, following = steps[target]
        return [f"Next, {purpose}:", _command(following)]


def _headline(scores: Path) -> str:
    first = next(csv.DictReader(scores.read_text("utf-8").splitlines()))
    value, low, high = (float(first[column]) for column in ("value", "low", "high"))
    places = 1 if first["measure"] == "score" else 3
    return f"{value:.{places}f} (95% interval {low:.{places}f} to {high:.{places}f})"


def _command(target: str, *settings: str) -> str:
    """Repeats this run's command for another target, without flags such as --forceall."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flags in ("-j --jobs", "-c --cores", "-d --directory", "-s --snakefile", "--profile"):
        parser.add_argument(*flags.split(), dest=flags.split()[0], nargs="?")
    for flags in ("--sdm", "--default-resources", "--configfile --configfiles", "--config -C"):
        parser.add_argument(*flags.split(), dest=flags.split()[0], nargs="*")
    given = vars(parser.parse_known_args()[0])
    changed = tuple(setting.partition("=")[0] + "=" for setting in settings)
    kept = [setting for setting in given["--config"] or [] if not setting.startswith(changed)]
    given["--config"] = [*kept, *settings]
    program = Path(sys.argv[0])
    as_module = [sys.executable, "-m", program.parent.name]
    words = [*(as_module if program.name == "__main__.py" else [program.name]), target]
    for flag, value in given.items():
        if value:
            words += [flag, *([value] if isinstance(value, str) else value)]
    return f"  {shlex.join(words)}"
