from snakemake.iocontainers import Snakemake

from hideseek.files import read_json
from hideseek.pictures import pictures_of
from hideseek.running.jobs import job
from hideseek.scout.finding import Finder
from hideseek.scout.report import scout_report, verdict
from hideseek.scout.sample import sample_sprites
from hideseek.scout.schooling import learn
from hideseek.scout.sightings import sprite_outfits
from hideseek.sources import Source
from hideseek.tables import write_table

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
