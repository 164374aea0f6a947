"""Wall time and peak memory of whole commands, from one cascade up to the limits.

python bench/scale.py DATA [WORD…]    Runs the rows that hold a WORD. It writes 8 GB to a scratch folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rumortrace as rt
from rumortrace.cli.console import Console

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def measure(command: str, folder: str) -> tuple[float, int]:
    start = time.perf_counter()
    process = subprocess.Popen(command, shell=True, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed: {errors.decode()[-500:]}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 // 10**6


def proven_thread(data: Path) -> Path:
    """The first thread of Ferguson's that has a typical size and that the record settles with no model."""
    folders = sorted((data / "pheme/ferguson-all-rnr-threads/rumours").iterdir())
    return next(path for path in folders if (read := rt.read(path)).bases() == ["root"] and len(read[0]) > 15)


def copies(path: Path, count: int) -> None:
    """Each copy is 100,000 posts in 2,000 cascades."""
    lines = rt.simulate(2000, 50, "si").json_lines()
    with path.open("wb") as file:
        file.writelines(lines.replace(b'"sim0-', b'"%d-' % number) for number in range(count))


def shaped(path: Path, parent: str) -> None:
    with path.open("w") as file:
        file.write('{"id": 0}\n')
        file.writelines(f'{{"id": {i}, "parent": {i - 1 if parent == "previous" else 0}}}\n' for i in range(1, 10**6))


def accounts(path: Path) -> None:
    with path.open("w") as file:
        file.write("cascade,id,parent,time,user\n")
        file.writelines(
            f"{i // 100},{i},{i // 100 * 100 if i % 100 else ''},{i},u{i % 3_000_000}\n" for i in range(3_500_000)
        )


def main() -> None:
    data, words = Path(sys.argv[1]).resolve(), sys.argv[2:] or [""]
    thread = proven_thread(data)
    inputs = {
        "one.jsonl": lambda path: copies(path, 10),
        "ten.jsonl": lambda path: copies(path, 250),
        "chain.jsonl": lambda path: shaped(path, "previous"),
        "star.jsonl": lambda path: shaped(path, "first"),
        "lone.jsonl": lambda path: path.write_text("".join(f'{{"cascade": {i}, "id": 0}}\n' for i in range(10**6))),
        "accounts.csv": accounts,
    }
    rows = {
        "help": "--help",
        "one thread, settled": f"locate {thread}",
        "one thread, blind": f"locate {thread} --view blind",
        "one stream": f"watch < {EXAMPLES}/posts.jsonl",
        "one report by claim": f"locate {EXAMPLES}/claims.jsonl --group-by claim --html r.html",
        "PHEME": f"locate {data}/pheme --json",
        "PHEME, blind": f"locate {data}/pheme --json --view blind",
        "PHEME, by claim, with a report": f"locate {data}/pheme --group-by claim --html r.html",
        "PHEME, convert to Parquet": f"convert {data}/pheme -o p.parquet",
        "PHEME, evaluate": f"evaluate {data}/pheme",
        "FakeNewsNet": f"locate {data}/fakenewsnet --json",
        "FakeNewsNet, blind": f"locate {data}/fakenewsnet --json --view blind",
        "FakeNewsNet, blind, with itself as history": (
            f"locate {data}/fakenewsnet --json --view blind --history {data}/fakenewsnet"
        ),
        "a chain of a million": "locate chain.jsonl",
        "a chain of a million, blind": "locate chain.jsonl --view blind",
        "a star of a million": "locate star.jsonl",
        "a star of a million, blind": "locate star.jsonl --view blind",
        "1 million posts": "locate one.jsonl --json",
        "1 million posts, blind": "locate one.jsonl --json --view blind",
        "1 million posts, stream": "watch < one.jsonl",
        "1 million posts, convert to CSV": "convert one.jsonl -o o.csv",
        "1 million posts, with a report": "locate one.jsonl --html r.html",
        "1 million posts, evaluate": "evaluate one.jsonl",
        "1 million posts, train an epoch": "train one.jsonl --epochs 1",
        "1 million lone posts": "locate lone.jsonl --json",
        "25 million posts (5 GB)": "locate ten.jsonl --json",
        "25 million posts, blind": "locate ten.jsonl --json --view blind",
        "25 million posts, stream": "watch < ten.jsonl",
        "a history of 3 million accounts, build": "history accounts.csv -o accounts.history",
        "a history of 3 million accounts, open": f"locate {thread} --history accounts.history",
    }
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in (
            (name, arguments) for name, arguments in rows.items() if any(word in name for word in words)
        ):
            for file in (Path(folder, file) for file in inputs if file in arguments.split()):
                if not file.exists():
                    inputs[file.name](file)
            command = f"exec {Path(sys.executable).with_name('rumortrace')} {arguments}"
            seconds, memory = min(measure(command, folder) for _ in range(3 if name.startswith(("help", "one")) else 1))
            table.append({"run": name, "seconds": seconds, "peak MB": memory})
            print(table[-1], file=sys.stderr)
    Console().table(table)


if __name__ == "__main__":
    main()
