import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.files import write_json
from hideseek.jobs import job
from hideseek.spyc.identity import predict_identity
from hideseek.tables import write_table

snakemake: Snakemake

with job(snakemake.log[0]):
    identity = predict_identity(pd.read_parquet(snakemake.input.test), snakemake.input.model)
    write_table(identity, snakemake.output.table)
    write_json(identity.iloc[:, 1].to_dict(), snakemake.output.agents)
