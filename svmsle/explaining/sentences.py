"""Which sentences speak for which side."""

from __future__ import annotations

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.data.documents import Documents, TextDocuments
from svmsle.engine.blocks import Block, score_parts
from svmsle.engine.model import Structure
from svmsle.model.classifier import Classifier, Judgement
from svmsle.model.kinds import Kind
from svmsle.model.scores import ModelScores
from svmsle.model.sentence_rule import SentenceRule
from svmsle.runtime.arrays import Ids, Mask, Offsets, Vector
from svmsle.runtime.ranges import gather, maximum_of_ranges, places, sum_ranges

# A label that is asked about still shows what came close, if it has this share of the odds that it needs.
_NEAR_MISS = 0.4
# Neighbours can raise the support that a contrary sentence needs by this share at most.
_MOST_FROM_CONTEXT = 1 / 3


class Evidence(NamedTuple):
    """A row for each sentence and a column for each side. Support is polarity towards that side."""

    support: Vector
    subjectivity: Vector
    offsets: Offsets

    @classmethod
    def of(cls, kind: Kind, scores: ModelScores, documents: Documents, rule: SentenceRule) -> Evidence:
        """Boilerplate has no support and no subjectivity."""
        support = kind.support(scores.polar)
        subjectivity = kind.subjectivity(scores.subjective)
        if len(rule.boilerplate) + len(rule.stored_forms) and len(support) and isinstance(documents, TextDocuments):
            is_mute = rule.mutes(documents.texts)[:, None]
            support = np.where(is_mute, 0.0, support)
            subjectivity = np.where(is_mute, 0.0, subjectivity)
        return cls(support, subjectivity, scores.offsets)

    def per_sentence(self, of_documents: np.ndarray) -> np.ndarray:
        return of_documents.repeat(self.offsets[1:] - self.offsets[:-1], axis=0)

    def positions(self) -> Vector:
        """From near 0 for a document's first sentence to near 1 for its last."""
        return (places(self.offsets) + 0.5) / self.per_sentence(np.diff(self.offsets))

    def log_lengths(self) -> Vector:
        """Of each sentence's document."""
        return np.log(self.per_sentence(np.diff(self.offsets)))

    def scores(self, rule: SentenceRule, features: Block | None = None) -> Vector:
        relevance = self.support + rule.subjectivity * self.subjectivity
        if rule.position or rule.length:
            relevance += (rule.position * self.positions() + rule.length * self.log_lengths())[:, None]
        if features is not None and len(rule.taught.ids):
            weights = [rule.taught.at(part.ids) for part in features.parts]
            relevance += np.sum(score_parts(features.parts, weights, np.empty), axis=0)[:, None]
        if rule.centres is not None and rule.spreads is not None:
            relevance -= rule.centres
            relevance /= rule.spreads
        return relevance

    def least_scores(self, rule: SentenceRule) -> Vector:
        """For each sentence, the score that the best in a document so long would have by chance, or less."""
        if not rule.chance:
            return np.full(self.offsets[-1], -np.inf)
        return rule.chance * self.per_sentence(np.array(list(map(_expected_best, np.diff(self.offsets).tolist()))))

    def around(self, sides: Ids) -> Vector:
        """The mean support of each sentence's two neighbours for its own side. It stands in for one that it lacks."""
        sentences = np.arange(len(sides))
        before = np.maximum(sentences - 1, self.per_sentence(self.offsets[:-1]))
        after = np.minimum(sentences + 1, self.per_sentence(self.offsets[1:] - 1))
        return (self.support[before, sides] + self.support[after, sides]) / 2


class ChosenSentences(NamedTuple):
    """Each document's side, each sentence's score for that side, and whether it speaks for it or for another."""

    sides: Ids
    scores: Vector
    supports: Mask
    opposes: Mask
    # The side that each sentence speaks for most, apart from its document's, and its score for that.
    rivals: Ids
    rival_scores: Vector


