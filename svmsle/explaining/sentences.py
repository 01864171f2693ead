"""Which sentences speak for which side."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.engine.blocks import Block, score_parts
from svmsle.engine.model import Structure
from svmsle.engine.settings import Settings
from svmsle.engine.space import NO_WEIGHTS, Weights
from svmsle.explaining.boilerplate import Boilerplate, forms
from svmsle.features.featuriser import Documents, Featuriser
from svmsle.model.kinds import ModelScores, Scheme, weighted_sums
from svmsle.runtime.arrays import Mask, Offsets, Vector
from svmsle.runtime.ranges import gather, places, sum_ranges
from svmsle.training.plans import Defaults

# What subjectivity counts for beside polarity, in what readers mark.
_SUBJECTIVITY = 2.0
# A sentence says nothing for a side if its support is under this share of the mean size of support.
_SILENT_SHARE = 0.05
_FEWEST_MARKED = 5


class Evidence(NamedTuple):
    """A row for each sentence and a column for each side. Support is polarity towards that side."""

    support: Vector
    subjectivity: Vector
    offsets: Offsets

    @classmethod
    def of(cls, scheme: Scheme, reading: ModelScores) -> Evidence:
        subjectivity = weighted_sums(reading.subjective, np.abs(scheme.sides))
        return cls(weighted_sums(reading.polar, scheme.sides), subjectivity, reading.offsets)

    def without(self, boilerplate: Boilerplate, featuriser: Featuriser, documents: Documents) -> Evidence:
        """With no support and no subjectivity in the boilerplate."""
        if not (any(map(len, boilerplate)) and self.offsets[-1]):
            return self
        is_mute = boilerplate.among(featuriser, documents)[:, None]
        return Evidence(np.where(is_mute, 0.0, self.support), np.where(is_mute, 0.0, self.subjectivity), self.offsets)

    def places(self) -> Vector:
        """Two columns: from near 0 for a document's first sentence to near 1 for its last, and its log length."""
        lengths = np.diff(self.offsets)
        lengths = np.repeat(lengths, lengths)
        return np.column_stack([(places(self.offsets) + 0.5) / lengths, np.log(lengths)])


class ChosenSentences(NamedTuple):
    """Each sentence's score for its document's side, and whether it speaks for that side or for another."""

    scores: Vector
    supports: Mask
    opposes: Mask
    # The side that each sentence speaks for most, apart from its document's, and its score for that.
    rivals: np.ndarray
    rival_scores: Vector


@dataclass(frozen=True, eq=False)
class Explainer:
    """A sentence's relevance to a side is its support plus these multiples of the rest.

    It speaks for the side if that is above `threshold` and its support is above `silence`. With no threshold,
    the sentences are the model's own extraction, of a fixed size. `taught` weighs its subjectivity features.
    `boilerplate` speaks for nothing.
    """

    subjectivity: float = 1.0
    position: float = 0.0
    length: float = 0.0
    taught: Weights = NO_WEIGHTS
    threshold: float | None = None
    silence: float = 0.0
    boilerplate: Boilerplate = field(default_factory=Boilerplate)

    def relevance(self, evidence: Evidence, features: Block | None) -> Vector:
        relevance = evidence.support + self.subjectivity * evidence.subjectivity
        if self.position or self.length:
            relevance += weighted_sums(evidence.places(), np.array([[self.position], [self.length]]))
        if features is not None and len(self.taught.ids):
            weights = [self.taught.at(part.ids) for part in features.parts]
            relevance += np.sum(score_parts(features.parts, weights, np.empty), axis=0)[:, None]
        return relevance

    def choose(
        self, evidence: Evidence, features: Block, sides: np.ndarray, is_predicted: Mask, settings: Settings
    ) -> ChosenSentences:
        """`sides` has the side to explain for each document. One that `is_predicted` always gets a sentence."""
        offsets, relevance = evidence.offsets, self.relevance(evidence, features)
        rows, own = np.arange(offsets[-1]), sides.repeat(offsets[1:] - offsets[:-1])
        others = evidence.support.copy()
        others[rows, own] = -np.inf
        rivals = others.argmax(axis=1)
        scores, support = relevance[rows, own], evidence.support[rows, own]
        rival_scores, rival_support = relevance[rows, rivals], others[rows, rivals]
        if self.threshold is None:
            structure = Structure(offsets, settings)
            supports, opposes = structure.best(scores)[0], structure.best(rival_scores)[0]
        else:
            speaks = support > np.maximum(rival_support, self.silence)
            supports = (scores > self.threshold) & speaks
            opposes = rival_scores > self.threshold
            self._add_the_best(supports, scores, support, rival_support, offsets)
            if not is_predicted.all():
                supports &= speaks | is_predicted.repeat(offsets[1:] - offsets[:-1])
        opposes &= ~supports & (rival_support > np.maximum(support, self.silence))
        return ChosenSentences(scores, supports, opposes, rivals, rival_scores)

    def _add_the_best(self, chosen: Mask, scores: Vector, support: Vector, rival: Vector, offsets: Offsets) -> None:
        """Give a sentence to each document that has none: one with support for its side if it can.

        It may have more for a neighbouring class, and still be a better reason than a filler that has a little.
        """
        lacking = np.flatnonzero((sum_ranges(chosen, offsets) == 0) & (offsets[1:] > offsets[:-1]))
        if not len(lacking):
            return
        rows, own = gather(offsets, lacking)
        has_support = support[rows] > self.silence
        says_something = np.maximum(support[rows], rival[rows]) > self.silence / 10
        merit = np.where(has_support, scores[rows], support[rows])
        order = np.lexsort((merit, says_something, has_support, np.repeat(lacking, np.diff(own))))
        chosen[rows[order[own[1:] - 1]]] = True


