"""Train `PooledModels`: a logistic loss on each document's soft maximum, for all labels on the same features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.engine.blocks import Block, Factored
from svmsle.engine.columns import ColumnProducts
from svmsle.engine.corpus import Corpus
from svmsle.engine.space import union
from svmsle.engine.training.solver import Certificate
from svmsle.model.scorers import SOFTNESS, PooledModels, round_to_steps, soft_maximum
from svmsle.runtime.arrays import Mask, Matrix, Vector
from svmsle.runtime.executors import Spread
from svmsle.training import lbfgs

# The document's own score steadies a margin that one sentence would decide.
DOCUMENT_SHARE = 0.3
# The whole log-count ratio would overfit the terms that few documents have.
_RATIO_POWER = 0.5
# Labels are trained this many at a time, which fills the processor's vector registers and bounds the memory.
_LABELS_AT_ONCE = 16
# Documents added to each term's counts, so that a term that one document has is not taken for a sure sign.
_SMOOTHING = 8.0
# The prior's standard deviation for a bias.
_BIAS_SCALE = np.float32(3)
# What a document's marked sentences weigh beside its label.
_RATIONALE_WEIGHT = np.float32(0.5)
# Descent stops when its last two steps gained less than this multiple of epsilon times the objective.
_ENOUGH_GAIN = 0.2
_MOST_STEPS = 100


class PooledTargets(NamedTuple):
    """A column for each model. `rationales` has a row for each sentence, and the others for each document."""

    is_present: Mask
    weights: Vector
    rationales: Mask | None


def train_pooled(
    start: PooledModels,
    corpus: Corpus,
    labels: PooledTargets,
    C_per_document: float,
    epsilon: float,
    on_pass: Callable[[Certificate], None] | None,
    spread: Spread,
) -> tuple[PooledModels, list[Certificate]]:
    """Learn what to add to the `start`, which is a prior or has no weights. Each batch of labels has a certificate."""
    ids = union(union(corpus.document.ids, corpus.polarity.ids), start.ids)
    weights = np.zeros((len(ids), labels.is_present.shape[1]), np.float32)
    weights[ids.searchsorted(start.ids)] = start.weights
    biases = start.biases
    models = replace(start, ids=ids, weights=weights)

    def train(columns: slice) -> tuple[Matrix, Matrix, Certificate]:
        marks = None if labels.rationales is None else labels.rationales[:, columns]
        batch = PooledTargets(labels.is_present[:, columns], labels.weights[:, columns], marks)
        prior = replace(models, weights=weights[:, columns], biases=biases[columns])
        loss = _Objective(prior, corpus, batch, C_per_document)
        totals: list[float] = []
        for point, values in lbfgs.descend(loss, loss.origin()):  # noqa: B007
            totals.append(float(values.sum()))
            gain = totals[-3] - totals[-1] if len(totals) > 3 else np.inf
            certificate = Certificate(totals[-1], gain, _ENOUGH_GAIN * epsilon * totals[-1], len(totals))
            if on_pass:
                on_pass(certificate)
            if certificate.converged or len(totals) > _MOST_STEPS:
                break
        return *loss.unpacked(point), certificate

    count = len(biases)
    edges = np.linspace(0, count, 1 + -(-count // _LABELS_AT_ONCE)).astype(int).tolist()
    batch_weights, batch_biases, certificates = zip(
        *spread(train, list(map(slice, edges[:-1], edges[1:]))), strict=True
    )
    models = replace(models, weights=np.hstack(batch_weights), biases=np.concatenate(batch_biases))
    round_to_steps(models.weights)
    return models, list(certificates)


class _Objective:
    """½ ‖x‖² + the weighted logistic loss, where the weights are the prior's + scales × x. The last row is the bias."""

    def __init__(self, prior: PooledModels, corpus: Corpus, labels: PooledTargets, C_per_document: float) -> None:
        self._prior = prior
        self._offsets = corpus.offsets
        self._lengths = np.diff(corpus.offsets)
        self._share = np.float32(prior.document_share)
        self._scores_sentences = prior.document_share < 1
        blocks = [corpus.document, corpus.polarity] if self._scores_sentences else [corpus.document]
        self._products = ColumnProducts(blocks, prior.ids)
        self._signs = np.where(labels.is_present, np.float32(1), np.float32(-1))

        positive = (labels.weights * labels.is_present).sum(axis=0)
        rates = (positive + 0.5) / (labels.weights.sum(axis=0) + 1)
        evening = 0.5 / np.where(labels.is_present, rates, 1 - rates)
        self._costs = (labels.weights * evening).astype(np.float32)
        self._scales = np.float32(np.sqrt(C_per_document)) * _term_scales(corpus, prior, labels)
        self._has_prior = bool(prior.weights.any())
        self._biases = prior.biases
        if not self._has_prior:  # Start at even odds, less what the soft maximum of equal scores gives.
            level = (1 - prior.document_share) * SOFTNESS * np.log(np.maximum(self._lengths, 1)).mean()
            self._biases = np.full(len(rates), -level, np.float32)

        self._marks = None
        if labels.rationales is not None and self._scores_sentences and labels.rationales.any():
            counts = np.cumulative_sum(labels.rationales, axis=0, include_initial=True)[corpus.offsets]
            counts = np.diff(counts, axis=0)
            self._marks = (labels.rationales / np.maximum(counts, 1).repeat(self._lengths, axis=0)).astype(np.float32)
            self._mark_costs = _RATIONALE_WEIGHT * self._costs * (counts > 0)

    def origin(self) -> Matrix:
        return np.zeros((len(self._scales) + 1, len(self._biases)), np.float32)

    def unpacked(self, point: Matrix) -> tuple[Matrix, Matrix]:
        weights = point[:-1] * self._scales
        if self._has_prior:
            weights += self._prior.weights
        return weights, self._biases + _BIAS_SCALE * point[-1]

    def __call__(self, point: Matrix) -> tuple[Vector, Matrix]:
        weights, biases = self.unpacked(point)
        documents, *rest = self._products.scores(weights)
        margins = self._share * documents + biases
        if self._scores_sentences:
            maxima, shares = soft_maximum(rest[0], self._offsets)
            margins += (1 - self._share) * maxima
        losses = np.logaddexp(np.float32(0), -self._signs * margins)
        values = (self._costs * losses).sum(axis=0, dtype=np.float64) + lbfgs.dots(point, point) / 2
        slopes = self._costs * self._signs * np.expm1(-losses)

        coefficients = [self._share * slopes]
        if self._scores_sentences:
            coefficients.append(shares * ((1 - self._share) * slopes).repeat(self._lengths, axis=0))
        if self._marks is not None:  # The cross-entropy of the sentences' shares, against the marked ones.
            costs = self._mark_costs.repeat(self._lengths, axis=0)
            values += ((self._mark_costs * maxima).sum(axis=0) - (costs * self._marks * rest[0]).sum(axis=0)) / SOFTNESS
            coefficients[1] += costs * (shares - self._marks) / np.float32(SOFTNESS)

        gradient = point.copy()
        for_weights = self._products.sums(coefficients)
        for_weights *= self._scales
        gradient[:-1] += for_weights
        gradient[-1] += _BIAS_SCALE * slopes.sum(axis=0)
        return values, gradient


