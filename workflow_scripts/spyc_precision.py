from snakemake.iocontainers import Snakemake

from hideseek.files import read_json, write_json
from hideseek.jobs import job
from hideseek.sources import Source
from hideseek.vision.precision import Precisions
from hideseek.vision.toolkit import Toolkit

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    if snakemake.params.precision == "auto":
        toolkit = Toolkit.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
        files = list(read_json(snakemake.input.mission_index)["pictures"].values())
        precisions = toolkit.faithful_precisions(Source(snakemake.params.data, "spyc_data"), files)
    else:
        precisions = Precisions(snakemake.params.precision, snakemake.params.precision)
    log.info("The detector runs in %s and the classifier in %s.", *precisions)
    write_json(precisions._asdict(), snakemake.output[0])