QUOTA = Explainer()


def fit(
    scheme: Scheme,
    reading: ModelScores,
    examples: Examples,
    featuriser: Featuriser,
    defaults: Defaults,
    repeated: Boilerplate,
) -> Explainer:
    """One threshold for all documents, from the models' reading of some examples and from their rationales."""
    evidence = Evidence.of(scheme, reading)
    if not evidence.offsets[-1]:
        return QUOTA
    sides = scheme.sides_of(examples.targets, reading.margins)
    own = np.arange(evidence.offsets[-1]), np.repeat(sides, np.diff(evidence.offsets))
    boilerplate = repeated._replace(forms=forms(featuriser, examples, repeated, evidence.support, own[1]))
    evidence = evidence.without(boilerplate, featuriser, examples.documents)
    explainer = Explainer(
        _SUBJECTIVITY, boilerplate=boilerplate, silence=_SILENT_SHARE * float(np.abs(evidence.support[own]).mean())
    )
    if examples.rationales is not None:
        is_marked = sum_ranges(examples.rationales, evidence.offsets) > 0
        rows = np.flatnonzero(np.repeat(is_marked, np.diff(evidence.offsets)))
        marks = examples.rationales[rows]
        if min(np.count_nonzero(marks), np.count_nonzero(~marks)) >= _FEWEST_MARKED:
            features = featuriser.transform(examples.documents).corpus.subjectivity
            return _taught(explainer, evidence, own, features, rows, marks)
    spread = float(explainer.relevance(evidence, None)[own].std())
    explainer = replace(explainer, position=defaults.late_bonus * spread)
    threshold = np.quantile(explainer.relevance(evidence, None)[own], 1 - defaults.relevant_share)
    return replace(explainer, threshold=float(threshold))


def _taught(
    untaught: Explainer,
    evidence: Evidence,
    own: tuple[np.ndarray, np.ndarray],
    features: Block,
    rows: np.ndarray,
    marks: Mask,
) -> Explainer:
    """A logistic model of which sentences readers mark, in the documents that they marked."""
    from scipy import sparse
    from scipy.special import expit
    from sklearn.linear_model import LogisticRegression

    scores = np.column_stack([evidence.support[own], evidence.subjectivity[own], evidence.places()])
    centres, spreads = scores.mean(axis=0), np.where(np.ptp(scores, axis=0) > 0, scores.std(axis=0), 1.0)
    words = features.rows(rows).to_matrix()
    size = np.sqrt(np.sum(words.data.astype(np.float64) ** 2) / len(rows)) or 1.0
    inputs = sparse.hstack([sparse.csr_array((scores[rows] - centres) / spreads), words / size], format="csr")
    learnt = LogisticRegression(solver="liblinear", intercept_scaling=10, random_state=0).fit(inputs, marks)
    of_scores, of_words = np.split(learnt.coef_[0], [len(centres)])
    # Relevance stays in units of support, which keeps some weight even if the marks give it none.
    of_scores[0] = max(of_scores[0], 0.05)
    of_scores /= spreads
    unit, used = of_scores[0], np.flatnonzero(of_words)
    subjectivity, position, length = (of_scores[1:] / unit).tolist()
    taught = Weights(features.ids[used], of_words[used] / size / unit)
    explainer = replace(untaught, subjectivity=subjectivity, position=position, length=length, taught=taught)

    # The threshold with the best F1 that the model's own chances lead one to expect.
    relevance = np.sort(explainer.relevance(evidence, features)[own])[::-1]
    chances = expit(unit * relevance + learnt.intercept_[0] - np.sum(of_scores * centres))
    expected_f1 = np.cumsum(chances) / (np.arange(1, len(chances) + 1) + chances.sum())
    last = int(expected_f1.argmax())
    return replace(explainer, threshold=float(relevance[last : last + 2].mean()))
