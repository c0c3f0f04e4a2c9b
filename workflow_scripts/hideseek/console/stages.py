"""Tracks the progress of a stage, which is all the jobs of one rule."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from hideseek.io.progress import share_done

# Keyed by a rule's name, or by the part after its first word. Other rules show their names.
TITLES = {
    "download": "Downloading",
    "download_tables": "Downloading",
    "download_pictures": "Downloading",
    "model": "Preparing the models",
    "tables": "Reading the tables",
    "index": "Checking the data",
    "scenes": "Listing the scenes",
    "spyc_features": "Finding the table's geometry",
    "spyc_fit": "Learning the table",
    "spyc_predict": "Naming the agents",
    "hold_out": "Cross-validating",
    "compare": "Comparing models",
    "teach": "Teaching the scout",
    "scan": "Scanning the scenes",
    "calibrate": "Weighing the evidence",
    "search": "Searching the pictures",
    "teach_again": "Learning from the search",
    "search_again": "Searching again",
    "choose": "Choosing the answers",
    "choose_editorial": "Choosing the answers",
    "gather": "Gathering the candidates",
    "previews": "Drawing the previews",
    "correct": "Applying the verdicts",
    "review_page": "Writing the page",
    "report": "Writing the report",
    "score": "Scoring",
    "score_identity": "Scoring",
    "score_models": "Scoring",
    "creatures_features": "Describing the images",
    "creatures_fit": "Learning the shapes",
    "creatures_predict": "Naming the shapes",
    "submit": "Writing the answers",
    "sheet": "Drawing examples",
    "spyc_data": "Drawing scenes",
    "creatures_data": "Drawing creatures",
    "locate": "Drawing the sightings",
}
MIN_SHARE_FOR_ESTIMATE = 0.03


@dataclass
class Stage:
    rule: str
    jobs: int
    finished: int = 0
    running: dict[int, list[Path]] = field(default_factory=dict)  # Each running job's logs, by id.
    started: float = field(default_factory=time.monotonic)

    @property
    def title(self) -> str:
        return title_of(self.rule)

    @property
    def shows_its_own_progress(self) -> bool:
        return "download" in self.rule or self.rule.endswith("_model") or self.rule == "demo"

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def share(self) -> float:
        """Returns how much of the work is done, from 0 to 1."""
        begun = sum(share_done(logs[0]) for logs in self.running.values() if logs)
        return min(1, (self.finished + begun) / self.jobs)

    def line(self, width: int | None = None) -> str:
        """Returns the progress as text, with a bar if the terminal's `width` is given."""
        share, timing = self.share(), clock(self.seconds)
        if self.finished >= self.jobs:
            timing = f"done in {timing}"
        elif MIN_SHARE_FOR_ESTIMATE <= share < 1:
            timing += f", about {clock(self.seconds * (1 - share) / share)} left"
        if width is None:
            so_far = f"{share:.0%} after " if share else "running for "
            return f"{self.title}: {so_far if self.running else ''}{timing}"
        if not share:
            return f"{self.title:<29}{timing}"[:width]
        from tqdm import tqdm  # Here, since a run off a terminal has no use for it.

        room = width - 60
        bar = f"|{{bar:{min(room, 30)}}}|" if room > 4 else ""
        layout = f"{self.title:<28} {{percentage:3.0f}}%{bar} {timing}"
        return tqdm.format_meter(share, 1, 0, ncols=width, ascii=" #", bar_format=layout)


def title_of(rule: str) -> str:
    return TITLES.get(rule) or TITLES.get(rule.partition("_")[2], rule)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
