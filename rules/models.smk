# Downloading and converting the pretrained models. locate.smk reuses this rule.


wildcard_constraints:
    role="|".join(MODELS),


rule prepare_model:
    input:
        # Slow work waits until the data has passed its checks. This must not be ancient():
        # Snakemake would then overlook every change below this rule whenever the data changes.
        rules.spyc_index.output,
        rerun=run.if_stale(is_usable=is_usable),
    output:
        MODEL_SPEC,
    log:
        f"{LOGS}/prepare_{{role}}.log",
    localrule: True  # A cluster's compute nodes may have no network.
    conda:
        ENVIRONMENT
    params:
        name=lambda wildcards: MODELS[wildcards.role],
        local_files=lambda wildcards: fingerprint(MODELS[wildcards.role], ANY_SUFFIX),
        # With on_gpu, the search runs again when a GPU becomes usable.
        runtime={**settings.pick("device", "precision"), "on_gpu": ON_GPU},
    script:
        "../workflow_scripts/models/prepare_model.py"
