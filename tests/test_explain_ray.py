"""`explain --ray` must write the bytes of a local run."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import tiny_encoder
from helpers import LOOPBACK_ONLY, SAMPLE, isolated, process, reviews, write_csv

from svmsle import SVMsle
from svmsle.features.encoders import encoder

pytest.importorskip("ray")

DATA = SAMPLE / "reviews.csv"
IN_SMALL_BATCHES = """
from svmsle.cli import explain_batches
explain_batches.BATCH_BYTES = explain_batches.SMALL_BATCH_BYTES = 8000
from svmsle.cli.main import main
main()
"""
EXPLAIN = [sys.executable, "-c", IN_SMALL_BATCHES, "explain"]


def local(data, model, output, *options):
    result = process(*EXPLAIN, data, model, output, *options)
    return result, Path(output).read_bytes()


def on_ray(data, model, output, *options):
    os.remove(output)
    result = process(*isolated(), *EXPLAIN, data, model, output, *options, "--ray")
    return result, Path(output).read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        ["out.jsonl", "--words"],
        ["out.parquet", "--by-sentence"],
        ["out.html", "--label", "neg"],
    ],
    ids=lambda options: options[0],
)
@pytest.mark.slow
def test_a_local_ray_gives_the_same_bytes_and_messages(text_model, tmp_path, options):
    data = write_csv(tmp_path / "a.csv", [["text", "label"], *zip(*reviews(), strict=True), ["", "pos"]])
    arguments = data, text_model, tmp_path / options[0], *options[1:]
    expected = local(*arguments)
    assert "no evidence" in expected[0].err
    assert on_ray(*arguments) == expected


@pytest.mark.slow
def test_a_killed_worker_loses_nothing(text_model, tmp_path):
    data = write_csv(tmp_path / "a.csv", [["text"], *([text] for text in reviews()[0] * 20)])
    _, expected = local(data, text_model, tmp_path / "local.jsonl")
    command = [*isolated(), *EXPLAIN, data, text_model, "--format", "jsonl", "--ray"]
    output = tmp_path / "out.jsonl"

    def kill_a_busy_worker():
        with suppress(psutil.Error):
            for child in psutil.Process(running.pid).children(recursive=True):
                if "ray::_in_worker" in "".join(child.cmdline()):
                    child.kill()
                    return True
        return False

    with open(output, "wb") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE) as running:
        while not (output.stat().st_size and kill_a_busy_worker()):
            assert running.poll() is None, "the run ended before a worker could be killed"
            time.sleep(0.005)
        errors = running.communicate(timeout=300)[1]
    assert running.returncode == 0, errors
    assert output.read_bytes() == expected


@pytest.mark.slow
def test_an_encoder_runs_on_the_workers_and_the_drivers_cache_fills_and_serves(tmp_path, monkeypatch):
    model, output = tmp_path / "model.npz", tmp_path / "out.jsonl"
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    SVMsle(encoder=str(tiny_encoder.build(tmp_path / "tiny"))).fit(*reviews(count=60)).save(model)
    _, expected = local(SAMPLE / "new_reviews.csv", model, output)
    monkeypatch.delenv("SVMSLE_CACHE_MB")
    monkeypatch.setenv("SVMSLE_CACHE", str(tmp_path / "cache"))
    traced = [*isolated(), sys.executable, "-X", "importtime", *EXPLAIN[1:], SAMPLE / "new_reviews.csv", model, output]
    # The second run has no workers, so without the runtime it can only have used the cache.
    for options in ["--ray"], []:
        output.unlink()
        assert not re.search(r"(?m)\| +ctranslate2$", process(*traced, *options).err)
        assert output.read_bytes() == expected


def test_little_text_is_cut_into_many_batches_for_an_encoder():
    sentences = [f"{number:0100}" for number in range(640)]
    assert len(list(encoder._batches(sentences))) >= 16


TWO_NODES = """
import subprocess, sys
from ray.cluster_utils import Cluster

cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
try:
    cluster.add_node(num_cpus=2)
    sys.exit(subprocess.call([*sys.argv[1:], "--ray", cluster.address]))
finally:
    cluster.shutdown()
"""


@pytest.fixture
def on_two_nodes():
    """The head has no cores, so all the work is done on the other node. Neither reports or probes anything."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
        }

        def run(*command, ok=True):
            return process(*LOOPBACK_ONLY, sys.executable, "-c", TWO_NODES, *command, ok=ok, env=environment)

        yield run


@pytest.mark.slow
@pytest.mark.network_namespace
def test_a_two_node_cluster(text_model, tmp_path, on_two_nodes):
    _, expected = local(DATA, text_model, tmp_path / "local.csv")
    on_two_nodes(*EXPLAIN, DATA, text_model, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == expected


@pytest.mark.slow
@pytest.mark.network_namespace
@pytest.mark.parametrize(
    "options",
    [["--ordinal", "--label-column", "stars"], ["--multi-label", "--label-column", "reasons"], ["--encoder"]],
)
def test_training_on_two_nodes_gives_the_same_model(tmp_path, tiny, on_two_nodes, options):
    data = DATA if "--encoder" in options else SAMPLE / "shop_reviews.csv"
    options = [*options, tiny] if "--encoder" in options else options
    train = sys.executable, "-m", "svmsle", "train", data
    on_two_nodes(*train, tmp_path / "spread.npz", *options)
    process(*train, tmp_path / "serial.npz", *options)
    assert (tmp_path / "spread.npz").read_bytes() == (tmp_path / "serial.npz").read_bytes()


@pytest.mark.slow
@pytest.mark.network_namespace
def test_cross_validation_on_two_nodes_gives_the_same_figures(on_two_nodes):
    command = sys.executable, "-m", "svmsle", "evaluate", DATA, "--format", "json"
    assert on_two_nodes(*command).out == process(*command).out


@pytest.mark.slow
@pytest.mark.network_namespace
def test_a_cluster_of_another_version_is_one_line(text_model, tmp_path, on_two_nodes):
    other_python = "import ray._private.utils as u; u.compute_version_info = lambda: (u.ray.__version__, '3.1.4')"
    command = sys.executable, "-c", other_python + IN_SMALL_BATCHES, "explain", DATA, text_model, tmp_path / "out.csv"
    errors = on_two_nodes(*command, ok=False).err
    assert re.search(r"svmsle: error: cannot join .*Version mismatch.*Python: 3\.1\.4; use the cluster's", errors)
    assert ("Traceback" in errors, os.listdir(tmp_path)) == (False, [])


@pytest.mark.slow
@pytest.mark.network_namespace
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_local_ray_uses_no_address_but_loopback(text_model, tmp_path):
    calls = "trace=connect,sendto,sendmsg,sendmmsg,bind"
    trace = "strace", "-f", "--seccomp-bpf", "-s", 0, "-e", calls, "-o", tmp_path / "trace"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    command = *EXPLAIN, DATA, text_model, tmp_path / "out.jsonl", "--ray"
    process(*LOOPBACK_ONLY, *trace, *command, env=plain | {"HOME": str(tmp_path / "home")})
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', (tmp_path / "trace").read_text()))
    assert addresses & {"127.0.0.1", "::ffff:127.0.0.1"}
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not list((tmp_path / "home").rglob("*ray*"))
