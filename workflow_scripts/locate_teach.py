from snakemake.iocontainers import Snakemake

from hideseek.files import read_json
from hideseek.jobs import job
from hideseek.scout.finding import Finder
from hideseek.scout.report import verdict
from hideseek.scout.sample import teaching_sample
from hideseek.scout.schooling import learn
from hideseek.sources import Source

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    finder = Finder.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
    sample, sprites = teaching_sample(
        source=Source(snakemake.params.folder, "pictures"),
        index=read_json(snakemake.input.picture_index),
        scenes=snakemake.params.scenes,
        characters=finder.toolkit.characters,
        cache=finder.toolkit.cache,
    )
    lesson = learn(finder, sample, sprites)
    lesson.write(snakemake.output[0])
    log.info(verdict(lesson))
    finder.log_passes()
