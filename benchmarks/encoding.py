"""Compare the speed and the vectors of svmsle's encoder with those of `SentenceTransformer.encode`.

Run `python -m benchmarks.encoding`. It needs the `encoder` extra and the movie reviews.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.encoding_workloads import CLOCK
from benchmarks.measure import Measured, measure
from benchmarks.tables import print_header, print_row
from svmsle.experiments import corpora
from svmsle.features.encoders import open_encoder
from svmsle.features.encoders.encoder import Vectors

TARGET = 6
WORDS = {"short": range(1, 13), "long": range(25, 1000)}
SENTENCES_IN_A_DOCUMENT = 10
TRAINING = Path(__file__).parents[1] / "data_sample" / "reviews.csv"
# What a processor with nothing after AVX2 would run, in each library that chooses its own instructions.
WITHOUT_VNNI = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}


class Runs:
    """Each is a process of its own, on the processor."""

    def __init__(self, folder: Path, encoder: str, by_cpu_time: bool) -> None:
        self._folder = folder
        self._encoder = encoder
        self._variables = {"SVMSLE_DEVICE": "cpu", "SVMSLE_CACHE_MB": ""}
        if by_cpu_time:
            self._variables |= {CLOCK: time.process_time.__name__, "SVMSLE_THREADS": "1", "OMP_NUM_THREADS": "1"}
        training = "train", TRAINING, folder / "model.npz", "--encoder", encoder
        measure(sys.executable, "-m", "svmsle", *training, repeats=1, patience=0, **self._with_cache("warm"))

    def write(self, sentences: list[str]) -> None:
        starts = range(0, len(sentences), SENTENCES_IN_A_DOCUMENT)
        lines = [json.dumps({"text": sentences[start : start + SENTENCES_IN_A_DOCUMENT]}) for start in starts]
        (self._folder / "documents.jsonl").write_text("\n".join(lines))

    def run(self, workload: str, variables: dict[str, str], cache: str | None = None) -> Measured:
        """With an empty cache, unless one is named."""
        variables = self._with_cache(cache or tempfile.mkdtemp(dir=self._folder)) | variables
        command = sys.executable, "-m", "benchmarks.encoding_workloads", workload, self._encoder, self._folder
        return measure(*command, repeats=1, patience=0, **variables)

    def vectors(self, workload: str) -> Vectors:
        return np.load(self._folder / f"{workload}.npy")

    def _with_cache(self, name: str) -> dict[str, str]:
        return self._variables | {"SVMSLE_CACHE": str(self._folder / name)}


def centred_cosine(expected: Vectors, found: Vectors) -> float:
    """All of a model's vectors point much the same way, so a plain cosine is near 1 even for bad ones."""
    centre = expected.mean(axis=0)
    expected, found = expected - centre, found - centre
    lengths = np.linalg.norm(expected, axis=1) * np.linalg.norm(found, axis=1)
    return float(np.mean(np.sum(expected * found, axis=1) / lengths))


def compare(runs: Runs, title: str, sentences: list[str], variables: dict[str, str]) -> None:
    runs.write(sentences)
    library, encode, explain = (runs.run(workload, variables) for workload in ("library", "encode", "explain"))

    def beside_library(ours: Measured) -> str:
        return f"{len(sentences) / ours.seconds:.0f}, {library.seconds / ours.seconds:.1f} times"

    print_row(
        title,
        f"{len(sentences) / library.seconds:.0f}",
        beside_library(encode),
        beside_library(explain),
        f"{(library.number('starting:') + library.seconds) / explain.seconds:.1f} times",
        f"{centred_cosine(runs.vectors('library'), runs.vectors('encode')):.4f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=8000, help="how many of each length (default: %(default)s)")
    parser.add_argument("--encoder", metavar="NAME", help="another model than the English default")
    parser.add_argument("--cpu-time", action="store_true", help="use one thread and its CPU time, on a busy machine")
    parser.add_argument("--without-vnni", action="store_true", help="hold both sides to AVX2")
    options = parser.parse_args()
    encoder = open_encoder(options.encoder or True, "en").describe()["name"]
    distinct = sorted({sentence for review in corpora.reviews() for sentence in review.sentences})
    variables = WITHOUT_VNNI if options.without_vnni else {}

    with tempfile.TemporaryDirectory() as folder:
        runs = Runs(Path(folder), encoder, options.cpu_time)
        print(f"{encoder}, in sentences a second from an empty cache. The target is {TARGET} times.")
        print_header(
            "Sentences",
            "`SentenceTransformer.encode`",
            "svmsle",
            "All of `svmsle explain`",
            "That, with the library's start counted too",
            "Centred cosine",
        )
        for length, words in WORDS.items():
            fitting = [sentence for sentence in distinct if len(sentence.split()) in words]
            sentences = random.Random(0).sample(fitting, min(options.sentences, len(fitting)))
            mean_words = np.mean([len(sentence.split()) for sentence in sentences])
            compare(runs, f"{len(sentences):,} {length}, of {mean_words:.0f} words", sentences, variables)

        print_header("A second run, with one new sentence", "Seconds")
        for workload, title in ("start", "From the import to its vector"), ("explain", "All of `svmsle explain`"):
            runs.write([f"No cache has this sentence about {workload}."])
            print_row(title, f"{runs.run(workload, variables, cache='warm').seconds:.2f}")


if __name__ == "__main__":
    main()
