"""What a run shows on the terminal, in place of Snakemake's account of every job."""
