"""Run trials on Ray: on a private instance that contacts nothing, or on a cluster that is joined."""

import logging
import os
import secrets
import site
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import svmsle
from svmsle.engine.parallel import thread_count
from svmsle.errors import ConvergenceWarning, InputError
from svmsle.experiments import config
from svmsle.experiments.executors import Job

# Ray reads these as it is imported.
_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",  # Or else it reports that reporting is off.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Without this, Ray listens on every interface and finds its address by way of a public DNS server.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def in_ray_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


@contextmanager
def connected(options: config.Ray) -> Iterator[None]:
    """Start or join Ray, and leave nothing that was started running."""
    joining = options.address is not None or in_ray_job()
    os.environ.update(_ALWAYS if joining else _ALWAYS | _LOOPBACK)
    with ExitStack() as stack:
        if not joining:
            # Ray's socket paths must be short, which rules out the usual temporary folder on macOS.
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="svmsle", dir="/tmp", ignore_cleanup_errors=True)
            )
            os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
        import ray

        stack.callback(ray.shutdown)
        quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            if joining:
                _join(options, quiet)
            else:
                cores = options.threads * (options.workers or 0) or thread_count()
                with patch.dict(os.environ, _private_home(Path(folder))):
                    ray.init(
                        "local",
                        num_cpus=max(cores, options.threads),
                        include_dashboard=False,
                        _temp_dir=folder,
                        **quiet,
                    )
        yield


def _private_home(folder: Path) -> dict[str, str]:
    """Ray probes cloud metadata addresses unless its HOME has this file, and no variable turns that off."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase(), "XDG_CACHE_HOME": cache}


def _join(options: config.Ray, quiet: dict[str, Any]) -> None:
    import ray

    # Workers get this very source. A job brings its own environment.
    environment: dict[str, Any] = {"py_modules": [str(Path(svmsle.__file__).parent)], "excludes": ["__pycache__"]}
    if options.pip:
        environment["pip"] = options.pip
    try:
        ray.init(options.address or "auto", runtime_env=None if in_ray_job() else environment, **quiet)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join the Ray cluster at {options.address or 'this job'}: {error}") from error


def _in_worker(threads: int, function: Callable[..., Any], *arguments: Any) -> Any:
    os.environ["SVMSLE_THREADS"] = str(threads)  # Ray limits OpenMP, but not a thread pool of ours.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The driver reports them.
        return function(*arguments)


class OnRay:
    """Needs an open `connected`."""

    def __init__(self, options: config.Ray) -> None:
        import ray

        self._ray, self._options = ray, options
        self._remote = ray.remote(num_cpus=options.threads, max_retries=options.retries)(_in_worker)

    def share(self, value: Any) -> Any:
        return self._ray.put(value)

    def start(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._remote.remote(self._options.threads, function, *arguments)

    def finish(self, jobs: Iterable[Job]) -> Iterator[tuple[Any, Any]]:
        ray, waiting, running = self._ray, iter(jobs), dict[Any, Any]()
        while True:
            # Jobs are drawn as there is room, so that only a few splits' features exist at once.
            for job in islice(waiting, max(0, self._room() - len(running))):
                running[self.start(job.function, *job.arguments)] = job.key
            if not running:
                return
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = getattr(error, "cause", None) or error
            yield running.pop(done), result

    def _room(self) -> int:
        """More than the cores can run, which keeps them busy and shows an autoscaler the demand."""
        slots = int(self._ray.cluster_resources().get("CPU", 0)) // self._options.threads
        workers = self._options.workers
        return workers if workers and workers < slots else 2 * slots + 8
