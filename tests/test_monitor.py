import asyncio
import json
import multiprocessing
import queue
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import prometheus_client
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import LOCATOR, tables
from scripted import Scripted, noise

import rumortrace as rt
from rumortrace import models
from rumortrace.monitor.stream import _with_waiting


def last_answers(updates):
    last = {}
    for update in updates:
        for name in update.replaces or ():
            last.pop(name, None)
        last[update.cascade] = update.replace(final=None, replaces=None)
    return last


def drained(monitor):
    """Large cascades rest for a moment between scores."""
    time.sleep(0.002)
    return monitor.poll()


@given(tables(), st.booleans(), st.randoms(), st.data())
def test_a_stream_ends_as_locate_does_and_is_right_on_the_way(rows, named, shuffler, data):
    rows = [row | {"cascade": "c" if named else None, "parent": row.get("parent")} for row in rows]
    rows += [{"cascade": "c" if named else None, "id": "p0", "links": ["p1"]}]
    rows += [
        {"cascade": row["cascade"], "id": row["id"], "deleted": True}
        for row in data.draw(st.lists(st.sampled_from(rows), max_size=1))
    ]
    stream = shuffler.sample(rows + rows[:2], len(rows + rows[:2]))
    monitor, updates = rt.Monitor(), []
    for row in stream:
        updates += monitor.add(row) + drained(monitor)
    expected = {result.cascade: result for result in LOCATOR.locate(rt.from_records(rows))}
    so_far = last_answers(updates)
    assert {name: (so_far[name].source, so_far[name].basis) for name in expected} == {
        n: (r.source, r.basis) for n, r in expected.items()
    }
    assert last_answers(monitor.flush()) == expected
    assert monitor.stats()["live_rows"] == 0


def test_a_late_post_merges_two_cascades():
    monitor = rt.Monitor()
    assert [r.source for r in monitor.add([{"id": "a"}, {"id": "b", "parent": "a"}, {"id": "d", "parent": "c"}])] == [
        "a",
        "c",
    ]
    (merged,) = monitor.add({"id": "c", "parent": "b"}) + drained(monitor)
    assert (merged.cascade, merged.source, merged.posts, merged.replaces, merged.final) == ("a", "a", 4, ["d"], False)


def test_a_delete_removes_the_content_from_answers_and_checkpoints(tmp_path):
    monitor, post = rt.Monitor(), {"id": "a", "user": "SECRET", "text": "SECRET"}
    monitor.add([post, {"id": "b", "parent": "a"}, {"id": "a", "deleted": True}])
    monitor.add(post)
    monitor.save(tmp_path / "state")
    (result,) = monitor.flush()
    assert (result.source, result.observed, result.user) == ("a", False, None)
    assert b"SECRET" not in (tmp_path / "state").read_bytes()


