from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.downloads import write_summary
from hideseek.io.downloads.kaggle import fetch_from_kaggle

snakemake: Snakemake

with job(snakemake):
    params = snakemake.params
    summary = fetch_from_kaggle(params.handle, params.folder)
    write_summary(summary, params.folder, snakemake.output[0])
