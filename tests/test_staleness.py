"""Random edits, flags, moves, deletions and kills, each compared with a run from nothing."""

import os
import random
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from project import small_creatures
from running import ROOT, SNAKEMAKE, dates, run, start, wait_until
from warm_python import warm_python

TARGET = "creatures_submission"
# Appended to the library, it turns every table that is written upside down.
CODE_EDIT = """
_write_table = write_table
write_table = lambda table, *more: _write_table(table[::-1], *more)
"""
FLAGS = [[], ["--rerun-triggers", "mtime"], ["--drop-metadata"], ["--ignore-incomplete"]]


def tables(folder):
    return {file.name: file.read_bytes() for file in folder.glob("results/*/*.csv")}


class User:
    """Someone with a checkout, a Python and data of their own, all in a path with spaces."""

    def __init__(self, folder, seed):
        self.random, self.home = random.Random(seed), folder / "Zoë's things"
        self.work, self.results = self.home / "work 0", "results"
        self.checkout, self.history = self.home / "my checkout", []
        self.edits, self.expected, self.own_texts = set(), {}, set()
        for name in ("rules", "workflow_scripts", "envs", "profiles"):
            shutil.copytree(ROOT / name, self.checkout / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy2(ROOT / name, self.checkout)
        (self.home / "my python").symlink_to(sys.prefix)
        small_creatures(self.home)

    def options(self, **changes):
        return {
            "program": [warm_python(), *SNAKEMAKE, "-s", self.checkout / "Snakefile"],
            "creatures_data": self.home / "data",
            "creatures_truth": "null" if "no truth" in self.edits else self.home / "truth.csv",
            "creatures_shards": 1,
            "recipe": "editorial",
            "results": self.results,
            "cores": 1,
        } | changes

    def real_python(self):
        python = self.home / "my python/bin" / Path(sys.executable).name
        return [python, "-m", "snakemake", "-s", self.checkout / "Snakefile"]

    def from_nothing(self):
        """Returns a folder that one run has filled, with the data and the code as they are now."""
        state = frozenset(self.edits - {"no truth"})
        if state not in self.expected:
            self.expected[state] = self.home / f"from nothing {len(self.expected)}"
            options = self.options(results="results", creatures_truth=self.home / "truth.csv")
            run(self.expected[state], TARGET, **options)
        return self.expected[state]

    def solve_and_compare(self):
        flags = self.random.choice(FLAGS)
        self.history.append(flags)
        run(self.work, TARGET, *flags, **self.options())
        found, expected = tables(self.work), tables(self.from_nothing())
        assert "submission.csv" in found, self.history
        if "no truth" in self.edits and found.get("score.csv") in {None, *self.own_texts}:
            found.pop("score.csv", None)
            del expected["score.csv"]
        assert found == expected, self.history
        kept = {file.read_bytes() for file in self.files("results/**/*")}
        assert self.own_texts <= kept, self.history

    def do(self, action):
        self.history.append(action.__name__)
        action(self)

    def toggle(self, name, file, edit):
        """Makes an edit or takes it back. The file keeps its date, as when it is unzipped."""
        original, status = self.home / f"original {name}", file.stat()
        if name in self.edits:
            file.write_bytes(original.read_bytes())
        else:
            original.write_bytes(file.read_bytes())
            file.write_bytes(edit(file.read_bytes()))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.edits ^= {name}

    def edit_an_image(self):
        other = (self.home / "data/train/train_00001.png").read_bytes()
        self.toggle("image", self.home / "data/test/test_00000.png", lambda _: other)

    def edit_the_code(self):
        module = self.checkout / "workflow_scripts/hideseek/io/tables.py"
        self.toggle("code", module, lambda code: code + CODE_EDIT.encode())

    def edit_the_truth(self):
        def with_one_label(text):
            header, *rows = (row.split(b",") for row in text.splitlines())
            return b"\n".join(map(b",".join, [header, *([row[0], rows[0][1]] for row in rows)]))

        self.toggle("truth", self.home / "truth.csv", with_one_label)

    def give_or_withhold_the_truth(self):
        self.edits ^= {"no truth"}

    def files(self, pattern):
        files = (file for file in self.work.glob(pattern) if file.is_file())
        return sorted(file for file in files if "logs" not in file.parts)

    def some_of_our_files(self, count, pattern="results/**/*"):
        files = [file for file in self.files(pattern) if file.read_bytes() not in self.own_texts]
        return self.random.sample(files, min(count, len(files)))

    def edit_a_result(self):
        for file in self.some_of_our_files(1, "results/creatures/*"):
            file.write_text(f"mine {len(self.history)}")
            self.own_texts.add(file.read_bytes())

    def cut_a_file_short(self):
        for file in self.some_of_our_files(1):
            file.write_bytes(file.read_bytes()[:-9])

    def delete_files(self):
        for file in self.some_of_our_files(3):
            file.unlink()

    def delete_snakemakes_metadata(self):
        shutil.rmtree(self.work / ".snakemake", ignore_errors=True)

    def bring_in_other_results(self):
        shutil.rmtree(self.work / "results")
        self.own_texts.clear()
        other = self.random.choice(list(self.expected.values()))
        shutil.copytree(other / "results", self.work / "results", copy_function=shutil.copy)

    def date_the_results_alike(self):
        moment = time.time()
        for file in self.files("results/**/*"):
            os.utime(file, (moment, moment))

    def date_the_results_tomorrow(self):
        for file in self.files("results/**/*"):
            os.utime(file, (time.time() + 86400,) * 2)

    def move_the_folder(self):
        self.work = self.work.rename(self.home / f"work {len(self.history)}")
        self.results = "results"

    def respell_the_results(self):
        self.results = self.work / "results"

    def make_a_part(self):
        run(self.work, "creatures_index", **self.options(program=self.real_python()))

    def touch_all(self):
        start(self.work, TARGET, "--touch", **self.options()).communicate()

    def plan(self):
        before = dates(self.work / "results")
        run(self.work, TARGET, "--dry-run", **self.options())
        assert dates(self.work / "results") == before

    def kill_a_run(self):
        shutil.rmtree(self.work / "results/logs", ignore_errors=True)
        jobs = self.random.randint(1, 6)
        with start(self.work, TARGET, **self.options(program=self.real_python())) as process:
            logs = self.work / "results/logs"
            wait_until(lambda: len([*logs.glob("*.log")]) >= jobs or process.poll() is not None)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


EDITS = [
    User.edit_an_image,
    User.edit_the_code,
    User.edit_the_truth,
    User.give_or_withhold_the_truth,
]
MISHAPS = [
    User.edit_a_result,
    User.cut_a_file_short,
    User.delete_files,
    User.delete_snakemakes_metadata,
    User.bring_in_other_results,
    User.date_the_results_alike,
    User.date_the_results_tomorrow,
    User.move_the_folder,
    User.respell_the_results,
    User.make_a_part,
    User.touch_all,
    User.plan,
    User.kill_a_run,
]
LONG = [pytest.param(seed, 6, marks=pytest.mark.interruptions) for seed in (1, 2)]


@pytest.mark.parametrize(("seed", "rounds"), [(0, 2), *LONG])
def test_results_equal_those_of_a_run_from_nothing(tmp_path, monkeypatch, seed, rounds):
    user = User(tmp_path, seed)
    monkeypatch.setenv("PYTHONPATH", str(user.checkout / "workflow_scripts"))
    shutil.copytree(user.from_nothing(), user.work)
    (user.work / "results/work/creatures/index.json").unlink()
    user.make_a_part()
    for _ in range(rounds):
        actions = [user.random.choice(EDITS), *user.random.sample(MISHAPS, 3)]
        for action in user.random.sample(actions, len(actions)):
            user.do(action)
        user.solve_and_compare()

    for idle, text in {"io/tables.py": "# A comment.\n", "cli.py": "UNUSED = 1\n"}.items():
        with (user.checkout / "workflow_scripts/hideseek" / idle).open("a") as file:
            file.write(text)
    assert "Nothing to be done" in run(user.work, TARGET, **user.options()), user.history
