"""Start a private Ray that contacts nothing, or join a cluster."""

import logging
import os
import secrets
import site
import socket
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import svmsle
from svmsle.errors import InputError
from svmsle.runtime.parallel import thread_count

# Ray reads these as it is imported.
_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",  # Or else it reports that reporting is off.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Without this, Ray listens on every interface and finds its address by way of a public DNS server.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_PATIENCE_SECONDS = 10


@dataclass
class RayOptions:
    """The keys under `ray` in `conf/config.yaml`."""

    address: str | None = None
    workers: int | None = None
    threads: int = 1
    retries: int = 3
    pip: list[str] = field(default_factory=list)


def in_ray_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


@contextmanager
def connected(options: RayOptions) -> Iterator[None]:
    """Start or join Ray, and leave nothing that was started running. The address `local` is the same as none."""
    if find_spec("ray") is None:
        raise InputError(
            "Ray is not installed (it has no build for Intel Macs); "
            "set executor=serial for an experiment, or drop --ray from explain"
        )
    address = None if options.address == "local" else options.address
    is_joining = address is not None or in_ray_job()
    os.environ.update(_ALWAYS if is_joining else _ALWAYS | _LOOPBACK)
    with ExitStack() as stack:
        if not is_joining:
            # Ray's socket paths must be short, which rules out the usual temporary folder on macOS.
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="svmsle", dir="/tmp", ignore_cleanup_errors=True)
            )
            os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
        import ray

        stack.callback(ray.shutdown)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            if is_joining:
                _join(address, options.pip)
            else:
                with _variables(_private_home(Path(folder))):
                    ray.init("local", num_cpus=cores_for(options), include_dashboard=False, _temp_dir=folder, **_QUIET)
        yield


def cores_for(options: RayOptions) -> int | None:
    """None leaves the count to Ray. It knows a container's limit, but not a process's affinity or our variables."""
    if options.workers:
        return options.workers * options.threads
    if options.threads > 1 or thread_count() != os.cpu_count():
        return max(thread_count(), options.threads)  # A task that asks for more than there are would wait for ever.
    return None


def _private_home(folder: Path) -> dict[str, str]:
    """Ray probes cloud metadata addresses unless its HOME has this file, and no variable turns that off."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase(), "XDG_CACHE_HOME": cache}


@contextmanager
def _variables(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _join(address: str | None, pip: list[str]) -> None:
    import ray

    # Workers get this very source. A job brings its own environment.
    environment: dict[str, Any] = {"py_modules": [str(Path(svmsle.__file__).parent)], "excludes": ["__pycache__"]}
    if pip:
        environment["pip"] = list(pip)
    try:
        _check_listening(address or "auto")
        ray.init(address or "auto", runtime_env=None if in_ray_job() else environment, **_QUIET)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = " ".join(str(error).split())
        if "Version mismatch" in cause:
            cause += "; use the cluster's versions of Ray and Python here, or submit a job to it"
        raise InputError(f"cannot join the Ray cluster at {address or 'this job'}: {cause}") from error


def _check_listening(address: str) -> None:
    """Ray itself keeps trying a wrong address for minutes."""
    host, _, port = address.rpartition("//")[2].rpartition(":")
    if host and port.isdecimal():
        socket.create_connection((host.strip("[]"), int(port)), _PATIENCE_SECONDS).close()
