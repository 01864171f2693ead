"""Tune the encoder on the training documents of a run, and judge whether that helped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from svmsle.data.examples import Examples
from svmsle.model.kinds import Kind
from svmsle.model.rule import Predictions
from svmsle.runtime.executors import OnProgress
from svmsle.training import selection
from svmsle.training.plans import Plan

if TYPE_CHECKING:
    from svmsle.features.text import TextFeaturiser

# To learn from a text once takes about as long as to encode it this many times.
_LEARNING_COST = 6
UNCHECKED = "there are too few documents to check that tuning helped; the tuned encoder is kept"


class Tuner:
    """Tunes on one training set after another. `on_progress` hears what share of all that work is done."""

    def __init__(self, on_progress: Callable[[float], None]) -> None:
        self._on_progress = on_progress
        self._expected = 1
        self._done = 0

    def expect(self, sizes: Sequence[int]) -> None:
        """How many documents each of the training sets has."""
        self._expected = sum(sizes)

    def tuned(self, plan: Plan, examples: Examples) -> tuple[Plan, Examples]:
        """The plan with an encoder that has learnt from the examples, and the examples as it reads them."""
        from svmsle.training.tuning_lessons import lessons_for  # Feature files need none of the text libraries.

        self._on_progress(self._done / self._expected)
        frozen = cast("TextFeaturiser", plan.featuriser)
        assert frozen.encoder is not None
        lessons = lessons_for(plan, examples)
        learning = _LEARNING_COST * lessons.shown * np.mean(list(map(len, lessons.passages)))
        learning_share = learning / (learning + examples.documents.offsets[-1])

        def reporting(start: float, stop: float) -> OnProgress:
            def report(done: int, total: int) -> None:
                share = start + (stop - start) * done / total
                self._on_progress((self._done + share * len(examples)) / self._expected)

            return report

        encoder = frozen.encoder.tuned(lessons, plan.recipe.random_state, reporting(0, learning_share))
        featuriser = replace(frozen, encoder=encoder, projection=None)
        documents = featuriser.read(examples.documents, reporting(learning_share, 1))
        self._done += len(examples)
        featuriser = featuriser.in_style(featuriser.style, documents)
        return replace(plan, featuriser=featuriser), replace(examples, documents=documents)


class Figures(NamedTuple):
    accuracy: float
    brier_score: float

    @classmethod
    def of(cls, predictions: Predictions, calibrated: Predictions, held_out: Examples, kind: Kind) -> Figures:
        errors = selection.squared_errors(calibrated, held_out.targets, kind.is_rating)
        brier_score = float(np.average(errors, weights=held_out.relative_weights()))
        return cls(selection.accuracy(predictions, held_out.targets), brier_score)


class Verdict(NamedTuple):
    """How the two encoders did on the same documents, which tuning never saw."""

    documents: int
    frozen: Figures
    tuned: Figures

    @property
    def helps(self) -> bool:
        """By the probabilities, since on a few hundred documents accuracy varies by more than tuning gains."""
        return self.tuned.brier_score < self.frozen.brier_score

    def __str__(self) -> str:
        outcome = "helped, so the tuned" if self.helps else "did not help, so the frozen"
        return (
            f"tuning {outcome} encoder is kept: on {self.documents:,} documents that it never saw, the Brier score "
            f"(lower is better) went from {self.frozen.brier_score:.3f} to {self.tuned.brier_score:.3f}, and accuracy "
            f"from {self.frozen.accuracy:.1%} to {self.tuned.accuracy:.1%}"
        )
