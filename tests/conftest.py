import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from rumortrace.cli import main

# Run as `python -m pytest`, the checkout's kernels/ would hide the package of that name that transformers imports.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).parent.parent.resolve()]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Downloads keep their usual cache; what rumortrace caches goes to a scratch folder."""
    os.environ.setdefault(
        "HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "huggingface")
    )
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def write(tmp_path):
    """Writes a file: text and bytes as they are, rows as JSON Lines if the name says so, the rest as JSON."""

    def write(name, content):
        if not isinstance(content, str | bytes):
            content = (
                "".join(json.dumps(row) + "\n" for row in content) if name.endswith(".jsonl") else json.dumps(content)
            )
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs the command, and gives its exit status, output and messages. JSON lines come parsed."""

    monkeypatch.setenv("RUMORTRACE_TRACEBACK", "1")

    def run(*args):
        status = main([str(arg) for arg in args])
        out, err = capfd.readouterr()
        return status, [json.loads(line) for line in out.splitlines()] if "--json" in args else out, err

    return run


@pytest.fixture(scope="session")
def data():
    if "RUMORTRACE_DATA" not in os.environ:
        pytest.skip("set RUMORTRACE_DATA to the folder of unpacked corpora")
    return Path(os.environ["RUMORTRACE_DATA"])
