"""Engine models with all that it takes to use them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.labels import Classes, Targets
from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Model
from svmsle.engine.settings import Settings
from svmsle.engine.space import Weights
from svmsle.explaining.explanation import Details, Explanation
from svmsle.explaining.sentences import QUOTA, ChosenSentences, Evidence, Explainer
from svmsle.features.featuriser import Documents, Familiarity, Featurised, Featuriser, Word
from svmsle.model.kinds import ModelScores, Scheme
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Rule, Verdicts
from svmsle.runtime.arrays import Mask, Offsets, Vector
from svmsle.runtime.ranges import offsets_of, places


class Origin(NamedTuple):
    """What training settled on, and the table's columns, which need not be named again."""

    style: str = "given"
    C: float | None = None
    rounds: int = 1
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    # For a vocabulary that `featurize` wrote, the name of the data that it came from.
    source: str | None = None


class Judgement(NamedTuple):
    """All that a classifier makes of some documents."""

    documents: Documents
    corpus: Corpus
    familiarity: Familiarity
    reading: ModelScores
    verdicts: Verdicts


@dataclass(frozen=True, eq=False)
class Classifier:
    """`models` are those of the rule's scheme. A vocabulary that `featurize` wrote has none."""

    featuriser: Featuriser
    classes: Classes
    models: tuple[Model, ...]
    rule: Rule
    explainer: Explainer = QUOTA
    recipe: Recipe = field(default_factory=Recipe)
    origin: Origin = field(default_factory=Origin)

    @property
    def scheme(self) -> Scheme:
        return self.rule.scheme

    @property
    def settings(self) -> Settings:
        return self.models[0].settings

    @property
    def side_names(self) -> tuple[Any, ...]:
        return ("down", "up") if self.scheme.is_rating else self.classes.names

    def judge(self, documents: Documents, featurised: Featurised | None = None) -> Judgement:
        """`documents` come from the featuriser's `read`, and `featurised`, if the caller has it, from `transform`."""
        corpus, familiarity = featurised or self.featuriser.transform(documents)
        reading = ModelScores.of([model.score(corpus) for model in self.models])
        verdicts = self.rule.apply(reading.margins, familiarity.has_evidence)
        return Judgement(documents, corpus, familiarity, reading, verdicts)

    def choose_sentences(self, judgement: Judgement, explained: Targets) -> tuple[np.ndarray, ChosenSentences]:
        """The side that explains each document's class, and the sentences for and against it."""
        sides = self.scheme.sides_of(explained, judgement.reading.margins)
        evidence = Evidence.of(self.scheme, judgement.reading)
        evidence = evidence.without(self.explainer.boilerplate, self.featuriser, judgement.documents)
        is_predicted = explained == judgement.verdicts.labels
        choice = self.explainer.choose(evidence, judgement.corpus.subjectivity, sides, is_predicted, self.settings)
        if not judgement.verdicts.has_evidence.all():
            known = np.repeat(judgement.verdicts.has_evidence, np.diff(evidence.offsets))
            choice = choice._replace(supports=choice.supports & known, opposes=choice.opposes & known)
        return sides, choice

    def explain(
        self,
        judgement: Judgement,
        ids: Sequence[Any],
        truth: Targets | None = None,
        target: int | None = None,
        record: type[Explanation] = Explanation,
    ) -> Iterator[Explanation]:
        """Explain each predicted class, or else the class `target`. `truth` is negative where it is not known.

        The records are made as they are taken. A caller that keeps none spares Python much collecting of garbage.
        """
        documents, verdicts, offsets = judgement.documents, judgement.verdicts, judgement.reading.offsets
        explained = verdicts.labels if target is None else np.full(len(ids), target)
        sides, choice = self.choose_sentences(judgement, explained)
        details = Details(
            *(self.classes.names, self.scheme.is_rating, self.side_names),
            *(choice.scores, choice.rivals, choice.rival_scores),
            self.featuriser.paragraph_starts(documents),
            _WordFinder(self, documents),
        )

        def named(targets: Targets) -> list[Any]:
            return [self.classes.names[number] if number >= 0 else None for number in targets.tolist()]

        return map(
            record,
            ids,
            named(verdicts.labels),
            verdicts.margins.tolist(),
            verdicts.probabilities.max(axis=1).tolist(),
            verdicts.has_evidence.tolist(),
            named(explained),
            self.featuriser.sentences(documents),
            _indexes(choice.supports, offsets),
            _indexes(choice.opposes, offsets),
            [None] * len(ids) if truth is None else named(truth),
            map(np.ndarray.tolist, verdicts.probabilities),
            sides.tolist(),
            (range(start, stop) for start, stop in pairwise(offsets.tolist())),
            [details] * len(ids),
        )

    def side_weights(self, side: int, block: str = "polarity") -> Weights:
        """The weights that score one block of features for a side."""
        factors = self.scheme.sides[:, side]
        if block == "subjectivity":
            factors = np.abs(factors)
        parts = [
            Weights(getattr(model, name).ids, factor * getattr(model, name).values)
            for model, factor in zip(self.models, factors.tolist(), strict=True)
            for name in self.settings.mode.scored_by[block]
            if factor
        ]
        return reduce(Weights.plus, parts)

    def polarity_of(self, side: int) -> Weights:
        if side not in self._polarities:
            self._polarities[side] = self.side_weights(side)
        return self._polarities[side]

    @cached_property
    def _polarities(self) -> dict[int, Weights]:
        return {}


class _WordFinder:
    """Scores all the tokens of some documents at once, for each side that is asked about."""

    def __init__(self, classifier: Classifier, documents: Documents) -> None:
        self._classifier, self._documents = classifier, documents
        self._scores: dict[int, Vector] = {}

    def __call__(self, side: int, sentence: int, text: str | None) -> list[Word]:
        featuriser = self._classifier.featuriser
        if side not in self._scores:
            self._scores[side] = featuriser.token_scores(self._documents, self._classifier.polarity_of(side))
        return featuriser.words(self._documents, self._scores[side], sentence, text)


def _indexes(chosen: Mask, offsets: Offsets) -> Iterator[list[int]]:
    """The indexes of each document's chosen sentences."""
    indexes, ends = places(offsets)[chosen].tolist(), offsets_of(chosen)[offsets].tolist()
    return (indexes[start:stop] for start, stop in pairwise(ends))
