"""An encoder's vectors as features: centred, cut to their main axes, and partly whitened."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from svmsle.errors import InputError
from svmsle.features import kernels
from svmsle.features.styles import Style
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Embeddings

_MOST_SAMPLES = 20_000
_BATCH = 4096


@dataclass(frozen=True, eq=False)
class Projection:
    centre: Embeddings
    axes: Embeddings

    def __post_init__(self) -> None:
        fits = self.axes.ndim == 2 and self.centre.shape == self.axes.shape[:1]
        if not (fits and np.isfinite(self.centre).all() and np.isfinite(self.axes).all()):
            raise InputError("the centre and axes of the encoder's vectors do not fit together")

    @classmethod
    def fit(cls, vectors: Embeddings, style: Style) -> Projection:
        """The projected training sentences have a mean squared length of 1."""
        from threadpoolctl import threadpool_limits

        sample = vectors[:: 1 + len(vectors) // _MOST_SAMPLES].astype(np.float64)
        centre = sample.mean(axis=0)
        sample -= centre
        with threadpool_limits(1, "blas"):  # Its sums vary with the number of threads.
            variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
        kept = np.flatnonzero(variances > 1e-8 * variances[-1])[::-1][: style.axes or None]
        if not len(kept):
            raise InputError("the encoder gives every training sentence the same vector")
        if not style.axes:
            return cls(centre.astype(np.float32), (np.eye(len(centre)) / variances.sum() ** 0.5).astype(np.float32))
        factors = variances[kept] ** -style.whitening
        factors /= np.sqrt(np.sum(variances[kept] * factors**2))
        return cls(centre.astype(np.float32), np.ascontiguousarray(axes[:, kept] * factors, np.float32))

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def apply(self, vectors: Embeddings) -> Embeddings:
        if vectors.shape[1] != len(self.centre):
            raise InputError(f"the encoder gives {vectors.shape[1]} numbers, but the model needs {len(self.centre)}")
        projected = np.empty((len(vectors), self.width), np.float32)
        batches = [slice(start, start + _BATCH) for start in range(0, len(vectors), _BATCH)]
        parallel.run(
            [
                partial(kernels.project, vectors[rows], self.centre, self.axes, projected[rows].ravel())
                for rows in batches
            ]
        )
        return projected
