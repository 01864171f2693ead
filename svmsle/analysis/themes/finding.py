"""From texts, and what a model says of them if there is one, to their themes."""

from collections.abc import Iterable
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.grouping import Grouping
from svmsle.analysis.themes.clusters import BROAD, FINE
from svmsle.analysis.themes.encoder_choice import topic_encoder
from svmsle.analysis.themes.languages import languages_of
from svmsle.analysis.themes.names import Namer, Naming
from svmsle.analysis.themes.records import Findings, Labelling, Theme
from svmsle.analysis.themes.shares import intervals_of
from svmsle.analysis.themes.sides import Sides
from svmsle.analysis.themes.stock import stock_answers
from svmsle.analysis.themes.terms import Role, TopicTerms
from svmsle.analysis.themes.topics import topic_sentences
from svmsle.errors import InputError
from svmsle.runtime.arrays import Ids, Mask
from svmsle.runtime.executors import OnProgress
from svmsle.runtime.ranges import gather, places, sum_ranges
from svmsle.text.tokens import Text, Texts

# Beyond these, the work grows with their square, and nobody reads the result.
_MOST_TOPICS = 200
_MOST_GROUPS = 2000
# A theme is in at least two documents, and in this share of them.
_LEAST_SHARE = 0.005
# A sentence can have two topics. Where this share of a reason's have the same second one, it is that reason again.
_REPEATED_SHARE = 0.6
_EXAMPLES = 3
_EXAMPLE_CANDIDATES = 500
_LONGEST_EXAMPLE = 200  # Characters.


def find_themes(
    documents: Iterable[Text],
    language: str = "en",
    *,
    sides: Sides | None = None,
    encoder: Any = None,
    topics: int | None = None,
    grouping: Grouping | None = None,
    on_progress: OnProgress | None = None,
) -> Findings:
    """`encoder` is a user's choice of one, and None leaves it to the model. `topics` asks for about so many."""
    if topics is not None and not (isinstance(topics, Integral) and 2 <= int(topics) <= _MOST_TOPICS):
        raise InputError(f"topics must be a whole number from 2 to {_MOST_TOPICS}, not {topics!r}")
    if grouping and len(grouping.values) > _MOST_GROUPS:
        raise InputError(
            f"there are {len(grouping.values):,} groups to compare, and the most is {_MOST_GROUPS:,}; "
            "choose a column with fewer values, or a period for dates"
        )
    texts = Texts.of(documents, language)
    languages = languages_of(texts, language)
    terms = TopicTerms.of(texts, languages)
    stock = [gather(texts.offsets, givers)[0] for givers in stock_answers(terms)]
    says_something = np.diff(terms.presence.indptr) > 0
    for rows in stock:
        says_something[rows] = False
    maker = _ThemeMaker(terms, says_something, sides, grouping)

    opened = topic_encoder(encoder, languages.main, sides.classifier if sides else None)
    grain = FINE if sides else BROAD
    found = topic_sentences(terms, maker.sentences, np.flatnonzero(says_something), grain, topics, opened, on_progress)

    topics_found = maker.topics(found)
    wholes = _largest_first(topic.whole for topic in topics_found)
    themes = maker.reasons(topics_found) if sides else wholes
    answers = _largest_first(map(maker.stock_answer, stock))
    labelling = None
    if sides:
        overall = maker.predicted(maker.with_text)
        labelling = Labelling(sides.classifier.kind, sides.classifier.origin.label_column, overall)
    return Findings(themes + answers, wholes, len(maker.with_text), maker.sizes, texts, languages, labelling)


def _largest_first(themes: Iterable[Theme]) -> list[Theme]:
    return sorted(themes, key=lambda theme: (-theme.count, theme.name))


class _Topic(NamedTuple):
    """`parts` has the rows that speak for each side."""

    whole: Theme
    rows: Ids
    parts: dict[Any, Ids]


class _TopicPart(NamedTuple):
    topic: _Topic
    rows: Ids


def _without_repeats(parts: list[_TopicPart]) -> list[_TopicPart]:
    """The largest first. One that mostly repeats a larger one gives that the rest of its sentences."""
    kept: list[_TopicPart] = []
    for part in sorted(parts, key=lambda part: -len(part.rows)):
        for place, larger in enumerate(kept):
            is_repeated = np.isin(part.rows, larger.rows)
            if is_repeated.mean() >= _REPEATED_SHARE:
                kept[place] = larger._replace(rows=np.append(larger.rows, part.rows[~is_repeated]))
                break
        else:
            kept.append(part)
    return kept