def test_replies_to_a_settled_cascade_are_not_scored_again():
    monitor = rt.Monitor()
    monitor.add([{"id": 0, "time": 0}, {"id": 1, "parent": 0, "time": 1}])
    assert not [update for i in range(2, 3000) for update in monitor.add({"id": i, "parent": i // 2, "time": i})]
    assert monitor.stats()["scored"] == 1
    assert monitor.flush()[0].posts == 3000


def test_a_large_open_cascade_rests_between_scores():
    monitor = rt.Monitor()
    monitor.add([{"cascade": "c", "id": i} for i in range(200_000)])
    for i in range(100):
        monitor.add({"cascade": "c", "id": f"late{i}"})
    assert monitor.stats()["scored"] < 10
    assert monitor.flush()[0].posts == 200_100


def test_memory_is_bounded_by_size_and_age():
    monitor, cascades = rt.Monitor(max_rows=50, learn=True), rt.simulate(30, 10, "si")
    finals = [r for cascade in cascades for r in monitor.add(cascade.records()) if r.final]
    assert [(r.cascade, r.source, r.posts) for r in finals] == [(c.name, c.label, 10) for c in cascades[:25]]
    assert monitor.stats()["live_rows"] == 50
    monitor.max_age = 0.001
    assert [r.final for r in drained(monitor)] == [True] * 5
    monitor.flush()
    assert len(monitor.locator.history) == 30


def test_the_llm_never_blocks_and_serves_the_least_sure_first():
    started, release, served = threading.Event(), threading.Event(), []

    def slow(text):
        started.set()
        release.wait(30)
        served.append(text.split()[0])
        return noise(text)

    def cascade(name, sure):
        return [
            {"cascade": name, "id": i, "text": f"{name} x", "followers": 10 + 10**sure * (i == 0)}
            for i in range(3 if sure else 2)
        ]

    monitor = rt.Monitor(rt.Locator(llm=rt.LLM(Scripted("slow", slow), weight=1), threshold=0), llm_queue=2)
    first = monitor.add(cascade("busy", 0))
    assert started.wait(30)
    first += [r for name, sure in (("surest", 7), ("sure", 3), ("tie", 0)) for r in monitor.add(cascade(name, sure))]
    assert [r.stage for r in first] == ["gnn"] * 4
    assert monitor.stats()["llm_shed"] == 1
    release.set()
    refined, deadline = [], time.monotonic() + 30
    while len(refined) < 3 and time.monotonic() < deadline:
        refined += drained(monitor)
    assert [(r.cascade, r.stage) for r in refined] == [("busy", "llm"), ("tie", "llm"), ("sure", "llm")]
    assert {r.stage for r in monitor.flush()} == {"llm"}


def test_metrics_and_bad_lines():
    registry, problems = prometheus_client.CollectorRegistry(), []
    monitor = rt.Monitor(registry=registry, on_error=problems.append)
    monitor.add_lines('{"id": "a"}\n')
    assert monitor.add_lines('oops\n{"id": "b", "parent": "x"}\n')[0].source == "x"
    assert [problem.line for problem in problems] == [2]
    names = ("rows_total", "problems_total", "live_cascades", "answer_seconds_count")
    assert [registry.get_sample_value(f"rumortrace_{name}") for name in names] == [2, 1, 2, 2]


LINES = rt.simulate(60, 20, "si").view("blind", direction=0.9).json_lines().splitlines(keepends=True)
random.Random(0).shuffle(LINES)


def watch(*args):
    command = [sys.executable, "-m", "rumortrace", "watch", *map(str, args)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finals(output):
    return {
        row["cascade"]: {k: v for k, v in row.items() if k not in ("final", "replaces")}
        for row in map(json.loads, output.splitlines())
        if row["final"]
    }


def located(write, lines):
    return {r.cascade: r.to_dict() for r in LOCATOR.locate(rt.read(write("stdin.jsonl", b"".join(lines))))}


@pytest.mark.parametrize(
    "lines", [LINES, [b'{"id": "a", "time": 2}\n', b'{"id": "b", "time": 1}']], ids=["cascades", "unlinked"]
)
def test_watch_goes_on_after_a_bad_line(write, tmp_path, lines):
    process = watch("--metrics-file", tmp_path / "metrics")
    out, err = process.communicate(b"".join([lines[0], b"{broken\n", *lines[1:]]))
    assert (process.returncode, finals(out)) == (1, located(write, lines))
    assert b"stream:2: not valid JSON" in err
    assert "rumortrace_problems_total 1.0" in (tmp_path / "metrics").read_text()


def test_sigterm_flushes(write):
    with watch() as process:
        process.stdin.write(b"".join(LINES[:100]))
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert finals(process.stdout.read()) == located(write, LINES[:100])
    assert process.returncode == 0


def test_a_killed_run_fed_again_ends_the_same(tmp_path):
    options = ["--max-rows", 1000, "--checkpoint-every", 0.05, "--checkpoint"]
    expected = finals(watch(*options, tmp_path / "whole").communicate(b"".join(LINES))[0])
    with watch(*options, tmp_path / "state") as process, ThreadPoolExecutor() as reader:
        before = reader.submit(process.stdout.read)
        process.stdin.write(b"".join(LINES[:1100]) + LINES[1100][:20])
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not (tmp_path / "state").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    after = watch(*options, tmp_path / "state").communicate(b"".join(LINES))[0]
    assert finals(before.result().rpartition(b"\n")[0]) | finals(after) == expected
    changed = watch(*options, tmp_path / "state").communicate(b"".join([LINES[0], *LINES[:0:-1]]))
    assert b"differs later" in changed[1]


def test_a_replay_completes_a_line_that_was_cut(write, tmp_path):
    watch("--checkpoint", tmp_path / "state").communicate(b"".join(LINES[:50])[:-20])
    assert finals(watch("--checkpoint", tmp_path / "state").communicate(b"".join(LINES[:99]))[0]) == located(
        write, LINES[:99]
    )


CASCADES = rt.simulate(200, 30).view("blind")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_used_locator_works_in_other_processes(method):
    locator = rt.Locator(history=rt.simulate(seed=1))
    expected = locator.locate(CASCADES)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(locator.locate, [CASCADES] * 2).get(120) == [expected] * 2


def test_one_locator_serves_threads_and_asyncio():
    locator = rt.Locator()

    async def everything():
        return await asyncio.gather(
            *(asyncio.to_thread(locator.locate, CASCADES[i : i + 10]) for i in range(0, 200, 10))
        )

    assert [result for part in asyncio.run(everything()) for result in part] == LOCATOR.locate(CASCADES)


def test_the_hosts_settings_stay_as_they_were():
    code = """
import logging, os, torch
def state():
    logs = logging.root.handlers[:], logging.root.level
    return torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist(), logs, dict(os.environ)
before = state()
import rumortrace as rt
from rumortrace.monitor.stream import _with_waiting
rt.Locator().locate(rt.simulate(300), view="blind")
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_backlog_is_taken_as_one_block():
    chunks = queue.Queue()
    for chunk in (b"b\n", b"c\n", b""):
        chunks.put((chunk, 1.0))
    assert _with_waiting(b"a\n", chunks) == b"a\nb\nc\n"
    assert chunks.get_nowait() == (b"", 1.0)


def test_a_final_result_is_ranked_again_only_if_something_changed():
    cascades, ranked = rt.simulate(3, 8, "si").view("blind"), []
    rows = [row for cascade in cascades for row in cascade.records()]

    class Counting(rt.Locator):
        def rank(self, cascades, *more):
            ranked.extend(cascade.name for cascade in cascades)
            return super().rank(cascades, *more)

    monitor = rt.Monitor(Counting(), latency=3600)
    monitor.add(rows[:-1])
    ranked.clear()
    monitor.add(rows[-1])
    final = {r.cascade: (r.source, r.probability, r.final, r.subject[0].ids) for r in monitor.flush()}
    assert ranked == [cascades[-1].name]
    assert final == {r.cascade: (r.source, r.probability, True, r.subject[0].ids) for r in LOCATOR.locate(cascades)}


@pytest.mark.skipif(sys.platform != "linux", reason="affinity is Linux's")
def test_threads_follow_the_cores_that_the_process_may_use():
    code = (
        "import os, rumortrace as rt; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        "print(rt.Locator().threads)"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "1\n"


def test_each_answer_of_a_growing_cascade_is_that_of_the_batch():
    """The monitor keeps what it has read of the texts. That must hold through a delete and a change of model."""
    rows = rt.simulate(1, 60, "si").view("blind", links=0.5)[0].records()
    rows.insert(40, {"cascade": rows[0]["cascade"], "id": rows[3]["id"], "deleted": True})
    other, answers = models.load().to(None), []
    other.weights["words"] *= -1

    class Keeping(rt.Locator):
        def rank(self, *given):
            answers.extend(results := super().rank(*given))
            return results

    monitor = rt.Monitor(Keeping())
    for end in range(5, 61, 5):
        model = other if end > 25 else None
        monitor.locator = Keeping(model)
        answers.clear()
        monitor.add(rows[end - 5 : end])
        while not answers:
            monitor.poll()
        assert answers == rt.Locator(model).locate(rt.from_records(rows[:end]))
