from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.pictures import pictures_of
from hideseek.io.sources import Source
from hideseek.running.jobs import job
from hideseek.scout.finding import Finder
from hideseek.scout.report import verdict
from hideseek.scout.sample import sample_sprites
from hideseek.scout.schooling import learn

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    finder = Finder.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
    source = Source(snakemake.params.folder, "pictures")
    index = read_json(snakemake.input.picture_index)
    scenes = pictures_of(source, index["scenes"][: snakemake.params.scenes], finder.toolkit.cache)
    sprites = sample_sprites(source, index["sprites"], finder.toolkit)
    lesson = learn(finder, scenes, sprites)
    lesson.write(snakemake.output[0])
    log.info(verdict(lesson))
    finder.log_passes()
