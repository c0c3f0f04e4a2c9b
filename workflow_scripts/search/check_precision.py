from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.pictures import pictures_of
from hideseek.io.sources import Source
from hideseek.models.cards import Precisions
from hideseek.models.devices import choose_device
from hideseek.running.jobs import job
from hideseek.search.precision import MAX_PICTURES, choose_precisions
from hideseek.search.zero_shot import load_pair

snakemake: Snakemake

with job(snakemake) as log:
    files, params = dict(snakemake.input.items()), snakemake.params
    device, cache = choose_device(params.device, params.precision), Path(params.cache)
    if params.precision == "auto":
        scenes = read_json(files["picture_index"])["scenes"][:MAX_PICTURES]
        pictures = pictures_of(Source(params.data, "data"), scenes, cache)
        models = load_pair(files, snakemake.threads, params.queries)
        precisions = choose_precisions(models, pictures, device, cache)
    else:
        precisions = Precisions(params.precision, params.precision, device)
    write_json(precisions._asdict(), snakemake.output[0])
    log.info("The detector runs in %s and the classifier in %s, on the device %s.", *precisions)