def choose_sentences(classifier: Classifier, judgement: Judgement, explained: Targets) -> ChosenSentences:
    """The sentences for and against a class of each document. A predicted class gets one, if it can have any."""
    if classifier.classes.are_codes:
        return choose_for_codes(classifier, judgement, explained > 0)[0]
    rule = classifier.sentence_rule
    evidence = Evidence.of(classifier.kind, judgement.scores, judgement.documents, rule)
    all_scores = evidence.scores(rule, judgement.corpus.subjectivity)
    sides = classifier.kind.sides_of(explained, judgement.scores.margins)

    sentences = np.arange(len(all_scores))
    sentence_sides = evidence.per_sentence(sides)
    other_support = evidence.support.copy()
    other_support[sentences, sentence_sides] = -np.inf
    rivals = other_support.argmax(axis=1)
    scores = all_scores[sentences, sentence_sides]
    support = evidence.support[sentences, sentence_sides]
    rival_scores = all_scores[sentences, rivals]
    rival_support = other_support[sentences, rivals]

    if rule.thresholds is None:
        structure = Structure(evidence.offsets, classifier.settings)
        supports, _ = structure.best(scores)
        opposes, _ = structure.best(rival_scores)
    else:
        least = evidence.least_scores(rule)
        speaks = support > np.maximum(rival_support, rule.silence)
        supports = (scores > np.maximum(rule.thresholds[sentence_sides], least)) & speaks
        supports[_best_where_none(supports, scores, support, rival_support, evidence.offsets, rule.silence)] = True
        supports &= speaks | evidence.per_sentence(explained == judgement.predictions.labels)
        if rule.rival_thresholds is None:
            opposes = rival_scores > np.maximum(rule.thresholds[rivals], least)
        else:
            needed = rule.rival_thresholds[rivals]
            # A plain complaint stands even in the midst of praise.
            from_context = np.maximum(rule.context * evidence.around(rivals), -_MOST_FROM_CONTEXT * needed)
            opposes = rival_support + from_context > needed
    if rule.absent_side is not None:
        is_near = evidence.per_sentence(_is_present_or_near(classifier, judgement)[:, 1 - rule.absent_side])
        supports &= is_near & (sentence_sides != rule.absent_side)
        opposes &= is_near & (rivals != rule.absent_side)
    opposes &= ~supports & (rival_support > np.maximum(support, rule.silence))
    is_known = evidence.per_sentence(judgement.predictions.has_evidence)
    return ChosenSentences(sides, scores, supports & is_known, opposes & is_known, rivals, rival_scores)


def choose_for_codes(
    classifier: Classifier, judgement: Judgement, wanted: Mask
) -> tuple[ChosenSentences, Mask, Vector]:
    """The sentences that show each document's `wanted` codes, in two forms.

    The first has each sentence's strongest such code as its rival. Then come a mask and scores with a column for
    each code. A code that is present gets a sentence, and one that is absent gets none unless it was a near miss.
    """
    rule = classifier.sentence_rule
    predictions = judgement.predictions
    evidence = Evidence.of(classifier.kind, judgement.scores, judgement.documents, rule)
    scores = evidence.scores(rule, judgement.corpus.subjectivity)
    if rule.thresholds is None:
        structure = Structure(evidence.offsets, classifier.settings)
        shows = np.column_stack([structure.best(np.ascontiguousarray(column))[0] for column in scores.T])
    else:
        shows = scores > np.maximum(rule.thresholds, evidence.least_scores(rule)[:, None])
    shows |= scores == evidence.per_sentence(maximum_of_ranges(scores, evidence.offsets))
    is_shown = wanted & _is_present_or_near(classifier, judgement) & predictions.has_evidence[:, None]
    shows &= evidence.per_sentence(is_shown)

    is_eligible = np.where(
        shows.any(axis=1, keepdims=True), shows, evidence.per_sentence(wanted | ~wanted.any(axis=1, keepdims=True))
    )
    strongest = np.where(is_eligible, scores, -np.inf).argmax(axis=1)
    best = scores[np.arange(len(scores)), strongest]
    nothing = np.zeros(len(scores), np.bool_)
    return ChosenSentences(wanted.argmax(axis=1), best, shows.sum(axis=1) > 0, nothing, strongest, best), shows, scores


def _is_present_or_near(classifier: Classifier, judgement: Judgement) -> Mask:
    """A column for each class: whether its odds are at least a share of those at which it is given."""
    scores = judgement.predictions.scores
    if not classifier.classes.are_codes:
        scores = scores - scores[:, ::-1]
    return scores * classifier.rule.calibration.sharpness > np.log(_NEAR_MISS)


@cache
def _expected_best(count: int) -> float:
    """Of so many standard normal scores, nearly."""
    return NormalDist().inv_cdf(count / (count + 1)) if count else 0.0


def _best_where_none(
    chosen: Mask, scores: Vector, support: Vector, rival_support: Vector, offsets: Offsets, silence: float
) -> Ids:
    """A sentence of each document that has none: one with support for its side if there is any.

    It may have more for a neighbouring class, and still be a better reason than a filler that has a little.
    """
    lacking = np.flatnonzero((sum_ranges(chosen, offsets) == 0) & (offsets[1:] > offsets[:-1]))
    if not len(lacking):
        return lacking
    sentences, bounds = gather(offsets, lacking)
    has_support = support[sentences] > silence
    says_something = np.maximum(support[sentences], rival_support[sentences]) > silence / 10
    merit = np.where(has_support, scores[sentences], support[sentences])
    order = np.lexsort((merit, says_something, has_support, np.repeat(lacking, np.diff(bounds))))
    return sentences[order[bounds[1:] - 1]]
