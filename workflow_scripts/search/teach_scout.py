from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.pictures import pictures_of
from hideseek.io.sources import Source
from hideseek.io.tables import write_table
from hideseek.running.jobs import job
from hideseek.scout.finding import Finder
from hideseek.scout.report import scout_report, verdict
from hideseek.scout.schooling import learn
from hideseek.scout.sightings import sprite_outfits
from hideseek.search.sample import sample_sprites

snakemake: Snakemake

with job(snakemake) as log:
    files, params = dict(snakemake.input.items()), snakemake.params
    finder = Finder.load(files, snakemake.threads, params.search)
    source, index = Source(params.data, "data"), read_json(files["picture_index"])
    characters = finder.models.scorer.characters
    scenes = pictures_of(source, index["scenes"][: params.scenes], finder.cache)
    sprites = sample_sprites(source, index["sprites"], characters, finder.cache)
    lesson = learn(finder, scenes, sprites)
    lesson.write(snakemake.output.scout)
    sprite_outfits(finder, sprites).to_parquet(snakemake.output.sprites)
    write_table(scout_report(lesson, characters), snakemake.output.validation)
    log.info(verdict(lesson))
    finder.log_passes()
