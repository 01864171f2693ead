"""What every featuriser does, and the one that leaves features as they are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from svmsle.data.documents import Documents, GivenDocuments
from svmsle.data.examples import Examples
from svmsle.engine.corpus import LARGEST_ID, Corpus
from svmsle.engine.space import Weights
from svmsle.errors import InputError
from svmsle.formats.npz import Arrays
from svmsle.runtime.arrays import Mask, Vector
from svmsle.runtime.executors import OnProgress, Spread


class Familiarity(NamedTuple):
    """Which documents have anything that a model knows, how many words they have, and how many it has not seen."""

    has_evidence: Mask
    words: int = 0
    unknown_words: int = 0

    @property
    def is_mostly_unknown(self) -> bool:
        """A few words prove nothing."""
        return self.words >= 50 and self.unknown_words > self.words / 2

    def complaint(self) -> str:
        return (
            f"the model does not know {self.unknown_words / self.words:.0%} of the words; "
            "are the texts of the language and the kind that it was trained on?"
        )


class Featurised(NamedTuple):
    corpus: Corpus
    familiarity: Familiarity


class Featuriser(ABC):
    """Turns documents into a `Corpus`."""

    is_text = False
    encoder: Any = None

    @abstractmethod
    def read(
        self, given: GivenDocuments, on_progress: OnProgress | None = None, spread: Spread | None = None
    ) -> Documents:
        """Do the work that needs no labels. The last two arguments are an encoder's."""

    @abstractmethod
    def fit(self, examples: Examples) -> tuple[Self, Corpus]:
        """Learn the features from labelled examples, and apply them."""

    @abstractmethod
    def transform(self, documents: Any) -> Featurised: ...

    @abstractmethod
    def state(self) -> tuple[dict[str, Any] | None, Arrays]:
        """What a model file holds."""

    @property
    @abstractmethod
    def largest_id(self) -> int: ...

    @abstractmethod
    def adopt(self, weights: Weights, earlier: Self) -> Weights:
        """The weights of the featuriser that this one was fitted from, under our ids."""

    @abstractmethod
    def named_weights(self, weights: Weights, subjective: bool = False) -> tuple[list[str], Vector]:
        """The features that a reader can tell, and what the presence of each adds to a score."""


@dataclass(frozen=True)
class AsGiven(Featuriser):
    """For documents that are features already."""

    def read(
        self, given: GivenDocuments, on_progress: OnProgress | None = None, spread: Spread | None = None
    ) -> Corpus:
        if not isinstance(given, Corpus):
            raise InputError("this model is for features, so it needs features and not text")
        return given

    def fit(self, examples: Examples) -> tuple[Self, Corpus]:
        return self, self.read(examples.documents)

    def transform(self, documents: Corpus) -> Featurised:
        return Featurised(documents, Familiarity(np.ones(len(documents), np.bool_)))

    def state(self) -> tuple[None, Arrays]:
        return None, {}

    @property
    def largest_id(self) -> int:
        return LARGEST_ID

    def adopt(self, weights: Weights, earlier: Self) -> Weights:
        return weights

    def named_weights(self, weights: Weights, subjective: bool = False) -> tuple[list[str], Vector]:
        return [f"id {feature}" for feature in weights.ids.tolist()], weights.values
