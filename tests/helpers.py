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
from scipy import sparse

from svmsle import Corpus
from svmsle.engine.blocks import Block, Dense, Factored, Sparse
from svmsle.text.sentences import split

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


def random_corpus(seed, documents=6, longest=5, columns=4, whole_numbers=False, kinds=(Sparse, Dense, Factored)):
    """Each block has one or two parts of any of the kinds, and blocks often share arrays.

    Whole numbers make ties common and sums exact. All features are exact in float32.
    """
    random = np.random.default_rng(seed)
    offsets = np.cumsum([0, *random.integers(0, longest + 1, documents)])
    term_count = random.choice([3, 400])  # Few rows use few of many terms.

    def matrix(rows, width):
        values = random.integers(-2, 3, (rows, width)) if whole_numbers else random.normal(size=(rows, width))
        return (np.round(values * 1024) / 1024 * (random.random((rows, width)) < 0.6)).astype(np.float32)

    def maybe_shared(key, array):
        return shared.setdefault(key, array) if random.random() < 0.7 else array

    def sparse_part(rows, ids):
        return maybe_shared((Sparse, rows, *ids), Sparse.of(sparse.csr_array(matrix(rows, len(ids))), ids))

    def dense_part(rows, ids):
        return Dense(maybe_shared((Dense, rows, len(ids)), matrix(rows, len(ids))), ids, random.choice([1, 0.5, -2]))

    def factored_part(rows, ids):
        lengths = random.integers(0, 4, rows)
        indices = np.array([term for n in lengths for term in random.permutation(term_count)[:n]], np.uint32)
        pattern = maybe_shared((Factored, rows), (indices, np.cumsum([0, *lengths])))
        return Factored(*pattern, random.choice([1, 0.5, 0.25], rows), sparse_part(term_count, ids))

    def block(rows, width):
        ids = np.arange(1, width + 1)
        runs = np.split(ids, [cut]) if random.random() < 0.5 else [ids]
        return Block(*(makers[kinds[random.integers(len(kinds))]](rows, run) for run in runs))

    shared, cut = {}, random.integers(columns)
    makers = {Sparse: sparse_part, Dense: dense_part, Factored: factored_part}
    polarity, subjectivity = block(offsets[-1], columns), block(offsets[-1], columns - random.integers(2))
    document = block(documents, columns + random.integers(-1, 2))
    return Corpus(polarity, subjectivity, document, offsets, np.resize(np.int8([1, -1]), documents))


def dense(block, width=None):
    """A matrix with feature id i in column i, made from the definition of each kind of part."""
    matrix = np.zeros((block.row_count, width or int(block.ids.max(initial=0)) + 1))
    for part in block.parts:
        matrix[:, part.ids] = _written_out(part)
    return matrix


def _written_out(part):
    if isinstance(part, Dense):
        return part.factor * part.values.astype(float)
    rows = np.repeat(np.arange(len(part.indptr) - 1), np.diff(part.indptr))
    matrix = np.zeros((len(part.indptr) - 1, len(part.ids)))
    if isinstance(part, Sparse):
        np.add.at(matrix, (rows, part.indices), part.data)
    else:
        np.add.at(matrix, rows, part.row_scales[rows, None] * _written_out(part.terms)[part.indices])
    return matrix


def split_sentences(text, language):
    return split([text], language).sentences[0]
