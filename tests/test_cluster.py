"""The connection to Ray, and the recipe for a cluster."""

import os
import re
import socket
import sys
import tomllib

import pytest
from helpers import ROOT, SAMPLE, isolated, process
from omegaconf import OmegaConf
from packaging.requirements import Requirement

from svmsle.runtime import ray_connection
from svmsle.runtime.executors import Serial
from svmsle.runtime.ray_connection import RayOptions, cores_for

MACHINES = ROOT / "sweeps" / "cluster" / "machines.yaml"


def ray_requirement():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return next(found for found in map(Requirement, dependencies) if found.name == "ray")


@pytest.mark.parametrize(
    ("system", "machine", "is_needed"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("linux", "x86_64", True), ("linux", "aarch64", True)],
)
def test_ray_is_required_where_it_has_a_wheel(system, machine, is_needed):
    assert ray_requirement().marker.evaluate({"sys_platform": system, "platform_machine": machine}) == is_needed


def test_a_missing_ray_is_one_line(cli, text_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    errors = cli("explain", SAMPLE / "new_reviews.csv", text_model, "out.csv", "--ray", ok=False).err
    assert re.search("Ray is not installed.*executor=serial.*drop --ray", errors)
    assert os.listdir() == []


@pytest.mark.slow
def test_an_address_where_nothing_listens_is_one_line(text_model):
    pytest.importorskip("ray")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        command = "-m", "svmsle", "explain", SAMPLE / "new_reviews.csv", text_model, "--ray", address
        errors = process(*isolated(), sys.executable, *command, ok=False).err
    assert re.fullmatch(f"svmsle: error: cannot join the Ray cluster at {address}: .*refused\n", errors)


@pytest.mark.parametrize(
    ("allowed", "options", "cores"),
    [
        (64, RayOptions(), None),
        (2, RayOptions(), 2),
        (2, RayOptions(threads=4), 4),
        (64, RayOptions(workers=3, threads=2), 6),
    ],
)
def test_ray_counts_the_cores_unless_the_user_or_the_system_says_otherwise(monkeypatch, allowed, options, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(ray_connection, "thread_count", lambda: allowed)
    assert cores_for(options) == cores


def test_serial_spreads_in_order_and_early():
    batches = iter(range(100))
    results = Serial().spread(str, batches)
    assert (next(results), next(results), next(batches)) == ("0", "1", 2)


SPREADING = """
import itertools, os, time
import pytest
from svmsle.errors import FileError, InputError
from svmsle.runtime.ray_connection import RayOptions, connected
from svmsle.runtime.ray_executor import OnRay

def first_is_slowest(number):
    time.sleep(0.5 if number == 0 else 0)
    return -number

def refuse(name):
    raise FileError(name, "is wrong", 3)

home, options = os.environ["HOME"], RayOptions(workers=2, retries=0)
with connected(options):
    assert os.environ["HOME"] == home
    spread, batches = OnRay(options).spread, itertools.count()
    assert list(itertools.islice(spread(first_is_slowest, batches, most_ahead=4), 6)) == [0, -1, -2, -3, -4, -5]
    assert next(batches) == 9
    with pytest.raises(FileError, match="^a: line 3: is wrong$"):
        list(spread(refuse, "ab"))
    with pytest.raises(InputError, match="lacks a package"):
        list(spread(__import__, ["a_package_that_is_absent"]))
    with pytest.raises(InputError, match="could not finish a batch"):
        list(spread(os._exit, [1]))
print("done")
"""


@pytest.mark.slow
def test_ray_spreads_in_order_and_early_and_raises_what_a_worker_raised():
    pytest.importorskip("ray")
    assert process(*isolated(), sys.executable, "-c", SPREADING).out.count("done\n") == 1


def test_the_recipe_can_be_applied_again_and_opens_no_dashboard():
    machines = OmegaConf.load(MACHINES)
    for commands in machines.head_start_ray_commands, machines.worker_start_ray_commands:
        assert [command.partition(" --")[0] for command in commands] == [
            "ray stop",
            "RAY_USAGE_STATS_REPORT_URL=disabled ray start",
        ]
    assert "--dashboard-host" not in MACHINES.read_text()
    (pinned,) = re.findall(r"ray\[default\]==([\d.]+)", " ".join(machines.setup_commands))
    assert pinned in ray_requirement().specifier


VALIDATING = """
import sys, yaml
from ray.autoscaler._private import commands, util

config = util.prepare_config(yaml.safe_load(open(sys.argv[1])))
util.validate_config(config)
commands._add_auth_token_file_mount(config, keep_cluster_auth_token=False)
util.hash_runtime_conf(config["file_mounts"], None, [])
print(*config["file_mounts"])
"""


@pytest.mark.slow
def test_ray_accepts_the_recipe_and_makes_the_token_where_there_is_none(tmp_path):
    """These are the steps of `ray up` that come before it contacts a machine."""
    pytest.importorskip("ray")
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    result = process(*isolated(), sys.executable, "-c", VALIDATING, MACHINES, env=plain | {"HOME": str(tmp_path)})
    assert result.out.endswith("~/.ray/auth_token\n")
    assert (tmp_path / ".ray" / "auth_token").exists()
