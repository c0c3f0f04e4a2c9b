import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.files import read_json, write_json
from hideseek.jobs import job
from hideseek.spyc.polar import add_polar_features, find_spiral

snakemake: Snakemake

with job(snakemake.log[0]):
    layout = read_json(snakemake.input.layout)
    train, test = pd.read_parquet(snakemake.input.train), pd.read_parquet(snakemake.input.test)
    spiral = find_spiral(train, layout["spirals"])
    add_polar_features(train, layout["points"], spiral).to_parquet(snakemake.output.train)
    add_polar_features(test, layout["points"], spiral).to_parquet(snakemake.output.test)
    geometry = {"points": layout["points"], "meeting": spiral and spiral.point}
    write_json(geometry, snakemake.output.geometry)
