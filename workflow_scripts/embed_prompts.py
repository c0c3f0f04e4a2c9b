from snakemake.iocontainers import Snakemake

from hideseek.jobs import job
from hideseek.vision.cards import read_card
from hideseek.vision.pretrained import load_pretrained
from hideseek.vision.prompts import Prompts, write_prompts

snakemake: Snakemake

with job(snakemake.log[0]):
    model = load_pretrained(read_card(snakemake.input[0]).name, snakemake.wildcards.role)
    texts = snakemake.params.texts
    write_prompts(Prompts(texts, model.embed_texts(texts)), snakemake.output[0])
