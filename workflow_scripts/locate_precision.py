from snakemake.iocontainers import Snakemake

from hideseek.files import read_json, write_json
from hideseek.jobs import job
from hideseek.sources import Source
from hideseek.vision.cards import Precision
from hideseek.vision.devices import choose_device
from hideseek.vision.precision import Precisions
from hideseek.vision.toolkit import Toolkit

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    wanted = snakemake.params.precision
    device = choose_device(snakemake.params.device, wanted)
    if wanted == "auto" and snakemake.params.may_scout:
        toolkit = Toolkit.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
        source = Source(snakemake.params.folder, "pictures")
        files = read_json(snakemake.input.picture_index)["scenes"]
        precisions = toolkit.faithful_precisions(source, files, device)
    else:
        # The check needs many figures that the scout's teachers can confirm.
        precision: Precision = "fp32" if wanted == "auto" else wanted
        precisions = Precisions(precision, precision, device)
    log.info("The detector runs in %s and the classifier in %s, on the device %s.", *precisions)
    write_json(precisions._asdict(), snakemake.output[0])
