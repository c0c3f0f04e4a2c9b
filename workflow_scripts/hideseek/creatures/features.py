"""Computes the test images' features in shards, caches them, and stores them as parquet.

A file for each image would cost more than the features do. So images fall into a fixed number of
buckets by their content. A bucket is one cache entry, and one row group of a shard's parquet.
"""

import heapq
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hideseek.creatures.images import read_image, refuse_unusable
from hideseek.creatures.recipes import load_recipe
from hideseek.errors import UserError
from hideseek.io.cache import Cache
from hideseek.io.digests import code_digest
from hideseek.io.files import read_json
from hideseek.io.sources import Source

log = logging.getLogger(__name__)

BUCKETS = 64
SAMPLED = 1000  # The test images that a recipe may learn from.
SCHEMA = pa.schema({"digest": pa.string(), "features": pa.list_(pa.float16())})

Features = dict[str, np.ndarray]  # By each image's digest.


def write_shard(
    data: str, files: dict[str, str], recipe: str, shard: slice, cache_root: Path, path: str
) -> dict[str, str]:
    """Writes the features of `files`, by digest, in the buckets that `shard` selects.

    Returns the error message of each unusable image, by digest.
    """
    source = Source(data, "creatures_data")
    code = code_digest(__file__)
    cache = Cache(cache_root, "creatures", recipe, str(source.location.resolve()), code)
    describe = load_recipe(recipe).describe
    buckets = defaultdict(list)
    for digest in sorted(files):
        buckets[int(digest[:2], 16) * BUCKETS // 256].append(digest)

    problems = {}
    described = 0
    with pq.ParquetWriter(path, SCHEMA, use_dictionary=False, write_statistics=False) as writer:
        for bucket in range(BUCKETS)[shard]:
            stored = _read_bucket(cache, bucket)
            rows = {}
            for digest in buckets[bucket]:
                if digest in stored:
                    rows[digest] = stored[digest]
                    continue
                try:
                    rows[digest] = describe(read_image(source, files[digest], digest))
                    described += 1
                except UserError as problem:
                    problems[digest] = str(problem)
            if rows.keys() - stored.keys():
                _write_bucket(cache, bucket, rows)
            if rows:
                writer.write_table(pa.table([list(rows), list(rows.values())], schema=SCHEMA))
    log.debug("Described %d images. The rest were cached.", described)
    return problems


def check_shards(problem_files: Sequence[str], files: list[str], digests: list[str]) -> None:
    """Raises one error that names every test image that a shard could not use."""
    problems = {key: text for file in problem_files for key, text in read_json(file).items()}
    # Files with the same content were read once, under the last one's name.
    read_as = dict(zip(digests, files, strict=True))
    refuse_unusable(
        {
            file: problems[digest].replace(read_as[digest], file)
            for file, digest in zip(files, digests, strict=True)
            if digest in problems
        }
    )


def read_rows(path: str) -> Iterator[tuple[str, np.ndarray]]:
    """Yields digests and features, in the order of the digests."""
    with pq.ParquetFile(path) as shard:
        for group in range(shard.num_row_groups):
            digests, rows = shard.read_row_group(group, use_threads=False).columns
            yield from zip(digests.to_pylist(), rows.to_numpy(), strict=True)


def read_sample(paths: Sequence[str]) -> list[np.ndarray]:
    """Returns the features of the images with the lowest digests, a repeatable random sample."""
    return [features for _, features in islice(heapq.merge(*map(read_rows, paths)), SAMPLED)]


def _read_bucket(cache: Cache, bucket: int) -> Features:
    entry = cache.read(str(bucket))
    if entry is None:
        return {}
    rows = np.split(entry["values"], entry["ends"][:-1])
    return dict(zip(entry["digests"].tolist(), rows, strict=True))


def _write_bucket(cache: Cache, bucket: int, rows: Features) -> None:
    values = list(rows.values())
    ends = np.cumsum([len(row) for row in values])
    entry = {"digests": np.array(list(rows)), "ends": ends, "values": np.concatenate(values)}
    cache.write(str(bucket), entry)
