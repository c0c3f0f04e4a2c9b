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
    "spyc_report_cv": "false",  # The editorial's ten table models would add a minute.
    **settings.pick("recipe", "precision", "device"),
    # The second run starts in another folder.
    **{
        role: Path(name).resolve() if name and Path(name).exists() else name
        for role, name in settings.pick("detector", "classifier", "backbone").items()
    },
}
DEMO_ENDING = "\nThese scores are on generated data. Open the review page to see the answers."


rule demo_spyc_data:
    input:
        rerun=run.if_stale(),
    output:
        directory(f"{DEMO}/data/spyc"),
    log:
        f"{LOGS}/demo_spyc_data.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        scenes=settings.demo_scenes,
    script:
        "../workflow_scripts/demo/demo_spyc_data.py"


rule demo_creatures_data:
    input:
        rerun=run.if_stale(),
    output:
        directory(f"{DEMO}/data/creatures"),
    log:
        f"{LOGS}/demo_creatures_data.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        images=settings.demo_creatures,
    script:
        "../workflow_scripts/demo/demo_creatures_data.py"


rule demo:
    input:
        rules.demo_spyc_data.output,
        rules.demo_creatures_data.output,
    log:
        f"{LOGS}/demo.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: CORES
    params:
        python=verbatim(str(sys.executable)),
        folder=lambda _, input: Path(input[0]).parents[1],
        settings=verbatim([f"{key}={value}" for key, value in DEMO_SETTINGS.items() if value]),
        ending=DEMO_ENDING,
    shell:
        "({params.python:q} -m hideseek spyc_review spyc_report creatures_report"
        " --directory {params.folder:q} --cores {threads} --config {params.settings:q};"
        " echo {params.ending:q}) 2>&1 | tee {log:q}"
