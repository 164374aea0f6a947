"""The size of a plain install, and the time and memory of the first commands after it.

python bench/install.py DATA WHEEL
"""

import statistics
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from scale import measure, proven_thread

from rumortrace.cli.console import Console

INSTALLS = 5


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def main() -> None:
    thread, rows = proven_thread(Path(sys.argv[1]).resolve()), []
    for view in ("full", "blind") * INSTALLS:
        with tempfile.TemporaryDirectory() as folder:
            venv.create(folder, symlinks=True, with_pip=True)
            empty = size(Path(folder))
            subprocess.run([f"{folder}/bin/pip", "install", "--quiet", sys.argv[2]], check=True, capture_output=True)
            runs = [measure(f"exec bin/rumortrace locate {thread} --view {view}", folder) for _ in range(6)]
            later = statistics.median(seconds for seconds, _ in runs[1:])
            rows.append((view, (size(Path(folder)) - empty) / 1e6, runs[0][0] * 1e3, later * 1e3, runs[0][1]))
    names = "installed MB", "first ms", "later ms", "peak MB"
    Console().table(
        [
            {"view": view}
            | {name: statistics.median(row[i] for row in rows if row[0] == view) for i, name in enumerate(names, 1)}
            for view in ("full", "blind")
        ]
    )


if __name__ == "__main__":
    main()
