"""The numbers that decide which sentences explain a label. `explaining` applies them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from svmsle.engine.space import NO_WEIGHTS, Weights
from svmsle.model import stored_forms
from svmsle.runtime.arrays import Ids, Mask, Vector


@dataclass(frozen=True, eq=False)
class SentenceRule:
    """A sentence's relevance to a side is its support plus these multiples of the rest.

    Its score is that relevance less the side's centre, over the side's spread. It speaks for the side if that is
    above the side's threshold, and its support is above `silence`. With no thresholds, the sentences are the
    model's own extraction, of a fixed size.
    """

    subjectivity: float = 1.0
    position: float = 0.0
    length: float = 0.0
    # Weights that rationales taught, on the subjectivity features.
    taught: Weights = NO_WEIGHTS
    # The mean and the standard deviation of relevance in held-out documents that are not of that side.
    centres: Vector | None = None
    spreads: Vector | None = None
    thresholds: Vector | None = None
    silence: float = 0.0
    # A score must also pass this multiple of the best that a document so long would have by chance.
    chance: float = 0.0
    # If given, a sentence speaks against its document when its support for another side passes these, with its
    # neighbours' counting by `context`. Subjectivity says that a sentence matters, but not for which side.
    rival_thresholds: Vector | None = None
    context: float = 0.0
    # Of two classes, one that is only the lack of the other, so that nothing speaks for it.
    absent_side: int | None = None
    # The keys of sentences that speak for nothing.
    boilerplate: Ids = field(default_factory=lambda: np.zeros(0, np.int64))
    stored_forms: Ids = field(default_factory=lambda: np.zeros(0, np.int64))

    def mutes(self, texts: Any) -> Mask:
        keys = texts.sentence_keys()
        known = self._sorted_boilerplate  # `np.isin` would sort it for every call.
        is_mute = known.searchsorted(keys, side="right") > known.searchsorted(keys)
        return is_mute | stored_forms.matching(self.stored_forms, texts) if len(self.stored_forms) else is_mute

    @cached_property
    def _sorted_boilerplate(self) -> Ids:
        return np.sort(self.boilerplate)


FIXED_SIZE = SentenceRule()
