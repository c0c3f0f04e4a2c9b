from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.pictures import pictures_of
from hideseek.io.sources import Source
from hideseek.io.tables import write_table
from hideseek.running.jobs import job
from hideseek.scout.finding import Finder
from hideseek.scout.report import scout_report, verdict
from hideseek.scout.sample import sample_sprites
from hideseek.scout.schooling import learn
from hideseek.scout.sightings import sprite_outfits

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    finder = Finder.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
    source = Source(snakemake.params.data, "spyc_data")
    index = read_json(snakemake.input.mission_index)
    scenes = pictures_of(source, index["scenes"][: snakemake.params.scenes], finder.toolkit.cache)
    sprites = sample_sprites(source, index["sprites"], finder.toolkit)
    lesson = learn(finder, scenes, sprites)
    lesson.write(snakemake.output.lesson)
    sprite_outfits(finder, sprites).to_parquet(snakemake.output.sprites)
    write_table(scout_report(lesson, finder.toolkit.characters), snakemake.output.trials)
    log.info(verdict(lesson))
    finder.log_passes()
