# Fetching and converting the pretrained models, encoding their prompts, and where they run.

from importlib.metadata import version

from hideseek.io.names import ANY_SUFFIX
from hideseek.io.parallel import MAX_THREADS
from hideseek.models.cards import discard_if_stale
from hideseek.models.devices import expects_gpu
from hideseek.search.prompts import classifier_texts, detector_texts

ON_GPU = expects_gpu(settings.device, settings.precision)
GPU_TORCH = ON_GPU and version("torch")  # A param, since another build may be able to use the GPU.
GPUS = {"gpu": 1} if settings.device == "cuda" else {}  # What a cluster is asked for.
CORES = workflow.resource_settings.cores or 1
# A job on the GPU takes every core, to decode with. So no two jobs share the GPU's memory.
SAMPLE_THREADS = CORES if ON_GPU else MAX_THREADS

MODEL_CARD = f"{WORK}/models/{{role}}.json"
PROMPTS = f"{WORK}/models/{{role}}_prompts.npz"
MODELS = {role: settings.model_for(role) for role in ("detector", "classifier", "backbone")}
TEXTS = {
    "detector": detector_texts(agents),
    "classifier": classifier_texts(agents, settings.prompt, settings.distractors),
    "backbone": [],
}

# A cluster's jobs read this file again, and must not take a card from under the running workflow.
if workflow.is_main_process:
    for role in MODELS:
        discard_if_stale(Path(MODEL_CARD.format(role=role)))


wildcard_constraints:
    role="|".join(MODELS),


rule prepare_model:
    input:
        # Slow work waits until the data has passed its checks. This must not be ancient():
        # Snakemake would then overlook every change below this rule whenever the data changes.
        rules.spyc_index.output,
    output:
        card=MODEL_CARD,
        prompts=PROMPTS,
    log:
        f"{LOGS}/prepare_{{role}}.log",
    localrule: True  # A cluster's compute nodes may have no network.
    conda:
        ENVIRONMENT
    params:
        name=lambda wildcards: MODELS[wildcards.role],
        texts=lambda wildcards: TEXTS[wildcards.role],
        local_files=lambda wildcards: fingerprint(MODELS[wildcards.role], ANY_SUFFIX),
        code=library_digest(),
    script:
        "../workflow_scripts/search/prepare_model.py"
