from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.spyc.table.geometry import add_features, find_geometry, write_geometry

snakemake: Snakemake

with job(snakemake):
    layout = read_json(snakemake.input.layout)
    train, test = pd.read_parquet(snakemake.input.train), pd.read_parquet(snakemake.input.test)
    if snakemake.params.recipe == "editorial":
        # Imported here, since scikit-learn takes a second to load.
        from hideseek.spyc.table.editorial import (
            add_polar_features,
            editorial_geometry,
            find_spiral,
        )

        points, spiral = layout["points"], find_spiral(train, layout["spirals"])
        train, test = (add_polar_features(table, points, spiral) for table in (train, test))
        geometry = editorial_geometry(points, spiral)
    else:
        geometry = find_geometry(train, layout if snakemake.params.points_given else None)
        train, test = (add_features(table, geometry) for table in (train, test))
    train.to_parquet(snakemake.output.train)
    test.to_parquet(snakemake.output.test)
    write_geometry(geometry, snakemake.output.geometry)
