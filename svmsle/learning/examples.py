"""Labelled documents, with whatever else is known of them before training."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import Corpus, Labels, Offsets, gather, sum_ranges
from svmsle.engine.jit import Mask
from svmsle.engine.model import Extractions
from svmsle.engine.settings import Settings
from svmsle.engine.space import Vector
from svmsle.engine.training import guesses
from svmsle.errors import InputError

if TYPE_CHECKING:
    from svmsle.text.tokens import Texts

INITS = (*guesses.POSITIONAL, "lexicon", "rationales", "given")


@dataclass(frozen=True, eq=False)
class Examples:
    """`lexicon`, `rationales` and `starts` have an entry for each sentence.

    `lexicon` is its polarity, and `starts` marks those that begin a segment of their document.
    """

    documents: Corpus | Texts
    labels: Labels
    weights: Vector | None = None
    given: Extractions | None = None
    lexicon: Vector | None = None
    rationales: Mask | None = None
    starts: Mask | None = None

    @classmethod
    def of(cls, corpus: Corpus) -> Examples:
        return cls(corpus, corpus.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, picks: NDArray[np.integer]) -> Examples:
        rows, _ = gather(self.documents.offsets, picks)

        def picked(values: Any, where: NDArray[np.integer]) -> Any:
            return None if values is None else values[where]

        return Examples(
            self.documents[picks],
            self.labels[picks],
            picked(self.weights, picks),
            self.given and Extractions(self.given.chosen[rows], self.given.counts[picks]),
            *(picked(values, rows) for values in (self.lexicon, self.rationales, self.starts)),
        )

    def with_lexicon(self, lexicon: Any) -> Examples:
        if isinstance(self.documents, Corpus):
            raise InputError("the lexicon first guess needs text, and these documents are features")
        from svmsle.text.lexicon import sentence_polarity

        return replace(self, lexicon=sentence_polarity(self.documents, lexicon))

    def first_guess(self, init: str, settings: Settings, seed: int, use_rationales: bool = False) -> Extractions:
        """With `use_rationales`, a document that has some starts from them, and the others from `init`."""
        offsets = self.documents.offsets
        if init == "rationales":
            init, use_rationales = "last", True
        guess = self._guess(init, settings, seed)
        if not use_rationales:
            return guess
        if self.rationales is None:
            raise InputError("the first guess is 'rationales', but the documents come with none")
        marked, has_some = (
            guesses.from_candidates(offsets, settings, self.rationales),
            sum_ranges(self.rationales, offsets) > 0,
        )
        chosen = np.where(np.repeat(has_some, np.diff(offsets)), marked.chosen, guess.chosen)
        return Extractions(chosen, np.where(has_some, marked.counts, guess.counts))

    def _guess(self, init: str, settings: Settings, seed: int) -> Extractions:
        offsets = segments = self.documents.offsets
        if init == "given":
            if self.given is None:
                raise InputError("the first guess is 'given', but the documents come with no latent file")
            return self.given
        if self.starts is not None:
            segments = np.append(np.flatnonzero(self.starts), offsets[-1])
        if init != "lexicon":
            guess = guesses.positional(init, segments, settings, seed)
        elif self.lexicon is None:
            raise InputError("the lexicon first guess needs text, and these documents are features")
        else:
            guess = guesses.from_candidates(segments, settings, guesses.agreeing(self.lexicon, offsets, self.labels))
        return guess if self.starts is None else Extractions(guess.chosen, _per_document(guess, segments, offsets))


def _per_document(guess: Extractions, segments: Offsets, offsets: Offsets) -> NDArray[np.int64]:
    return sum_ranges(guess.counts, np.searchsorted(segments, offsets))


def rationale_mask(rationales: Any, offsets: Offsets, sentences: list[list[str]] | None) -> Mask:
    """Mark the sentences that each document's entry names, by index from 0 or by quoting its text."""
    if len(rationales) != len(offsets) - 1:
        raise InputError(f"there are rationales for {len(rationales):,} documents, not {len(offsets) - 1:,}")
    mask = np.zeros(offsets[-1], np.bool_)
    for document, entry in enumerate(rationales):
        own = mask[offsets[document] : offsets[document + 1]]
        for item in entry if np.iterable(entry) and not isinstance(entry, str) else [entry]:
            found: list[int] | None = None
            if isinstance(item, str):
                found = None if sentences is None else _quoted(item, sentences[document])
            elif str(item) in ("None", "nan", "<NA>"):
                found = []
            elif isinstance(item, Real) and not isinstance(item, bool) and item in range(len(own)):
                found = [int(float(item))]
            if found is None:
                raise InputError(
                    f"the rationale {item!r} of document {document} is neither a passage of its text nor the "
                    f"index of one of its {len(own)} sentences"
                )
            own[found] = True
    return mask


def _quoted(passage: str, sentences: list[str]) -> list[int] | None:
    """The sentences that a passage overlaps, whatever its case and spacing."""
    wanted, *parts = ("".join(text.casefold().split()) for text in (passage, *sentences))
    if not wanted:
        return []
    if wanted in parts:
        return [index for index, part in enumerate(parts) if part == wanted]
    if (start := "".join(parts).find(wanted)) < 0:
        return None
    first, last = np.searchsorted(np.cumsum([len(part) for part in parts]), [start, start + len(wanted) - 1], "right")
    return list(range(first, last + 1))
