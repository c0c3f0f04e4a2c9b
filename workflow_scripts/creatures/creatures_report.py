from pathlib import Path

from hideseek.running.jobs import job

from PIL import Image
from snakemake.iocontainers import Snakemake

from hideseek.creatures.predictions import gather_probabilities
from hideseek.io.files import read_json
from hideseek.pages.report.creatures import least_certain
from hideseek.pages.report.stages import time_by_stage
from hideseek.pages.writing import embedded, read_rows, write_page

snakemake: Snakemake

with job(snakemake) as log:
    files, index = snakemake.input, read_json(snakemake.input.image_index)
    probabilities = gather_probabilities(files.predictions, index["test"]["digests"])
    write_page(
        "report/creatures.html",
        Path(snakemake.output[0]),
        settings=snakemake.params.shown,
        **{name: read_rows(files[name]) for name in ("score", "comparison", "model_scores")},
        certainty=probabilities.max(axis=1),
        least_certain=least_certain(probabilities, index),
        sheet=embedded(Image.open(files.sheet)),
        stages=time_by_stage(snakemake.params.stages),
    )
    log.info("Wrote the page %s", snakemake.output[0])
