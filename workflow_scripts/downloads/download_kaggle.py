from snakemake.iocontainers import Snakemake

from hideseek.io.downloads.fingerprints import hold_fingerprint
from hideseek.io.downloads.kaggle import fetch_from_kaggle
from hideseek.io.files import write_json
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake):
    params = snakemake.params
    write_json(fetch_from_kaggle(params.handle, params.folder), snakemake.output[0])
    hold_fingerprint(params.files, params.folder, params.note)
