from snakemake.iocontainers import Snakemake

from hideseek.files import read_json, write_json
from hideseek.jobs import job
from hideseek.sources import Source
from hideseek.vision.devices import choose_device
from hideseek.vision.precision import Precisions
from hideseek.vision.toolkit import Toolkit

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    wanted = snakemake.params.precision
    device = choose_device(snakemake.params.device, wanted)
    if wanted == "auto":
        toolkit = Toolkit.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
        source = Source(snakemake.params.data, "spyc_data")
        files = list(read_json(snakemake.input.mission_index)["pictures"].values())
        precisions = toolkit.faithful_precisions(source, files, device)
    else:
        precisions = Precisions(wanted, wanted, device)
    log.info("The detector runs in %s and the classifier in %s, on the device %s.", *precisions)
    write_json(precisions._asdict(), snakemake.output[0])
