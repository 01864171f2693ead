"""What every featuriser does, and the one that leaves features as they are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import LARGEST_ID, Corpus
from svmsle.engine.space import Weights
from svmsle.errors import InputError
from svmsle.formats.npz import Arrays
from svmsle.runtime.arrays import Ids, Mask, Offsets, Vector

Source = Corpus | Iterable[str | Sequence[str]]
Progress = Callable[[int, int], None]


class Documents(Protocol):
    """Documents in the form that a featuriser reads them into, once for all folds and classes."""

    @property
    def offsets(self) -> Offsets: ...

    def __len__(self) -> int: ...

    def __getitem__(self, picks: NDArray[np.integer]) -> Self: ...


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


class Word(NamedTuple):
    """A token, its place among its sentence's characters, and its part of that sentence's n-gram score."""

    text: str
    start: int
    stop: int
    score: float


class Featuriser(ABC):
    """Turns documents into a `Corpus`. The defaults suit documents that have no text."""

    is_text = False

    @abstractmethod
    def read(self, source: Source, on_progress: Progress | None = None, spread: Any = None) -> Any:
        """Do the work that needs no labels, and give `Documents`. The last two arguments are an encoder's."""

    @abstractmethod
    def fit(self, documents: Any, targets: Ids, weights: Vector) -> tuple[Self, Corpus]:
        """Learn the features from documents and the numbers of their classes, and apply them."""

    @abstractmethod
    def transform(self, documents: Any) -> Featurised: ...

    @abstractmethod
    def state(self) -> tuple[dict[str, Any] | None, Arrays]:
        """What a model file holds."""

    @property
    def largest_id(self) -> int:
        return LARGEST_ID

    def adopt(self, weights: Weights, earlier: Self) -> Weights:
        """The weights of the featuriser that this one was fitted from, under our ids."""
        return weights

    def fingerprints(self, documents: Any) -> Ids:
        """Equal for documents that must stay on one side of a split."""
        return np.arange(len(documents))

    def sentence_keys(self, documents: Any) -> Ids:
        """Equal for sentences of the same words."""
        return np.arange(documents.offsets[-1])

    def frame_keys(self, documents: Any) -> Ids:
        """Rows of keys. In some row they are equal for sentences that open alike, end alike, or follow the same one."""
        return np.arange(documents.offsets[-1])[None]

    def token_counts(self, documents: Any) -> Ids:
        """Each sentence's length."""
        return np.zeros(documents.offsets[-1], np.int64)

    def sentences(self, documents: Any) -> Sequence[list[str] | None]:
        return [None] * len(documents)

    def paragraph_starts(self, documents: Any) -> Mask:
        return np.zeros(documents.offsets[-1], np.bool_)

    def lexicon_polarity(self, documents: Any, lexicon: Any) -> Vector:
        raise InputError("the lexicon first guess needs text, and these documents are features")

    def token_scores(self, documents: Any, weights: Weights) -> Vector:
        """Each token's part of the score that polarity weights give its sentence."""
        return np.zeros(0)

    def words(self, documents: Any, token_scores: Vector, sentence: int, text: str | None) -> list[Word]:
        """The tokens of one of all the documents' sentences."""
        return []

    def named_weights(self, weights: Weights, subjective: bool = False) -> tuple[list[str], Vector]:
        """The features that a reader can tell, and what the presence of each adds to a score."""
        return [f"id {feature}" for feature in weights.ids.tolist()], weights.values


@dataclass(frozen=True)
class AsGiven(Featuriser):
    """For documents that are features already."""

    def read(self, source: Source, on_progress: Progress | None = None, spread: Any = None) -> Corpus:
        if not isinstance(source, Corpus):
            raise InputError("this model is for features, so it needs features and not text")
        return source

    def fit(self, documents: Corpus, targets: Ids, weights: Vector) -> tuple[Self, Corpus]:
        return self, documents

    def transform(self, documents: Corpus) -> Featurised:
        return Featurised(documents, Familiarity(np.ones(len(documents), np.bool_)))

    def state(self) -> tuple[None, Arrays]:
        return None, {}
