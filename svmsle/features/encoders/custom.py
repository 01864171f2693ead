"""An encoder around a user's own object."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

import numpy as np

from svmsle.errors import InputError
from svmsle.features.encoders.encoder import Encoder, Spread, Vectors


@runtime_checkable
class Encodes(Protocol):
    def encode(self, sentences: list[str], /) -> Any: ...


class CustomEncoder(Encoder):
    """Nothing says what decides the object's vectors, so they are not kept on disk."""

    stored_type = np.float32

    def __init__(self, model: Encodes) -> None:
        super().__init__()
        self._model = model
        self._width: int | None = None

    def __reduce__(self) -> tuple[type, tuple[Encodes]]:
        return CustomEncoder, (self._model,)

    def describe(self) -> dict[str, Any]:
        raise InputError(
            f"a model file cannot record an encoder that is a {type(self._model).__name__} object: "
            "pickle the model, or save the encoder in a folder and name that folder"
        )

    def _compute(self, batches: list[list[str]], spread: Spread | None) -> Iterator[Vectors]:
        # The object may be large or impossible to pickle, so it stays in this process.
        for batch in batches:
            yield self._checked(self._model.encode(batch), len(batch))

    def _checked(self, output: Any, count: int) -> Vectors:
        expected = f"{type(self._model).__name__}.encode must return a row of finite numbers for each sentence"
        try:
            with np.errstate(over="ignore"):
                vectors = np.asarray(output).astype(np.float32, casting="same_kind")
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{expected}, but returned a {type(output).__name__} that is not a dense array of numbers"
            ) from error
        if vectors.ndim != 2 or len(vectors) != count or vectors.size == 0:
            raise InputError(f"{expected}, but returned the shape {vectors.shape} for {count:,} sentences")
        if not np.isfinite(vectors).all():
            raise InputError(f"{expected}, but returned NaN or infinity")
        if self._width not in (None, vectors.shape[1]):
            raise InputError(f"{expected}, all of one length, but returned {self._width} and then {vectors.shape[1]}")
        self._width = vectors.shape[1]
        return vectors
