"""An encoder around a model from the hub or a folder, with its vectors cached on disk."""

from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from svmsle.errors import InputError
from svmsle.features.encoders.cached_rows import CachedRows
from svmsle.features.encoders.encoder import Encoder, Progress, Spread, Vectors, without_surrogates
from svmsle.features.encoders.identity import FLOAT32, Identity, locate
from svmsle.features.encoders.lessons import Lessons
from svmsle.features.encoders.networks.choosing import check_tunable, device_for, load_network
from svmsle.features.encoders.networks.network import PROCESSOR, Network
from svmsle.formats.npz import Arrays
from svmsle.runtime.parallel import thread_count

# Change this whenever the same model would give other vectors, as with another way to pool windows.
METHOD_VERSION = 2


class PretrainedEncoder(Encoder):
    stored_type = np.float16

    def __init__(self, identity: Identity) -> None:
        super().__init__()
        self.identity = identity
        self._cached = CachedRows(
            METHOD_VERSION, identity.weights_key, identity.prefix, identity.precision, identity.depth
        )
        self._folder: Path | None = None

    def __reduce__(self) -> tuple[type, tuple[Identity]]:
        return PretrainedEncoder, (self.identity,)

    def describe(self) -> dict[str, Any]:
        return self.identity.description()

    def state(self) -> Arrays:
        return self.identity.changes.state() if self.identity.changes else {}

    @property
    def tuning(self) -> str | None:
        return self.identity.changes.digest if self.identity.changes else None

    def check_tunable(self) -> None:
        check_tunable(self._located())

    def tuned(self, lessons: Lessons, seed: int, on_progress: Progress) -> Encoder:
        from svmsle.features.encoders.networks.tuning import TunableNetwork

        folder = self._located()
        vectors = self.encode([*chain(*lessons.passages), *lessons.names])
        readable = lessons._replace(passages=[list(map(without_surrogates, passage)) for passage in lessons.passages])
        network = TunableNetwork(folder, self.identity, device_for(folder, FLOAT32))
        return PretrainedEncoder(self.identity._replace(changes=network.tune(readable, vectors, seed, on_progress)))

    def _compute(self, batches: list[list[str]], spread: Spread | None) -> Iterable[Vectors]:
        device = device_for(self._located(), self.identity.precision)
        encode = partial(_encode_batch, self.identity, device)
        # Only this process takes a GPU. Ray shows every card to every worker, and each would load the model on it.
        return spread(encode, batches) if spread and device == PROCESSOR else map(encode, batches)

    def _threads(self, spread: Spread | None) -> int | None:
        return None if spread else thread_count()

    def _recall(self, sentences: list[str]) -> dict[str, bytes]:
        # Whether a changed model is noticed must not depend on which sentences happen to be cached.
        self._located()
        return self._cached.read(sentences) if sentences and self.identity.is_worth_caching else {}

    def _keep(self, rows: dict[str, bytes]) -> None:
        if self.identity.is_worth_caching:
            self._cached.write(rows)

    def _located(self) -> Path:
        self._folder = self._folder or locate(self.identity)
        return self._folder


def _encode_batch(identity: Identity, device: str, sentences: list[str]) -> Vectors:
    """Round as the cache does, so that a vector is the same wherever it comes from."""
    vectors = loaded_network(identity, device).encode(sentences).astype(PretrainedEncoder.stored_type)
    if not np.isfinite(vectors).all():
        raise InputError(f"the encoder {identity.name} gave NaN or infinity: its weights may be damaged")
    return vectors


@lru_cache(maxsize=2)
def loaded_network(identity: Identity, device: str) -> Network:
    """Load a model once in each process. A worker may be on another machine, so it finds its own copy."""
    return load_network(locate(identity), identity, device)
