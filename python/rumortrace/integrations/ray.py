"""Sharded post tables on a Ray cluster."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._core import Error
from ..arguments import AnyMapping, Columns, StrPath, listed
from ..extras import require
from ..io.reading import read
from ..io.records import from_records
from ..pipeline.locator import Locator

ray, pyarrow = require("ray", "ray"), require("pyarrow", "ray")


def _shard(batch: dict[str, np.ndarray], buckets: int, reading: dict[str, Any]) -> Any:
    """One file as rows of the post table, each with the bucket of its cascade."""
    (path,) = batch["item"]
    cascades = read(path, **reading)
    if any(cascade.named_by_links for cascade in cascades):
        raise Error(f"{path}: every row needs a `cascade`, as links are not followed across shards; `convert` adds one")
    table = pyarrow.table(cascades.table())
    names = table["cascade"].combine_chunks().dictionary_encode()
    places = np.array([zlib.crc32(name.encode()) % buckets for name in names.dictionary.to_pylist()], np.int32)
    return table.append_column("bucket", pyarrow.array(places[names.indices]))


class Scorer:
    """An actor with a model of its own."""

    def __init__(self, settings: dict[str, Any], view: str) -> None:
        self.locator, self.view = Locator(**settings), view

    def __call__(self, rows: Any) -> Any:
        return self.locator.locate(from_records(rows), view=self.view).to_arrow()


def _files(paths: StrPath | Sequence[StrPath]) -> list[str]:
    files = []
    for path in map(Path, listed(paths)):
        found = (
            sorted(file for file in path.rglob("*") if file.is_file() and file.name[0] not in "._")
            if path.is_dir()
            else [path]
        )
        if not found or not path.exists():
            raise Error(f"{path}: expected a post table, or a folder of them")
        files += [str(file.resolve()) for file in found]
    return files


def locate(
    paths: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    actors: int = 2,
    gpus_per_actor: float = 0,
    buckets: int | None = None,
    view: str = "full",
    columns: Columns | None = None,
    mapping: AnyMapping | None = None,
    dates: str | None = None,
    **settings: Any,
) -> None:
    """Writes one result for each cascade to the folder `out`, as Parquet. Call `ray.init` first.

    A cascade's rows may lie in any shards, and every machine must see the same paths. A shard must
    fit a worker's memory, and so must a bucket; by default there are as many as shards, and four for
    each actor at least. `settings` go to each actor's `Locator`.
    """
    if not ray.is_initialized():
        raise Error("call ray.init first: with a cluster's address, or with the settings that you want for a local one")
    if Path(out).exists() and any(Path(out).iterdir()):
        raise Error(f"{out} is not empty; results of two runs would mix")
    files = _files(paths)
    buckets = buckets or max(len(files), 4 * actors)
    settings = {"threads": 1, "device": "cuda" if gpus_per_actor else "cpu"} | settings
    data = require("ray.data", "ray")
    rows = data.from_items(files, override_num_blocks=len(files)).map_batches(
        _shard, batch_size=1, fn_args=(buckets, {"columns": columns, "mapping": mapping, "dates": dates})
    )
    rows.materialize().groupby("bucket", num_partitions=buckets).map_groups(
        Scorer,
        batch_format="pyarrow",
        fn_constructor_args=(settings, view),
        compute=data.ActorPoolStrategy(min_size=1, max_size=actors),
        num_cpus=1,
        num_gpus=gpus_per_actor,
    ).write_parquet(str(Path(out).resolve()))
