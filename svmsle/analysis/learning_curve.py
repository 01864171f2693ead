"""How good a model of the labels so far is, and whether more labels still help.

Chosen documents are harder than most, so all of them train, but only a random sample is scored.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.analysis import metrics
from svmsle.analysis.confidence import CONFIDENCE
from svmsle.analysis.cross_validation import DEFAULT_FOLDS
from svmsle.analysis.early_models import FEWEST_LABELS, fit_early
from svmsle.analysis.metrics import Estimate, Evaluation
from svmsle.analysis.wrong_labels import Doubt, doubts_of
from svmsle.data.classes import UNLABELLED, Targets
from svmsle.data.examples import Examples
from svmsle.features.featuriser import Featuriser
from svmsle.model.kinds import kind_of
from svmsle.model.recipe import Recipe
from svmsle.runtime.arrays import Mask, Vector
from svmsle.training.folds import Folds

_MOST_HALVINGS = 3
_RESAMPLES = 1000


class HeldOut(NamedTuple):
    """What models that had not seen them made of the examples. `doubts` go by the examples' places."""

    answers: Targets
    doubts: dict[int, Doubt]


class CurvePoint(NamedTuple):
    labels: int
    macro_f1: Estimate


class Curve(NamedTuple):
    """`gain` is that of the last doubling of the labels, measured on the same documents."""

    points: list[CurvePoint]
    gain: Estimate


class LearningCurve:
    """The examples are all labelled, in the order in which that was done, and the featuriser has read them."""

    def __init__(self, examples: Examples, is_random: Mask, featuriser: Featuriser, recipe: Recipe) -> None:
        self._examples = examples
        self._is_random = is_random
        self._featuriser = featuriser
        self._recipe = recipe
        self._folds = Folds.stratified(examples, DEFAULT_FOLDS, recipe.random_state)

    def held_out(self, size: int) -> HeldOut:
        """From models of the first `size` labels, less a fold. A class with one document counts as missed."""
        examples = self._examples
        is_whole = size == len(examples)
        no_answers = np.full_like(examples.targets, 0 if examples.classes.are_codes else UNLABELLED)

        def judge(training: Examples, held_out: Examples) -> tuple[Targets, list[Doubt]] | None:
            model = fit_early(training, self._featuriser, self._recipe)
            if model is None:
                return None
            judgement = model.classifier.judge(held_out.documents)
            # Only with all the labels does every training part have every class.
            doubts = doubts_of(model.classifier, judgement, held_out.targets, training) if is_whole else []
            return model.answers(judgement.predictions), doubts

        # The later documents lose their labels, but the folds still hold them out.
        targets = examples.targets.copy()
        targets[size:] = UNLABELLED
        # One fold at a time, since each spreads its own work over the threads.
        (results,) = self._folds.run(replace(examples, targets=targets), [judge], map)

        found = HeldOut(no_answers, {})
        for fold, result in zip(self._folds.used, results, strict=True):
            if result is not None:
                rows = self._folds.held_out(fold)
                found.answers[rows], doubts = result
                found.doubts.update(zip(rows.tolist(), doubts, strict=False))
        return found

    def score(self, answers: Targets) -> Evaluation:
        examples = self._examples
        sample = self._is_random
        kind = kind_of(examples.classes, self._recipe.ordinal)
        return metrics.evaluate(
            examples.targets[sample], answers[sample], kind, units=examples.units()[sample], crosses=True
        )

    def curve(self, latest: Targets) -> Curve | None:
        """`latest` are the held-out answers from all the labels. None if they are too few to halve."""
        total = len(self._examples)
        sizes = [size for halvings in range(_MOST_HALVINGS, 0, -1) if (size := total >> halvings) >= 2 * FEWEST_LABELS]
        if not sizes:
            return None
        answers_of = {size: self.held_out(size).answers for size in sizes} | {total: latest}
        points = [CurvePoint(size, self.score(answers).macro_f1) for size, answers in answers_of.items()]
        return Curve(points, self._gain(answers_of[sizes[-1]], latest))

    def _gain(self, earlier: Targets, later: Targets) -> Estimate:
        """A paired bootstrap of macro-F1.

        Resamples may draw two more documents, one gained and one lost. Without them, a few documents on which both
        models agree would give an interval of no width.
        """
        presence = self._examples.classes.presence
        truth, before, after = (presence(found[self._is_random]) for found in (self._examples.targets, earlier, later))
        right = np.arange(truth.shape[1]) == truth.sum(axis=0).argmax()
        wrong = np.roll(right, 1) & ~right
        truth = np.vstack([truth, right, right])
        score_before = _macro_f1(truth, np.vstack([before, wrong, right]))
        score_after = _macro_f1(truth, np.vstack([after, right, wrong]))

        def gain(weights: Vector) -> float:
            return score_after(weights) - score_before(weights)

        random = np.random.default_rng(0)
        gains = [gain(random.poisson(size=len(truth)).astype(np.float64)) for _ in range(_RESAMPLES)]
        low, high = np.quantile(gains, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
        return Estimate(gain(np.append(np.ones(len(before)), [0.0, 0.0])), low, high)


def _macro_f1(truth: Mask, given: Mask) -> Callable[[Vector], float]:
    """As a function of the documents' weights."""
    right = 2.0 * (truth & given)
    either = 1.0 * truth + given

    def score(weights: Vector) -> float:
        occurs = weights @ truth > 0
        return float(np.mean((weights @ right)[occurs] / (weights @ either)[occurs])) if occurs.any() else 0.0

    return score
