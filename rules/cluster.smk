# What changes when jobs are submitted to a cluster. Their requests are in profiles/slurm.

import shlex

# Jobs get the settings on a command line. Snakemake quotes them as Python would, not as a shell.
workflow.config_settings.config_args = list(map(shlex.quote, workflow.config_settings.config_args))


# These take seconds, and what they print is for the user: how the data was read, and the outcome.
# The demo fetches models, in a Snakemake of its own.
localrules:
    spyc_tables,
    spyc_index,
    spyc_choose,
    spyc_score,
    spyc_score_identity,
    spyc_correct,
    creatures_index,
    creatures_submit,
    creatures_score,
    locate_index,
    locate_model,  # It fetches models, and does not inherit `localrule`.
    locate,
    demo_spyc_data,
    demo_creatures_data,
    demo,
