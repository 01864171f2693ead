"""Which sentences speak for which side."""

from __future__ import annotations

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
from svmsle.runtime.ranges import gather, places, sum_ranges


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
        return of_documents.repeat(self.offsets[1:] - self.offsets[:-1])

    def positions(self) -> Vector:
        """From near 0 for a document's first sentence to near 1 for its last."""
        return (places(self.offsets) + 0.5) / self.per_sentence(np.diff(self.offsets))

    def log_lengths(self) -> Vector:
        """Of each sentence's document."""
        return np.log(self.per_sentence(np.diff(self.offsets)))

    def relevance(self, rule: SentenceRule, features: Block | None = None) -> Vector:
        relevance = self.support + rule.subjectivity * self.subjectivity
        if rule.position or rule.length:
            relevance += (rule.position * self.positions() + rule.length * self.log_lengths())[:, None]
        if features is not None and len(rule.taught.ids):
            weights = [rule.taught.at(part.ids) for part in features.parts]
            relevance += np.sum(score_parts(features.parts, weights, np.empty), axis=0)[:, None]
        return relevance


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
    """The sentences for and against a class of each document. A predicted class always gets one."""
    rule = classifier.sentence_rule
    evidence = Evidence.of(classifier.kind, judgement.scores, judgement.documents, rule)
    relevance = evidence.relevance(rule, judgement.corpus.subjectivity)
    sides = classifier.kind.sides_of(explained, judgement.scores.margins)

    sentences = np.arange(len(relevance))
    for_side = sentences, evidence.per_sentence(sides)
    other_support = evidence.support.copy()
    other_support[for_side] = -np.inf
    rivals = other_support.argmax(axis=1)
    scores = relevance[for_side]
    support = evidence.support[for_side]
    rival_scores = relevance[sentences, rivals]
    rival_support = other_support[sentences, rivals]

    if rule.threshold is None:
        structure = Structure(evidence.offsets, classifier.settings)
        supports, _ = structure.best(scores)
        opposes, _ = structure.best(rival_scores)
    else:
        speaks = support > np.maximum(rival_support, rule.silence)
        supports = (scores > rule.threshold) & speaks
        opposes = rival_scores > rule.threshold
        supports[_best_where_none(supports, scores, support, rival_support, evidence.offsets, rule.silence)] = True
        supports &= speaks | evidence.per_sentence(explained == judgement.predictions.labels)
    opposes &= ~supports & (rival_support > np.maximum(support, rule.silence))
    is_known = evidence.per_sentence(judgement.predictions.has_evidence)
    return ChosenSentences(sides, scores, supports & is_known, opposes & is_known, rivals, rival_scores)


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
