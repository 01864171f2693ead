import csv
import json
import re
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from svmsle import Corpus

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "data"
REFERENCE, INPUTS, SAMPLE = DATA / "reference", DATA / "inputs", ROOT / "data_sample"
SCRIPTS = Path(sys.executable).parent
LOOPBACK_ONLY = ["sh", str(ROOT / "tests" / "loopback-only")]


class Result(NamedTuple):
    status: int
    out: str
    err: str


@cache
def has_network_namespace():
    return subprocess.run([*LOOPBACK_ONLY, "true"], capture_output=True, check=False).returncode == 0


def isolated():
    """A prefix that keeps a command off the network, where that is possible."""
    return LOOPBACK_ONLY if has_network_namespace() else []


def process(*command, ok=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, timeout=900, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def hear_ctrl_c():
    """For a child process. Under a shell's `&` it would inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows, encoding="utf-8", **options):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **options).writerows(rows)
    return path


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def reviews(name="reviews.csv", count=None):
    rows = read_csv(SAMPLE / name)[:count]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def objective_in(output):
    return float(re.search(r"pval=(\S+)", output)[1])


def random_corpus(seed, documents=6, longest=5, columns=4, whole_numbers=False):
    """Whole numbers make ties common and sums exact."""
    random = np.random.default_rng(seed)
    counts = random.integers(0, longest + 1, documents)

    def matrix(rows, width):
        values = random.integers(-2, 3, (rows, width)) if whole_numbers else random.normal(size=(rows, width))
        return values * (random.random((rows, width)) < 0.6)

    corpus = Corpus.from_matrices(
        matrix(counts.sum(), columns),
        counts,
        subjectivity=matrix(counts.sum(), columns - 1),
        document=matrix(documents, columns + random.integers(-1, 2)),
    )
    return corpus.labelled(np.resize([1, -1], documents))


def dense(block, width=None):
    """A matrix with feature id i in column i."""
    matrix = np.zeros((len(block.indptr) - 1, width or int(block.ids.max(initial=0)) + 1))
    matrix[:, block.ids] = block.to_matrix().toarray()
    return matrix
