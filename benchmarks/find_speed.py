"""Times `find` beside one plain pass of OWL-ViT in transformers. Run it on a quiet machine.

FOLDER is that of find.py. The pictures are from its held-out half, and each is new to `find`.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

from find_questions import all_questions

import hideseek

PLAIN = """
import sys, torch, transformers
from PIL import Image

name = "google/owlvit-base-patch32"
processor = transformers.OwlViTProcessor.from_pretrained(name, local_files_only=True)
model = transformers.OwlViTForObjectDetection.from_pretrained(name, local_files_only=True)

@torch.inference_mode()
def detect(file, text):
    image = Image.open(file).convert("RGB")
    outputs = model(**processor(text=[[text]], images=image, return_tensors="pt"))
    return processor.post_process_grounded_object_detection(outputs, 0.1, [image.size[::-1]])
"""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def print_times(name: str, times: list[float]) -> None:
    print(
        f"{name}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photographs", type=int, default=25)
    parser.add_argument("--drawings", type=int, default=3)
    options = parser.parse_args()
    questions = [one for one in all_questions(options.folder.resolve()) if one.is_held_out]

    def sample(group: str, count: int) -> list[tuple[Path, list[str]]]:
        own = (one for one in questions if one.group == group and len(one.boxes))
        pictures = groupby(own, key=lambda one: one.picture)
        texts = [(file, [q.words.kind for q in asked if q.words]) for file, asked in pictures]
        return texts[:count]

    photographs = sample("everyday", options.photographs)
    hideseek.find(photographs[-1][0], "a red thing")  # Loads the models.
    for name, pictures in (
        ("photograph", photographs[:-1]),
        ("drawing", sample("things", options.drawings)),
    ):
        first, further = [], []
        for file, (text, *others) in pictures:
            first.append(seconds(partial(hideseek.find, file, text)))
            further += [seconds(partial(hideseek.find, file, other)) for other in others[:4]]
        print_times(f"a {name} and one question", first)
        print_times(f"a further question about a {name}", further)

    plain: dict[str, Callable] = {}
    exec(PLAIN, plain)
    print_times("plain", [seconds(partial(plain["detect"], f, t[0])) for f, t in photographs[:9]])
    commands = {
        "the whole command": ["-m", "hideseek", "find"],
        "the whole plain script": ["-c", f"{PLAIN}\ndetect(*sys.argv[1:])"],
    }
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        for name, command in commands.items():
            lines = [[sys.executable, *command, file, texts[0]] for file, texts in photographs[:5]]
            print_times(name, [seconds(partial(run, line)) for line in lines])


if __name__ == "__main__":
    main()
