"""Ctrl-C ends a command at once, with status 130 and no message."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

import rumortrace as rt


@contextlib.contextmanager
def running(*args, cwd=None):
    with subprocess.Popen(
        [sys.executable, *args],
        cwd=cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def interrupt(process):
    """The exit status, and the further messages."""
    process.send_signal(signal.SIGINT)
    return process.wait(2), process.stderr.read()


def fill_the_pipe(process):
    """This is more than a pipe holds, so the write returns only once the process is reading."""
    process.stdin.write(b'{"id": "a"}\n' * 20_000)
    process.stdin.flush()


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    path = tmp_path_factory.mktemp("posts") / "posts.jsonl"
    path.write_bytes(rt.simulate(3000, 60, "si").json_lines())
    return path


def test_on_an_idle_pipe():
    with running("-m", "rumortrace", "locate", "-") as process:
        fill_the_pipe(process)
        assert interrupt(process) == (130, b"")


def test_on_an_idle_pipe_from_python():
    script = "import rumortrace as rt\ntry: rt.read('-')\nexcept KeyboardInterrupt: raise SystemExit(7)"
    with running("-c", script) as process:
        fill_the_pipe(process)
        assert interrupt(process) == (7, b"")


def test_in_a_long_native_call():
    with running("-m", "rumortrace", "simulate", "-n", "1000000", "--posts", "10", "--accounts", "2000000") as process:
        time.sleep(1)
        assert interrupt(process) == (130, b"")


@pytest.mark.parametrize("delay", [0, 0.05, 0.1])
def test_in_mid_ranking(posts, delay):
    with running("-m", "rumortrace", "locate", posts, "--view", "blind") as process:
        process.stderr.readline()
        time.sleep(delay)
        assert interrupt(process) == (130, b"")


@pytest.mark.parametrize("call", ["model.batch(cascades)", "locator.locate(cascades)"])
def test_in_mid_ranking_from_python(call):
    script = f"""
import signal, rumortrace as rt
from rumortrace import models
model, cascades = models.load(), rt.simulate(3000, 60, "si").view("blind")
import rumortrace.models.batch
(locator := rt.Locator(threads=1)).locate(cascades[:1])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.02)
try: {call}
except KeyboardInterrupt: raise SystemExit(7)
"""
    with running("-c", script) as process:
        assert (process.wait(), process.stderr.read()) == (7, b"")


def test_in_mid_writing(posts, tmp_path):
    (out := tmp_path / "out.csv").write_bytes(b"old")
    with running("-m", "rumortrace", "convert", posts, "-o", out) as process:
        process.stderr.readline()
        while len(os.listdir(tmp_path)) < 2 and process.poll() is None:
            time.sleep(0.001)
        assert interrupt(process) == (130, b"")
    assert (os.listdir(tmp_path), out.read_bytes()) == (["out.csv"], b"old")


def test_in_mid_training(tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(rt.simulate(200, 20, "si").json_lines())
    with running("-m", "rumortrace", "train", "posts.jsonl", "--preset", "paper", cwd=tmp_path) as process:
        next(line for line in process.stderr if b"epoch 1" in line)
        status, rest = interrupt(process)
    assert (status, [line for line in rest.splitlines() if b"epoch" not in line]) == (130, [])
    assert sorted(os.listdir(tmp_path)) == ["model.safetensors.checkpoint", "posts.jsonl"]


def test_watch_still_finishes_its_cascades(tmp_path):
    with running("-m", "rumortrace", "watch", "--checkpoint", tmp_path / "live") as process:
        fill_the_pipe(process)
        assert (interrupt(process)[0], os.listdir(tmp_path)) == (0, ["live"])