class _ThemeMaker:
    """Names and counts sets of sentences, which are given as rows, the most typical first."""

    def __init__(self, terms: TopicTerms, says_something: Mask, sides: Sides | None, grouping: Grouping | None) -> None:
        texts = terms.texts
        self.sentences = list(chain.from_iterable(texts.sentences))
        self.with_text = np.flatnonzero(np.diff(texts.offsets))
        self._terms = terms
        self._sides = sides
        self._grouping = grouping
        self.sizes = {value: size for value, size in self._counts_by_group(self.with_text).items() if size}
        self._owners = np.repeat(np.arange(len(texts)), np.diff(texts.offsets))
        self._places = places(texts.offsets)
        self._has_verdict = sum_ranges(terms.roles == Role.VERDICT, texts.spans) > 0
        self._namer = Namer(terms, self.sentences, terms.among(sides.label_words if sides else []), says_something)

    def topics(self, found: list[Ids]) -> list[_Topic]:
        """Those that recur and have a name."""
        naming = Naming.TOPIC_OF_SIDES if self._sides else Naming.TOPIC
        named: dict[str, _Topic] = {}
        for rows in sorted(found, key=len, reverse=True):
            is_topic = self._recurs(rows) and not self._terms.languages.are_mostly_foreign(self._owners[rows])
            if is_topic and (phrases := self._namer.phrases(rows, rows, named, naming)):
                parts = self._sides.parts_of(rows) if self._sides else {}
                side_counts = {side: len(self._documents(part)) for side, part in parts.items()}
                named[phrases[0].casefold()] = _Topic(self._theme(rows, phrases, phrases[0], side_counts), rows, parts)
        return list(named.values())

    def reasons(self, topics: list[_Topic]) -> list[Theme]:
        """The parts of the topics that are reasons, a side at a time."""
        assert self._sides
        themes = []
        for side in self._sides.names:
            parts = [
                _TopicPart(topic, topic.parts[side])
                for topic in topics
                if self._recurs(topic.parts[side])
                and self._sides.is_reason(topic.parts[side], topic.rows, self._has_verdict)
            ]
            named: dict[str, Theme] = {}
            for (whole, topic_rows, _), rows in _without_repeats(parts):
                if phrases := self._namer.phrases(rows, np.union1d(topic_rows, rows), named, Naming.REASON):
                    side_counts = whole.sides | {side: len(self._documents(rows))}
                    named[phrases[0].casefold()] = self._theme(rows, phrases, whole.name, side_counts, side)
            themes += _largest_first(named.values())
        return themes

    def stock_answer(self, rows: Ids) -> Theme:
        answer = " ".join(self._terms.texts.sentences[self._owners[rows[0]]])
        return self._theme(rows, [answer], answer, {}, is_stock=True)

    def predicted(self, documents: Ids) -> dict[Any, float]:
        if self._sides is None or not len(documents):
            return {}
        means = self._sides.probabilities[documents].mean(axis=0)
        return dict(zip(self._sides.classifier.classes.names, means.tolist(), strict=True))

    def _recurs(self, rows: Ids) -> bool:
        return len(self._documents(rows)) >= max(2, _LEAST_SHARE * len(self.with_text))

    def _documents(self, rows: Ids) -> Ids:
        return np.unique(self._owners[rows])

    def _counts_by_group(self, documents: Ids) -> dict[Any, int]:
        if self._grouping is None:
            return {}
        values = self._grouping.values
        counts = np.bincount(self._grouping.numbers[documents], minlength=len(values))
        return dict(zip(values, counts.tolist(), strict=True))

    def _theme(
        self,
        rows: Ids,
        phrases: list[str],
        topic: str,
        sides: dict[Any, int],
        speaks_for: Any = None,
        is_stock: bool = False,
    ) -> Theme:
        documents = self._documents(rows)
        total = len(self.with_text)
        count_of = {value: count for value, count in self._counts_by_group(documents).items() if value in self.sizes}
        intervals = intervals_of(list(count_of.values()), list(self.sizes.values()))
        return Theme(
            speaks_for=speaks_for,
            name=phrases[0],
            count=len(documents),
            share=len(documents) / total,
            examples=phrases if is_stock else self._examples(rows),
            shares={value: count_of[value] / size for value, size in self.sizes.items()},
            documents=documents.tolist(),
            sentences=list(zip(self._owners[rows].tolist(), self._places[rows].tolist(), strict=True)),
            keywords=phrases[1:],
            topic=topic,
            is_stock=is_stock,
            interval=intervals_of([len(documents)], [total])[0],
            counts=count_of,
            intervals=dict(zip(self.sizes, intervals, strict=True)),
            sides=sides,
            predicted=self.predicted(documents),
        )

    def _examples(self, rows: Ids) -> list[str]:
        """Typical sentences that differ. One that is terse or long is a last resort."""
        presence = self._terms.presence
        candidates = rows[:_EXAMPLE_CANDIDATES].tolist()
        said = {row: set(presence.indices[presence.indptr[row] : presence.indptr[row + 1]]) for row in candidates}
        candidates.sort(key=lambda row: len(said[row]) < 2 or len(self.sentences[row]) > _LONGEST_EXAMPLE)
        chosen: list[int] = []
        for row in candidates:
            if all(len(said[row] & said[other]) <= len(said[row] | said[other]) / 2 for other in chosen):
                chosen.append(row)
            if len(chosen) == _EXAMPLES:
                break
        return [self.sentences[row] for row in chosen]
