"""Documents, as features or as text, in the form that all folds and classes share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import Corpus
from svmsle.runtime.arrays import Embeddings, Ids, Offsets
from svmsle.runtime.ranges import gather

if TYPE_CHECKING:
    from svmsle.text.tokens import Texts


@dataclass(frozen=True, eq=False)
class TextDocuments:
    """Tokenised texts and, once an encoder has read them, a vector for each sentence."""

    texts: Texts
    vectors: Embeddings | None = None

    @property
    def offsets(self) -> Offsets:
        return self.texts.offsets

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, picks: NDArray[np.integer]) -> TextDocuments:
        vectors = None if self.vectors is None else self.vectors[gather(self.offsets, picks)[0]]
        return TextDocuments(self.texts[picks], vectors)


Documents = TextDocuments | Corpus
# What a user gives: texts, lists of sentences, or features.
GivenDocuments = Documents | Iterable[str | Sequence[str]]


def documents_of(given: GivenDocuments, language: str) -> Documents:
    if isinstance(given, Documents):
        return given
    from svmsle.text.tokens import Texts  # Feature files need no text library.

    return TextDocuments(Texts.of(given, language))


def sentences_of(documents: Documents) -> Sequence[list[str] | None]:
    """Each document's sentences, or None if it is features."""
    return documents.texts.sentences if isinstance(documents, TextDocuments) else [None] * len(documents)


def copies_in(documents: Documents) -> Ids:
    """Equal numbers for copies of one text."""
    return documents.texts.fingerprints() if isinstance(documents, TextDocuments) else np.arange(len(documents))
