"""The reasons that recur among the sentences that speak for each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from svmsle.analysis.keywords import Keywords
from svmsle.analysis.theme_groups import Group, groups_of
from svmsle.data.documents import TextDocuments
from svmsle.data.labels import label_key, number_in
from svmsle.engine.settings import Mode
from svmsle.errors import InputError
from svmsle.explaining.sentences import choose_sentences
from svmsle.formats.blanks import is_blank
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Embeddings, Ids, Vector
from svmsle.text.tokens import Texts

_MOST_THEMES = 10
_EXAMPLES = 3
_CANDIDATES = 500
_LONGEST_EXAMPLE = 200  # Characters.
_MOST_PHRASES = 3
# A further phrase joins a name if this share of the theme's sentences has it.
_NAMING_SHARE = 0.25
_NO_SIDE = -1


@dataclass(frozen=True)
class Theme:
    """A reason that recurs.

    Attributes
    ----------
    speaks_for
        The class that it speaks for or, for ratings, "up" or "down".
    name : str
        Its commonest words.
    count : int
        How many documents give it, whatever their own label.
    share : float
        Their share of all the documents.
    examples : list of str
        A few typical sentences.
    shares : dict
        Its share of the documents that have each value of `by`.
    documents : list of int
        The places of the documents that give it, from 0.
    """

    speaks_for: Any
    name: str
    count: int
    share: float
    examples: list[str]
    shares: dict[Any, float]
    documents: list[int] = field(repr=False)


class ThemeFinder:
    """Takes judged documents a batch at a time, and then finds their themes."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._featuriser = classifier.text_featuriser("finding themes")
        if classifier.settings.mode == Mode.FLAT:
            raise InputError("themes are made of sentences, and a mode 0 model extracts none; train another mode")
        self._sentences: list[list[str]] = []
        self._sides: list[Ids] = [np.zeros(0, np.int64)]
        self._scores: list[Vector] = [np.zeros(0)]
        self._vectors: list[Embeddings] = []

    def add(self, judgement: Judgement) -> None:
        documents = judgement.documents
        assert isinstance(documents, TextDocuments)
        choice = choose_sentences(self._classifier, judgement, judgement.predictions.labels)
        explained = choice.sides.repeat(np.diff(documents.offsets))
        sides = np.select([choice.supports, choice.opposes], [explained, choice.rivals], _NO_SIDE)
        self._sentences += documents.texts.sentences
        self._sides.append(sides)
        self._scores.append(np.where(choice.supports, choice.scores, choice.rival_scores))
        if self._featuriser.projection and documents.vectors is not None:
            self._vectors.append(self._featuriser.projection.apply(documents.vectors[sides != _NO_SIDE]))

    def themes(self, by: Sequence[Any] | None = None) -> tuple[list[Theme], dict[Any, int]]:
        """Each side's themes, largest first, and how many documents have each value of `by`."""
        texts = Texts.of(self._sentences, self._featuriser.language)
        terms = Keywords.of(texts)
        sentences = list(chain.from_iterable(self._sentences))
        owners = np.repeat(np.arange(len(texts)), np.diff(texts.offsets))
        sides = np.concatenate(self._sides)
        scores = np.concatenate(self._scores)
        vectors = np.concatenate(self._vectors) if self._vectors else None
        values = [] if by is None else _spelt_alike(list(map(_plain, by)))
        sizes = _sizes_of(values)

        themes = []
        quoted = set[str]()
        for side, speaks_for in enumerate(self._classifier.kind.side_names):
            own_vectors = None if vectors is None else vectors[sides[sides != _NO_SIDE] == side]
            groups = groups_of(terms, np.flatnonzero(sides == side), scores[sides == side], own_vectors)
            givers = [np.unique(owners[group.sentences]).tolist() for group in groups]
            ranked = sorted(zip(groups, givers, strict=True), key=lambda pair: -len(pair[1]))
            for group, documents in ranked[:_MOST_THEMES]:
                if len(documents) < 2:
                    break
                counts = Counter(values[document] for document in documents) if values else Counter()
                shares = {value: counts[value] / size for value, size in sizes.items()}
                name = _name(group, terms)
                examples = _examples(group, terms, sentences, quoted)
                quoted.update(examples)
                share = len(documents) / len(texts)
                themes.append(Theme(speaks_for, name, len(documents), share, examples, shares, documents))
        return themes, sizes


def _plain(cell: Any) -> Any:
    """A cell as a key: None if it is blank, and else a number or trimmed text."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if is_blank(cell):
        return None
    return cell if isinstance(cell, int | float) else str(cell).strip()


def _spelt_alike(values: list[Any]) -> list[Any]:
    """Values that print alike, such as 1 and "1", become the first of them."""
    firsts: dict[str, Any] = {}
    return [None if value is None else firsts.setdefault(str(value), value) for value in values]


def _sizes_of(values: Sequence[Any]) -> dict[Any, int]:
    """How many documents have each value: numbers in order, then words, then None."""

    def order(value: Any) -> tuple[bool, bool, Any]:
        key = label_key(value)
        number = number_in(key)
        return key is None, number is None, key if number is None else number

    counts = Counter(values)
    return {value: counts[value] for value in sorted(counts, key=order)}


def _name(group: Group, terms: Keywords) -> str:
    counts = terms.presence[group.sentences].sum(axis=0)
    phrases = list[str]()
    named = set[int]()
    for term in group.terms.tolist():
        if len(phrases) == _MOST_PHRASES or (phrases and counts[term] < max(2, _NAMING_SHARE * len(group.sentences))):
            break
        phrase = terms.phrase(term, group.sentences)
        if named.isdisjoint(phrase.terms):
            phrases.append(phrase.text)
            named |= phrase.terms
    return ", ".join(phrases)


def _examples(group: Group, terms: Keywords, sentences: list[str], quoted: set[str]) -> list[str]:
    """Typical sentences that differ. One that is terse, long or quoted already is a last resort."""
    rows = group.sentences.tolist()[:_CANDIDATES]
    indices, indptr = terms.presence.indices, terms.presence.indptr
    said = {row: set(indices[indptr[row] : indptr[row + 1]].tolist()) for row in rows}
    rows.sort(key=lambda row: len(said[row]) < 2 or len(sentences[row]) > _LONGEST_EXAMPLE or sentences[row] in quoted)
    chosen: list[int] = []
    for row in rows:
        if all(len(said[row] & said[other]) <= len(said[row] | said[other]) / 2 for other in chosen):
            chosen.append(row)
        if len(chosen) == _EXAMPLES:
            break
    return [sentences[row] for row in chosen]
