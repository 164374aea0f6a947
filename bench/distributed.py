"""Ray on this machine against one process, from made-up Parquet shards to Parquet results.

python bench/distributed.py [MILLIONS]    Of posts in the large input; 23 by default.
"""

import sys
import tempfile
import time
from pathlib import Path

import pyarrow
import pyarrow.compute
import pyarrow.parquet

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from local_ray import local_ray

import rumortrace as rt
from rumortrace.cli.console import Console


def write_shards(folder: Path, cascades: int, count: int) -> None:
    """Every cascade has 50 posts, without times or link directions."""
    folder.mkdir()
    table = pyarrow.table(rt.simulate(cascades, 50, "si").view("blind").table())
    for number in range(count):
        names = pyarrow.compute.binary_join_element_wise(table["cascade"], str(number), "-")
        pyarrow.parquet.write_table(table.set_column(0, "cascade", names), folder / f"{number}.parquet")


def main() -> None:
    millions = int(sys.argv[1]) if sys.argv[1:] else 23
    with tempfile.TemporaryDirectory() as scratch:
        rows, inputs = [], {"one cascade": (1, 1), f"{millions} million posts": (10_000, 2 * millions)}
        for name, size in inputs.items():
            write_shards(shards := Path(scratch, name), *size)
            start = time.perf_counter()
            rt.Locator().locate(rt.read(shards)).write(f"{shards}.parquet")
            rows.append({"input": name, "one process": time.perf_counter() - start})
        start = time.perf_counter()
        with local_ray(Path(scratch), cpus=4, store=4 * 2**30) as distributed:
            print(f"Ray started in {time.perf_counter() - start:.1f} s")
            for row in rows:
                shards, start = Path(scratch, row["input"]), time.perf_counter()
                distributed.locate(shards, f"{shards} results", actors=2)
                row["Ray, two actors"] = time.perf_counter() - start
                alone, together = (pyarrow.parquet.read_table(f"{shards}{end}") for end in (".parquet", " results"))
                row["equal"] = alone.sort_by("cascade").equals(together.sort_by("cascade"))
    Console().table(rows)


if __name__ == "__main__":
    main()
