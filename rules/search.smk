# Preparing the models, checking their precision and teaching the scout, here for Spy-C.
# locate.smk uses the same three rules with its own files.

from importlib.metadata import version

from hideseek.search.prompts import classifier_texts, detector_texts

GPU_TORCH = ON_GPU and version("torch")  # A param, since another build may be able to use the GPU.
TEXTS = {
    "detector": detector_texts(agents),
    "classifier": classifier_texts(agents, settings.prompt, settings.distractors),
    "backbone": [],
}


wildcard_constraints:
    role="|".join(MODELS),


rule prepare_model:
    input:
        # Slow work waits until the data has passed its checks. This must not be ancient():
        # Snakemake would then overlook every change below this rule whenever the data changes.
        rules.spyc_index.output,
        rerun=run.if_stale(is_usable=is_usable),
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
    script:
        "../workflow_scripts/search/prepare_model.py"


rule spyc_precision:
    input:
        **MODEL_FILES,
        picture_index=rules.spyc_index.output[0],
        rerun=run.if_stale(),
    output:
        f"{WORK}/spyc/precisions.json",
    log:
        f"{LOGS}/spyc_precision.log",
    conda:
        ENVIRONMENT
    threads: CORES if ON_GPU else max(1, CORES - 1)  # The table's model is fitted meanwhile.
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        pictures=SPYC_PICTURES,
        precision=settings.precision,
        device=settings.device,
        gpu_torch=GPU_TORCH,
        queries=verbatim(TEXTS["detector"]),
        cache=verbatim(settings.cache),
    script:
        "../workflow_scripts/search/check_precision.py"


rule spyc_teach:
    input:
        **SCOUT_FILES,
        rerun=run.if_stale(),
    output:
        scout=f"{WORK}/spyc/scout.npz",
    log:
        f"{LOGS}/spyc_teach.log",
    conda:
        ENVIRONMENT
    threads: SAMPLE_THREADS
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        pictures=SPYC_PICTURES,
        scenes=settings.teaching_scenes,
        search=SEARCH_SETTINGS,
    script:
        "../workflow_scripts/search/teach_scout.py"
