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
    # That of the encoder which gave the vectors.
    tuning: str | None = None

    @property
    def offsets(self) -> Offsets:
        return self.texts.offsets

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, picks: NDArray[np.integer]) -> TextDocuments:
        vectors = None if self.vectors is None else self.vectors[gather(self.offsets, picks)[0]]
        return TextDocuments(self.texts[picks], vectors, self.tuning)


Documents = TextDocuments | Corpus
# What a user gives: texts, lists of sentences, or features.
GivenDocuments = Documents | Iterable[str | Sequence[str]]


def documents_of(given: GivenDocuments, language: str, has_shapes: bool = True) -> Documents:
    if isinstance(given, Documents):
        return given
    # Feature files need no text library.
    from svmsle.text.shapes import with_shapes
    from svmsle.text.tokens import Texts

    texts = Texts.of(given, language)
    return TextDocuments(with_shapes(texts) if has_shapes else texts)


def sentences_of(documents: Documents) -> Sequence[list[str] | None]:
    """Each document's sentences, or None if it is features."""
    return documents.texts.sentences if isinstance(documents, TextDocuments) else [None] * len(documents)


def fingerprints_of(documents: Documents) -> Ids | None:
    """Equal numbers, in any process, for copies of one text. Features have none."""
    if not isinstance(documents, TextDocuments):
        return None
    from svmsle.text.copies import fingerprints

    return fingerprints(documents.texts)
