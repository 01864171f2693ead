"""Every way of running on Ray must give the serial numbers."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import tiny_encoder
from helpers import LOOPBACK_ONLY, ROOT, SCRIPTS, hear_ctrl_c, isolated, process

RUN = [sys.executable, "-m", "svmsle.run"]
SWEEP = [
    "+experiment=sample",
    "grid.mode=[0,3]",
    "grid.prior=[none,flat]",
    "training.epsilon=0.002",
    "training.rounds=4",
]


def tables(folder):
    return [(Path(folder) / name).read_text() for name in ("summary.csv", "trials.csv")]


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    process(*RUN, *SWEEP, "executor=serial", f"hydra.run.dir={folder}")
    return tables(folder)


@pytest.fixture
def cluster_environment():
    """For Ray servers that a test starts itself: loopback only, no reports and no metadata probes."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield os.environ | {
            "HOME": home,
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "RAY_TMPDIR": home,
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
        }


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


@pytest.fixture
def under_way(tmp_path):
    """A sweep on a local Ray that has finished its first trial."""
    command = [*isolated(), *RUN, *SWEEP, f"hydra.run.dir={tmp_path}"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=hear_ctrl_c
    ) as running:
        wait_for(lambda: list(tmp_path.glob("trials/*.npz")) or running.poll() is not None)
        yield running
        running.terminate()


@pytest.mark.slow
def test_a_killed_workers_trial_is_retried(serial, under_way, tmp_path):
    def busy():
        with suppress(psutil.Error):
            family = psutil.Process(under_way.pid).children(recursive=True)
            return [child for child in family if "ray::_in_worker" in "".join(child.cmdline())]

    wait_for(busy)[0].kill()
    errors = under_way.communicate(timeout=300)[1]
    assert under_way.returncode == 0, errors
    assert tables(tmp_path) == serial


@pytest.mark.slow
def test_ctrl_c_leaves_no_process_and_the_run_resumes(serial, under_way, tmp_path):
    family = psutil.Process(under_way.pid).children(recursive=True)
    os.killpg(under_way.pid, signal.SIGINT)
    errors = under_way.communicate(timeout=300)[1]
    assert (under_way.returncode, b"Traceback" in errors, len(family) > 3) == (130, False, True)
    alive = psutil.wait_procs(family, timeout=5)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    finished = len(list(tmp_path.glob("trials/*.npz")))
    assert 0 < finished < 36
    assert f"Reused {finished} finished" in process(*isolated(), *RUN, *SWEEP, f"hydra.run.dir={tmp_path}").out
    assert tables(tmp_path) == serial


@pytest.mark.slow
def test_a_multirun_shares_one_ray_and_survives_a_failed_trial(serial, tmp_path):
    sweep = "grid.flat_C_per_document=1e305,[1,3,10]"
    result = process(*isolated(), *RUN, "-m", *SWEEP, sweep, f"hydra.sweep.dir={tmp_path}", ok=False)
    assert result.err.count("InputError: the objective overflows") == 4
    assert tables(tmp_path / "1") == serial


# Stands in for the encoder's runtime, in every process of a run that must not need it.
NO_RUNTIME = "raise ImportError('the runtime was imported')"


@pytest.mark.slow
def test_workers_encode_once_and_trials_need_no_runtime(tmp_path):
    own = "+experiment=sample", "grid.mode=3", "grid.C=50", f"features.encoder={tiny_encoder.build(tmp_path / 'tiny')}"
    environment = os.environ | {"SVMSLE_CACHE": str(tmp_path / "cache")}
    first = process(*isolated(), *RUN, *own, f"hydra.run.dir={tmp_path / 'ray'}", env=environment)
    assert "sentences encoded" in first.err
    (tmp_path / "ctranslate2.py").write_text(NO_RUNTIME)
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT)])
    second = process(*RUN, *own, "executor=serial", f"hydra.run.dir={tmp_path / 'serial'}", env=environment)
    assert "sentences encoded" not in second.err
    assert tables(tmp_path / "ray") == tables(tmp_path / "serial")


TWO_NODES = """
import subprocess, sys, ray
from ray.cluster_utils import Cluster

cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
try:
    cluster.add_node(num_cpus=2)
    sys.exit(subprocess.call([*sys.argv[1:], f"ray.address={cluster.address}"]))
finally:
    cluster.shutdown()
"""


@pytest.mark.slow
def test_a_two_node_cluster(serial, tmp_path, cluster_environment):
    """The head has no cores, so all the work is done on the other node."""
    process(
        *isolated(),
        sys.executable,
        "-c",
        TWO_NODES,
        *RUN,
        *SWEEP,
        "hydra.run.dir=out",
        env=cluster_environment,
        cwd=tmp_path,
    )
    assert tables(tmp_path / "out") == serial


JOB = """
ray start --head --block --num-cpus 2 >/dev/null 2>&1 &
head=$!
trap 'kill $head; wait $head' EXIT
for attempt in $(seq 40); do
  ray job list --address http://127.0.0.1:8265 >/dev/null 2>&1 && break
  sleep 1
done
ray job submit --address http://127.0.0.1:8265 --working-dir . -- python -m svmsle.run "$@"
"""


@pytest.mark.slow
@pytest.mark.network_namespace
def test_a_submitted_job_leaves_results_that_outlive_it(serial, cluster_environment):
    output = process(
        *LOOPBACK_ONLY, "bash", "-c", JOB, "job", *SWEEP, "hydra.run.dir=sweep", env=cluster_environment, cwd=ROOT
    ).out
    folder = Path(cluster_environment["HOME"], "svmsle-results", "sweep")
    assert f"Report: {folder}" in output
    assert tables(folder) == serial


@pytest.mark.slow
@pytest.mark.network_namespace
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_default_run_uses_no_address_but_loopback(serial, tmp_path):
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-s",
        0,
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg,bind",
        "-o",
        tmp_path / "trace",
    ]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")} | {
        "HOME": str(tmp_path / "home")
    }
    process(*LOOPBACK_ONLY, *trace, *RUN, *SWEEP, f"hydra.run.dir={tmp_path}", env=plain)
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', calls))
    assert addresses & {"127.0.0.1", "::ffff:127.0.0.1"}
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not list((tmp_path / "home").rglob("*ray*"))
    assert tables(tmp_path) == serial
