# The demo: generated data, solved by a second Snakemake in a folder of its own.

import sys

DEMO = f"{RESULTS}/demo"
DEMO_SETTINGS = {
    "results": ".",
    "spyc_data": "data/spyc/data",
    "spyc_truth": "data/spyc/truth.csv",
    "creatures_data": "data/creatures/data",
    "creatures_truth": "data/creatures/truth.csv",
    "models": "owlvit-siglip",
    **settings.pick("recipe", "precision"),
    # The second run starts in another folder.
    **{
        role: Path(name).resolve() if name and Path(name).exists() else name
        for role, name in settings.pick("detector", "classifier", "backbone").items()
    },
}


rule demo_spyc_data:
    output:
        directory(f"{DEMO}/data/spyc"),
    log:
        f"{LOGS}/demo_spyc_data.log",
    conda:
        ENVIRONMENT
    params:
        scenes=settings.demo_scenes,
        code=library_digest("generate"),
    script:
        "../workflow_scripts/demo_spyc_data.py"


rule demo_creatures_data:
    output:
        directory(f"{DEMO}/data/creatures"),
    log:
        f"{LOGS}/demo_creatures_data.log",
    conda:
        ENVIRONMENT
    params:
        images=settings.demo_creatures,
        code=library_digest("generate"),
    script:
        "../workflow_scripts/demo_creatures_data.py"


rule demo:
    input:
        rules.demo_spyc_data.output,
        rules.demo_creatures_data.output,
    log:
        f"{LOGS}/demo.log",
    conda:
        ENVIRONMENT
    threads: workflow.resource_settings.cores or 1
    params:
        python=sys.executable,
        folder=lambda _, input: Path(input[0]).parents[1],
        snakefile=Path(workflow.basedir) / "Snakefile",
        settings=[f"{key}={value}" for key, value in DEMO_SETTINGS.items() if value],
    shell:
        # The scores are left for a second run, so that they end the output.
        "for scores in --omit-from --forcerun; do"
        " {params.python:q} -m snakemake spyc_submission creatures_submission creatures_cv"
        " $scores spyc_score creatures_score"
        " --snakefile {params.snakefile:q} --directory {params.folder:q} --cores {threads}"
        " --quiet all --config {params.settings:q}; done 2>&1 | tee {log:q}"