def _term_scales(corpus: Corpus, prior: PooledModels, labels: PooledTargets) -> Matrix:
    """Each term's absolute log-count ratio for each label (Wang and Manning, 2012), to a power. Others get 1."""
    scales = np.ones(prior.weights.shape, np.float32)
    patterns = [_as_counts(part) for part in corpus.document.parts if isinstance(part, Factored)]
    if not patterns:
        return scales
    block = Block(*patterns)
    sides = [labels.weights * labels.is_present, labels.weights * ~labels.is_present]
    products = ColumnProducts([block], block.ids)
    counts = [products.sums([side.astype(np.float32)]) for side in sides]
    uses = counts[0] + counts[1]
    rates = ((sides[0].sum(axis=0) + 0.5) / (labels.weights.sum(axis=0) + 1)).astype(np.float32)
    inside = counts[0] + _SMOOTHING * rates
    outside = counts[1] + _SMOOTHING * (1 - rates)
    ratios = np.abs(np.log(inside / outside * (outside.sum(axis=0) / inside.sum(axis=0)))) ** np.float32(_RATIO_POWER)
    typical = np.sqrt(lbfgs.dots(ratios * ratios, uses) / np.maximum(uses.sum(axis=0), 1))
    scales[prior.ids.searchsorted(block.ids)] = np.where(typical > 0, ratios / np.maximum(typical, 1e-9), 1)
    return scales


def _as_counts(part: Factored) -> Factored:
    terms = replace(part.terms, data=np.ones(len(part.terms.data), np.float32))
    return replace(part, row_scales=np.ones(len(part.row_scales)), terms=terms)
