"""An encoder around a model from the hub or a folder, with its vectors cached on disk."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsle.errors import InputError
from svmsle.features.encoders.cache import Cache
from svmsle.features.encoders.encoder import Encoder, Spread, Vectors
from svmsle.features.encoders.identity import Identity, locate

if TYPE_CHECKING:
    from svmsle.features.encoders.network import Network

# Change this whenever the same model would give other vectors, as with another way to pool windows.
METHOD_VERSION = 1


class PretrainedEncoder(Encoder):
    stored_type = np.float16

    def __init__(self, identity: Identity) -> None:
        super().__init__()
        self._identity = identity
        self._cache = Cache()
        self._is_located = False
        self._key_start = hashlib.sha256(ascii((METHOD_VERSION, identity.fingerprint, identity.prefix)).encode())

    def __reduce__(self) -> tuple[type, tuple[Identity]]:
        return PretrainedEncoder, (self._identity,)

    def describe(self) -> dict[str, Any]:
        return self._identity._asdict()

    def _compute(self, batches: list[list[str]], spread: Spread) -> Iterable[Vectors]:
        return spread(partial(_encode_batch, self._identity), batches)

    def _recall(self, sentences: list[str]) -> dict[str, bytes]:
        # Whether a changed model is noticed must not depend on which sentences happen to be cached.
        if not self._is_located:
            locate(self._identity, self._cache)
            self._is_located = True
        found = self._cache.read(map(self._key, sentences))
        return {sentence: row for sentence, row in zip(sentences, found, strict=False) if row is not None}

    def _keep(self, rows: dict[str, bytes]) -> None:
        self._cache.write({self._key(sentence): row for sentence, row in rows.items()})

    def _key(self, sentence: str) -> bytes:
        digest = self._key_start.copy()
        digest.update(sentence.encode(errors="surrogatepass"))
        return digest.digest()[:16]


def _encode_batch(identity: Identity, sentences: list[str]) -> Vectors:
    """Round as the cache does, so that a vector is the same wherever it comes from."""
    vectors = loaded_network(identity).encode(sentences).astype(PretrainedEncoder.stored_type)
    if not np.isfinite(vectors).all():
        raise InputError(f"the encoder {identity.name} gave NaN or infinity: its weights may be damaged")
    return vectors


@lru_cache(maxsize=2)
def loaded_network(identity: Identity) -> "Network":
    """Load a model once in each process. A worker may be on another machine, so it finds its own copy."""
    folder = locate(identity, cache=None)

    from svmsle.features.encoders.network import Network

    return Network(folder, identity.prefix)
