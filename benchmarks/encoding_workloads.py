"""What `benchmarks.encoding` times, each in a fresh process: `WORKLOAD ENCODER FOLDER`."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# The variable that names a function of the `time` module.
CLOCK = "BENCHMARK_CLOCK"
COMPARED_SENTENCES = 200


@contextmanager
def timed(title: str = "seconds") -> Iterator[None]:
    clock = getattr(time, os.environ.get(CLOCK, "perf_counter"))
    began = clock()
    yield
    print(f"{title}: {clock() - began}")


def sentences_in(folder: Path) -> list[str]:
    lines = (folder / "documents.jsonl").read_text().splitlines()
    return [sentence for line in lines for sentence in json.loads(line)["text"]]


def time_loaded(function: Callable[[list[str]], Any], folder: Path) -> None:
    sentences = sentences_in(folder)
    function(["Loading the model is left out of the time."])
    with timed():
        function(sentences)


def save_sample(function: Callable[[list[str]], Any], folder: Path, name: str) -> None:
    import numpy as np

    np.save(folder / f"{name}.npy", function(sentences_in(folder)[:COMPARED_SENTENCES]))


def library(encoder: str, folder: Path) -> None:
    from svmsle.features.encoders import hub, open_encoder

    description = open_encoder(encoder, "en").describe()
    place = hub.snapshot(encoder, description["revision"]) if description["revision"] else encoder
    with timed("starting"):
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(str(place), device="cpu")
    # Its defaults have no prefix, so it reads fewer tokens than svmsle does.
    time_loaded(model.encode, folder)
    save_sample(lambda sentences: model.encode(sentences, prompt=description["prefix"]), folder, "library")


def encode(encoder: str, folder: Path) -> None:
    from svmsle.features.encoders import open_encoder

    opened = open_encoder(encoder, "en")
    time_loaded(opened.encode, folder)
    save_sample(opened.encode, folder, "encode")


def start(encoder: str, folder: Path) -> None:
    with timed():
        from svmsle.features.encoders import open_encoder

        open_encoder(encoder, "en").encode(sentences_in(folder))


def explain(encoder: str, folder: Path) -> None:
    """With its imports, and with converting and loading the model."""
    with timed():
        from svmsle.cli.main import run

        if status := run(["explain", *(str(folder / name) for name in ("documents.jsonl", "model.npz", "out.jsonl"))]):
            sys.exit(status)


if __name__ == "__main__":
    workloads = {workload.__name__: workload for workload in (library, encode, start, explain)}
    workloads[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
