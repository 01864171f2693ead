"""What tuning added to a pretrained model's weights, in the small form that a model file holds."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from svmsle.errors import InputError
from svmsle.formats.npz import Arrays

# An array's changes are rounded to this multiple of their root mean square. The errors are independent, so they
# cancel in a layer's sums, while the changes add up.
_STEP = 1.5
_MEMBER_START = "tuned/"
_STEPS_MEMBER = "tuned_steps"


@dataclass(frozen=True)
class Changes:
    """Each array's changes as whole `counts` of its step, under transformers' name for it. Equal ones share a digest.

    Training makes many and keeps one at most, so only those from a model's file are `worth_caching`.
    """

    digest: str
    counts: Mapping[str, NDArray[np.int8]] = field(compare=False, repr=False)
    steps: Mapping[str, float] = field(compare=False, repr=False)
    worth_caching: bool = field(compare=False)

    @classmethod
    def rounded(cls, differences: Mapping[str, NDArray[np.float32]]) -> Self:
        counts = {}
        steps = {}
        for name, difference in differences.items():
            if step := _STEP * float(np.sqrt(np.mean(np.square(difference), dtype=np.float64))):
                counts[name] = np.rint(difference / step).clip(-127, 127).astype(np.int8)
                steps[name] = step
        return cls(_digest(counts, steps), counts, steps, worth_caching=False)

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        """From a model file's arrays, among which are those of `state`."""
        members = sorted(name for name in arrays if name.startswith(_MEMBER_START))
        counts = {member.removeprefix(_MEMBER_START): arrays[member].astype(np.int8, copy=False) for member in members}
        steps = dict(zip(counts, map(float, arrays[_STEPS_MEMBER]), strict=True))
        return cls(_digest(counts, steps), counts, steps, worth_caching=True)

    def state(self) -> Arrays:
        names = sorted(self.counts)
        arrays: Arrays = {_MEMBER_START + name: self.counts[name] for name in names}
        return arrays | {_STEPS_MEMBER: np.array([self.steps[name] for name in names])}

    def applied_to(self, weights: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[np.float32]]:
        """The new values of the arrays that changed."""
        changed = {}
        for name, counts in self.counts.items():
            if name not in weights or weights[name].shape != counts.shape:
                raise InputError(f"the model's tuned weights do not fit its encoder's {name}: train the model again")
            changed[name] = weights[name].astype(np.float32) + np.float32(self.steps[name]) * counts
        return changed


def _digest(counts: Mapping[str, NDArray[np.int8]], steps: Mapping[str, float]) -> str:
    digest = hashlib.sha256()
    for name in sorted(counts):
        digest.update(ascii((name, counts[name].shape, steps[name])).encode())
        digest.update(counts[name].tobytes())
    return digest.hexdigest()
