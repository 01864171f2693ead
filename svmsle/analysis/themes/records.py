"""Themes as plain records."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from svmsle.analysis.themes.languages import Languages
from svmsle.model.kinds import Kind
from svmsle.text.tokens import Texts


@dataclass(frozen=True)
class Theme:
    """Something that recurs: a topic or, with a model, the part of a topic that speaks for one side.

    Attributes
    ----------
    speaks_for
        The class that it speaks for or, for ratings, "up" or "down". None for a whole topic or a stock answer.
    name : str
        A short phrase from its sentences.
    count : int
        How many documents have it, whatever their own label.
    share : float
        Their share of all the documents that have any text.
    examples : list of str
        A few typical sentences.
    shares : dict
        Its share of the documents that have each value of `by`.
    documents : list of int
        The places of the documents that have it, from 0.
    sentences : list of (int, int)
        The place of each of its sentences, from 0: that of the document, and that within it. Typical ones come first.
    keywords : list of str
        Other words that are typical of it.
    topic : str
        The name of its topic, which the themes of all sides share.
    is_stock : bool
        Whether it is one short answer that many documents give word for word. Those are in no other theme.
    interval : (float, float)
        The 95% interval of its share, if the documents are a random sample.
    counts : dict
        How many documents with each value of `by` have it.
    intervals : dict
        The 95% interval of each of `shares`.
    sides : dict
        How many documents speak of its topic for each side.
    predicted : dict
        The model's mean probability for each class, over its documents.
    """

    speaks_for: Any
    name: str
    count: int
    share: float
    examples: list[str]
    shares: dict[Any, float]
    documents: list[int] = field(repr=False)
    sentences: list[tuple[int, int]] = field(repr=False)
    keywords: list[str]
    topic: str
    is_stock: bool = field(repr=False)
    interval: tuple[float, float] = field(repr=False)
    counts: dict[Any, int] = field(repr=False)
    intervals: dict[Any, tuple[float, float]] = field(repr=False)
    sides: dict[Any, int] = field(repr=False)
    predicted: dict[Any, float] = field(repr=False)


class Labelling(NamedTuple):
    """A model's kind of label, the column that it learnt from, and its mean probability for each class."""

    kind: Kind
    column: str | None
    predicted: dict[Any, float]


class Findings(NamedTuple):
    """Without a model, the themes are the topics. Stock answers end the themes.

    `total` and the groups' `sizes` count only the documents that have any text.
    """

    themes: list[Theme]
    topics: list[Theme]
    total: int
    sizes: dict[Any, int]
    texts: Texts
    languages: Languages
    labelling: Labelling | None
