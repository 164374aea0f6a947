"""A real local Ray, on loopback alone."""

import os
import random
import signal

import pyarrow.parquet as pq
import pytest
from made_up import LOCATOR

import rumortrace as rt
from rumortrace.formats.writing import write_posts

CASCADES = rt.simulate(120, 20).view("blind") + rt.simulate(80, 20, seed=1)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Even with usage statistics off, Ray asks the clouds' metadata addresses where it runs, unless it
    # finds a cluster file in the home folder. And only with clusters disabled does it stay on loopback.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "ray was imported before its settings were made"

        ray.init(
            address="local",
            num_cpus=4,
            num_gpus=0,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            object_store_memory=300 * 2**20,
        )
        from rumortrace import ray as distributed

        yield distributed
        ray.shutdown()


@pytest.fixture
def shards(tmp_path):
    rows = [row for cascade in CASCADES for row in cascade.records()]
    random.Random(0).shuffle(rows)
    for number, suffix in enumerate(["jsonl", "parquet", "csv"]):
        write_posts(rt.from_records(rows[number::3]), tmp_path / "in" / f"{number}.{suffix}")
    return tmp_path / "in"


def same_as_one_process(folder):
    def ordered(table):
        return table.sort_by("cascade").to_pylist()

    assert ordered(pq.read_table(folder)) == ordered(LOCATOR.locate(CASCADES).to_arrow())


def test_the_results_equal_one_processs(cluster, shards, tmp_path):
    cluster.locate(shards, tmp_path / "out", actors=2)
    same_as_one_process(tmp_path / "out")
    with pytest.raises(rt.Error, match="not empty"):
        cluster.locate(shards, tmp_path / "out")


def test_a_killed_worker_loses_nothing(cluster, shards, tmp_path, monkeypatch):
    marker = tmp_path / "killed"

    class Doomed(cluster.Scorer):
        def __call__(self, rows):
            if not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().__call__(rows)

    monkeypatch.setattr(cluster, "Scorer", Doomed)
    cluster.locate(shards, tmp_path / "out", actors=2)
    assert marker.exists()
    same_as_one_process(tmp_path / "out")


def test_rows_with_no_cascade_are_refused(cluster, write, tmp_path):
    with pytest.raises(Exception, match="needs a `cascade`"):
        cluster.locate(write("a.jsonl", [{"id": "b", "parent": "a"}]), tmp_path / "out")
