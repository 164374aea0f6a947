"""What a plain install can do, and what it says of the rest."""

import subprocess
import sys

import pandas as pd
import pytest
from made_up import EXAMPLES

import rumortrace as rt

PLAIN = """
import sys

class Absent:
    def find_spec(self, name, *_):
        if name in ("torch", "triton", "torch_geometric", "transformers", "numba", "pyarrow", "pandas", "safetensors"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
"""
COMMAND = "import runpy; runpy.run_module('rumortrace', run_name='__main__')"
POSTS = EXAMPLES / "posts.jsonl"


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "own.jsonl").write_bytes(rt.simulate(40, 10, "si").json_lines())

    def run(code, arguments=""):
        command = [sys.executable, "-P", "-c", PLAIN + code, *arguments.split()]
        return subprocess.run(command, input=POSTS.read_text(), capture_output=True, text=True, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("locate - --json --html report.html", '"source":"w7"'),
        ("watch", '"source":"w7"'),
        ("bench own.jsonl --seconds 0.01", "rows to result"),
        ("evaluate own.jsonl --view blind", "hit@1"),
    ],
)
def test_ranking_needs_no_extra(plain, arguments, shown):
    done = plain(COMMAND, arguments)
    assert done.returncode == 0, done.stderr
    assert shown in done.stdout


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("train own.jsonl -o model", "train"),
        ("train own.jsonl -o model --architecture crsll", "train"),
        ("train own.jsonl -o model --features bert", "bert"),
        ("locate - --device cuda", "gpu"),
        ("bench own.jsonl --device cuda", "gpu"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(plain, arguments, extra):
    done = plain(COMMAND, arguments)
    assert done.returncode == 2, done.stderr
    assert f'pip install ".[{extra}]"' in done.stderr


def test_pyg_names_its_extra(plain):
    assert 'pip install ".[pyg]"' in plain("import rumortrace; rumortrace.to_pyg").stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet", "arrow"])
def test_tables_are_written_and_read_with_no_extra(plain, tmp_path, suffix):
    for arguments in (f"convert own.jsonl -o posts.{suffix}", f"locate posts.{suffix} -o results.{suffix}"):
        assert (done := plain(COMMAND, arguments)).returncode == 0, done.stderr
    frame = {"csv": pd.read_csv, "parquet": pd.read_parquet, "arrow": pd.read_feather}[suffix](
        tmp_path / f"results.{suffix}"
    )
    assert list(frame.source) == [cascade.label for cascade in rt.read(tmp_path / "own.jsonl")]


def test_an_arrow_table_names_its_extra(plain):
    assert 'pip install ".[frames]"' in plain("import rumortrace; rumortrace.Results().to_arrow()").stderr


def test_the_kernels_take_arrays_with_no_extra(plain):
    code = """
import numpy as np
from rumortrace import kernels
print(kernels.segment_softmax(np.zeros(2), [0, 2]))
print(kernels.segment_cross_entropy(np.zeros(1), [0, 1], np.zeros(1, int)))
"""
    assert plain(code).stdout == "[0.5 0.5]\n[0.]\n"


#: Ends the process if it loads NumPy, or writes anywhere but in its working folder.
SEALED = """
import os

def guard(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(arguments[0], int)
    strays = (writes or event == "os.mkdir") and not os.path.abspath(arguments[0]).startswith(os.getcwd())
    if strays or (event == "import" and arguments[0] == "numpy"):
        os.write(2, repr((event, arguments[0])).encode())
        os._exit(9)

sys.dont_write_bytecode = True
sys.addaudithook(guard)
os.environ.clear()
"""


@pytest.mark.parametrize("arguments", ["locate -", "locate . --view blind --html old.html -o r.parquet", "watch"])
def test_ranking_loads_no_numpy_and_writes_only_its_outputs(plain, tmp_path, arguments):
    (tmp_path / "old.html").write_text("an earlier report")
    done = plain(SEALED + COMMAND, arguments)
    assert done.returncode == 0, done.stderr
    assert "w7" in done.stdout or "sim0-" in (tmp_path / "old.html").read_text()
