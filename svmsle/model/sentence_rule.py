"""The numbers that decide which sentences explain a label. `explaining` applies them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmsle.engine.space import NO_WEIGHTS, Weights
from svmsle.model import stored_forms
from svmsle.runtime.arrays import Ids, Mask


@dataclass(frozen=True, eq=False)
class SentenceRule:
    """A sentence's relevance to a side is its support plus these multiples of the rest.

    It speaks for the side if that is above `threshold` and its support is above `silence`. With no threshold,
    the sentences are the model's own extraction, of a fixed size.
    """

    subjectivity: float = 1.0
    position: float = 0.0
    length: float = 0.0
    # Weights that rationales taught, on the subjectivity features.
    taught: Weights = NO_WEIGHTS
    threshold: float | None = None
    silence: float = 0.0
    # The keys of sentences that speak for nothing.
    boilerplate: Ids = field(default_factory=lambda: np.zeros(0, np.int64))
    stored_forms: Ids = field(default_factory=lambda: np.zeros(0, np.int64))

    def mutes(self, texts: Any) -> Mask:
        is_mute = np.isin(texts.sentence_keys(), self.boilerplate)
        return is_mute | stored_forms.matching(self.stored_forms, texts) if len(self.stored_forms) else is_mute


FIXED_SIZE = SentenceRule()
