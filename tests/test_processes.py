"""What only a process of its own can show: caching, starting, forking and exiting."""

import errno
import json
import os
import runpy
import subprocess
import sys

import numba
import numpy as np
import pytest
from helpers import REFERENCE, ROOT, SAMPLE, process, random_corpus

from svmsle.engine.settings import Settings
from svmsle.engine.training.loop import rounds

KERNEL = """
from svmsle.runtime.jit import kernel

@kernel
def double(number: int) -> int:
    return 2 * number
"""


def python(code, *arguments, **variables):
    paths = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    return process(sys.executable, "-c", code, *arguments, env=os.environ | {"PYTHONPATH": paths} | variables)


@pytest.fixture
def was_cached(tmp_path, monkeypatch):
    """Import a kernel afresh and call it, with its cache in `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "module.py").write_text(KERNEL)

    def load():
        double = runpy.run_path(str(tmp_path / "module.py"), run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, was_cached, suffix):
    assert [was_cached(), was_cached()] == [False, True]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    intact = path.read_bytes()
    flipped = [intact[:at] + bytes([intact[at] ^ 4]) + intact[at + 1 :] for at in (0, 20, len(intact) // 3)]
    for damaged in b"", intact[: len(intact) // 2], bytes(len(intact)), *flipped:
        path.write_bytes(damaged)
        assert [was_cached(), was_cached()] == [False, True]


def test_a_cache_that_cannot_be_written_is_done_without(was_cached, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    assert [was_cached(), was_cached()] == [False, False]


def test_a_cache_file_that_cannot_be_opened_is_done_without(tmp_path, was_cached):
    was_cached()
    (path,) = tmp_path.rglob("*.nbi")
    path.unlink()
    path.mkdir()
    assert not was_cached()


@pytest.mark.slow
def test_a_kernel_follows_an_edit_to_a_file_that_it_imports(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "kernels.py").write_text("from package.sums import (\n    TOTAL,\n)\n" + KERNEL.replace("2", "TOTAL"))
    (package / "sums.py").write_text("from package import terms\nTOTAL = terms.FIRST + 1\n")
    code = "from package.kernels import double; print(double(1), len(double.stats.cache_hits))"

    def result_and_hits(edited, first):
        (package / edited).write_text(f"FIRST = {first}\n")
        return python(code, PYTHONPATH=f"{ROOT}{os.pathsep}{tmp_path}", PYTHONDONTWRITEBYTECODE="1").out

    assert result_and_hits("terms.py", 1) == "2 0\n"
    assert result_and_hits("unrelated.py", 5) == "2 1\n"
    assert result_and_hits("terms.py", 5) == "6 0\n"


def margins_of_every_kernel(folder):
    from svmsle.formats.original.data import read_corpus
    from svmsle.formats.original.data_writer import write_corpus

    margins = []
    for seed in range(4):
        corpus = random_corpus(seed, documents=10)
        settings = Settings(window=seed % 2 == 1)
        model = next(rounds(corpus, settings, None, 0.5)).model
        write_corpus(f"{folder}/data", corpus)
        for documents in corpus, corpus[:1], read_corpus(f"{folder}/data"):
            margins += model.predict(documents).margins.tolist()
    return margins


def test_the_kernels_run_uncompiled(tmp_path):
    code = "import sys, test_processes; print(test_processes.margins_of_every_kernel(sys.argv[1]))"
    result = python(code, tmp_path, NUMBA_DISABLE_JIT="1")
    np.testing.assert_allclose(json.loads(result.out), margins_of_every_kernel(tmp_path), atol=1e-7)
    assert result.err == ""


FORK = """
import os, sys
import highspy
from helpers import random_corpus
from svmsle.runtime import parallel
from svmsle.engine.settings import Settings
from svmsle.engine.training.loop import rounds

highs = highspy.Highs()  # Give HiGHS a worker thread on any machine.
highs.silent()
highs.setOptionValue("threads", 2)
highs.run()
corpus = random_corpus(0)
learn = lambda _: next(rounds(corpus, Settings(), None, 1)).model
model = learn(None)
if (child := os.fork()) == 0:
    parallel.map(model.predict, [corpus] * 4)
    parallel.map(learn, range(2))
    sys.exit(0)
learn(None)
print(os.waitpid(child, 0)[1])
"""


def test_a_child_forked_after_learning_exits_cleanly():
    assert python(FORK, SVMSLE_THREADS="2").out == "0\n"


COMMAND = """
import atexit, gc, sys
from svmsle.cli import main

def spy(options, real=main.take_shortcuts):
    has_numpy = "numpy" in sys.modules
    real(options)
    atexit.register(lambda: print("exit", not gc.isenabled(), has_numpy))
    if options.command == "train":
        sys.exit(0)

main.take_shortcuts = spy
main.main()
"""


@pytest.mark.parametrize(
    ("arguments", "plain", "has_shortcuts"),
    [
        (["classify", REFERENCE / "test.txt", REFERENCE / "flat.model"], "", True),
        (["classify", REFERENCE / "test.txt", REFERENCE / "flat.model"], "1", False),
        (["train", REFERENCE / "train.txt"], "", True),
        (["train", SAMPLE / "reviews.csv"], "", False),
    ],
)
def test_only_commands_on_features_take_shortcuts_and_they_still_clean_up(tmp_path, arguments, plain, has_shortcuts):
    result = python(COMMAND, *arguments, tmp_path / "output", SVMSLE_PLAIN_START=plain)
    # The shortcut for BLAS comes too late if reading the arguments has imported NumPy.
    assert result.out.splitlines()[-1] == f"exit {has_shortcuts} False"


def test_a_closed_pipe_ends_a_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = sys.executable, "-m", "svmsle", "classify", REFERENCE / "test.txt", REFERENCE / "flat.model", os.devnull
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=ROOT, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
