"""A local Ray that stays on loopback and asks no other host anything."""

import contextlib
import os
from unittest import mock


@contextlib.contextmanager
def local_ray(home, cpus, store):
    """Gives `rumortrace.ray`. `home` is an empty folder, and `store` the bytes of Ray's object store."""
    # Even with usage statistics off, Ray asks the clouds' metadata addresses where it runs, unless it
    # finds a cluster file in the home folder. And only with clusters disabled does it stay on loopback.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with mock.patch.dict(
        os.environ, HOME=str(home), RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
    ):
        import ray

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "ray was imported before its settings were made"
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=0,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            object_store_memory=store,
        )
        try:
            from rumortrace import ray as distributed

            yield distributed
        finally:
            ray.shutdown()
