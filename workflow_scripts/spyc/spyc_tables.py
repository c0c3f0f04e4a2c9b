from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import write_json
from hideseek.spyc.missions import read_missions

snakemake: Snakemake

with job(snakemake):
    missions = read_missions(snakemake.params.given)
    missions.train.to_parquet(snakemake.output.train)
    missions.test.to_parquet(snakemake.output.test)
    write_json(missions.layout, snakemake.output.layout)
