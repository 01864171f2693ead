"""Compare the speed and the vectors of svmsle's encoder with those of `SentenceTransformer.encode`.

Run `python -m benchmarks.encoding`. It needs the `encoder` extra and the movie reviews.
"""

import argparse
import os
import random
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from unittest import mock

import numpy as np
from sentence_transformers import SentenceTransformer

from svmsle.experiments import corpora
from svmsle.features.encoders import hub, network, open_encoder, pretrained
from svmsle.features.encoders.encoder import Vectors

WARM_UP = ["Loading the model is left out of the time."]


def timed(encode: Callable[[list[str]], Vectors], sentences: list[str]) -> tuple[float, Vectors]:
    """Sentences a second, and their vectors."""
    encode(WARM_UP)
    start = time.perf_counter()
    vectors = encode(sentences)
    return len(sentences) / (time.perf_counter() - start), vectors


def centred_cosine(expected: Vectors, found: Vectors) -> float:
    """All of a model's vectors point much the same way, so a plain cosine is near 1 even for bad ones."""
    centre = expected.mean(axis=0)
    expected, found = expected - centre, found - centre
    lengths = np.linalg.norm(expected, axis=1) * np.linalg.norm(found, axis=1)
    return float(np.mean(np.sum(expected * found, axis=1) / lengths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=2000, help="how many to encode (default: %(default)s)")
    count = parser.parse_args().sentences
    os.environ["SVMSLE_CACHE_MB"] = "0"
    distinct = sorted({sentence for review in corpora.reviews() for sentence in review.sentences})
    sentences = random.Random(0).sample(distinct, count)

    description = open_encoder(True, "en").describe()
    library = SentenceTransformer(str(hub.snapshot(description["name"], description["revision"])))
    base_rate, expected = timed(lambda texts: library.encode(texts, prompt=description["prefix"]), sentences)
    print(f"{description['name']} on {library.device}, {count:,} sentences")
    print(f"{'':28}{'a second':>10}{'ratio':>8}{'centred cosine':>16}")
    print(f"{'SentenceTransformer.encode':28}{base_rate:10.0f}")

    variants: dict[str, AbstractContextManager] = {
        "svmsle, bfloat16" if network.has_bfloat16(library.device) else "svmsle": nullcontext(),
        "svmsle, without bfloat16": mock.patch.object(network, "has_bfloat16", return_value=False),
    }
    for title, variant in variants.items():
        pretrained.loaded_network.cache_clear()
        with variant:
            rate, found = timed(open_encoder(True, "en").encode, sentences)
        print(f"{title:28}{rate:10.0f}{rate / base_rate:8.2f}{centred_cosine(expected, found):16.5f}")


if __name__ == "__main__":
    main()
