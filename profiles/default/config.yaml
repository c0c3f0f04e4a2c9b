# Applied to every run, and it wins over --profile: no cores or resources belong here.
rerun-incomplete: true
scheduler: greedy
logger: hideseek  # The quiet console. -p brings back Snakemake's own.
