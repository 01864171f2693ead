"""From labelled documents to a classifier. The commands, the estimator and experiments all train here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.model import Model, Prediction, Scores
from svmsle.engine.settings import Mode, Settings, check_whole
from svmsle.engine.space import Vector, Weights
from svmsle.engine.training import loop
from svmsle.engine.training.solver import Certificate, check_positive
from svmsle.errors import InputError
from svmsle.learning import selection
from svmsle.learning.classifier import Classifier
from svmsle.learning.examples import Examples
from svmsle.learning.options import check_features, check_language
from svmsle.reports.records import RoundSummary

MOST_ROUNDS = 10
C_PER_DOCUMENT = 0.25
# A flat model's only score is halved and it has no sentences to lean on, so it needs a larger C.
FLAT_C_PER_DOCUMENT = 3.0
_HELD_OUT_SHARE = 0.2
_FEWEST_HELD_OUT = 5


@dataclass(frozen=True)
class Recipe:
    """How to train. C is `C` if that is set, else `C_per_document` or its default times the documents."""

    settings: Settings = field(default_factory=Settings)
    C: float | None = None
    C_per_document: float | None = None
    epsilon: float = 0.05
    rounds: int | None = None
    init: str = "last"
    use_rationales: bool = False
    prior: Classifier | Literal["flat"] | None = None
    class_weight: Mapping[int, float] | Literal["balanced"] | None = None
    features: str = "bigrams"
    min_count: int | None = None
    language: str = "en"
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "language", check_language(self.language))
        check_features(self.features, self.min_count)
        check_positive("epsilon", self.epsilon)
        check_whole("the seed", self.seed, 0, 2**32 - 1)
        for name in "C", "C_per_document":
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        if self.rounds is not None:
            check_whole("rounds", self.rounds, 1, 10_000)

    def C_for(self, documents: int) -> float:
        default = FLAT_C_PER_DOCUMENT if self.settings.mode == Mode.FLAT else C_PER_DOCUMENT
        return self.C or (self.C_per_document or default) * documents

    def weights_for(self, labels: Labels, weights: Vector | None = None) -> Vector | None:
        """The documents' own weights, if any, times those of their classes."""
        if self.class_weight is None:
            return weights
        weights, positive = np.ones(len(labels)) if weights is None else weights, labels > 0
        if isinstance(self.class_weight, str):
            return weights / np.bincount(positive, weights, 2).clip(1e-300)[positive.astype(int)]
        return weights * np.where(positive, self.class_weight.get(1, 1.0), self.class_weight.get(-1, 1.0))


class Outcome(NamedTuple):
    """A round's classifier, and what it makes of the training and validation documents."""

    summary: RoundSummary
    converged: bool
    classifier: Classifier
    scores: Scores
    labels: Labels
    valid_scores: Scores | None
    valid: Prediction | None


class Observer:
    """Hears of training as it goes."""

    def on_pass(self, certificate: Certificate) -> None:
        """The solver has made a pass."""

    def on_round(self, outcome: Outcome) -> None:
        """A round has ended."""


class Featurised(NamedTuple):
    """Training examples as features, and a classifier with no weights yet that makes the same for others."""

    examples: Examples
    corpus: Corpus
    blank: Classifier

    @classmethod
    def of(cls, examples: Examples, recipe: Recipe, classes: tuple[Any, Any]) -> Featurised:
        if isinstance(examples.documents, Corpus):
            vocabulary, corpus = None, examples.documents.labelled(examples.labels)
        else:
            from svmsle.features.vocabulary import Vocabulary

            vocabulary, corpus = Vocabulary.fit(examples.documents, examples.labels, recipe.features, recipe.min_count)
        blank = Classifier(Model(recipe.settings), classes, vocabulary, recipe.language)
        return cls(replace(examples, documents=corpus), corpus, blank)

    def apply(self, examples: Examples) -> Examples:
        return replace(examples, documents=self.blank.features(examples.documents))

    def outcomes(
        self,
        recipe: Recipe,
        validation: Examples | None = None,
        stage: str = "final",
        on_pass: Callable[[Certificate], None] | None = None,
    ) -> Iterator[Outcome]:
        """Train round by round. `validation` comes from `apply`."""
        corpus, guess = self.corpus, None
        if recipe.settings.mode != Mode.FLAT:
            guess = self.examples.first_guess(recipe.init, recipe.settings, recipe.seed, recipe.use_rationales)
        C, weights = recipe.C_for(len(corpus)), recipe.weights_for(corpus.labels, self.examples.weights)
        rounds = loop.rounds(corpus, recipe.settings, guess, C, recipe.epsilon, self._prior(recipe), weights, on_pass)
        for result in islice(rounds, recipe.rounds or MOST_ROUNDS):
            scores = valid = valid_accuracy = None
            if validation is not None and isinstance(validation.documents, Corpus):
                scores = result.model.score(validation.documents)
                valid = scores.predict()
                valid_accuracy = selection.accuracy(valid.margins, validation.labels)
            objective, gap, _, passes = result.certificate
            accuracy = selection.accuracy(result.scores.predict().margins, corpus.labels)
            summary = RoundSummary(
                stage, result.number, objective, gap, passes, result.changed, accuracy, valid_accuracy
            )
            parameters = {"C": float(C), "epsilon": float(recipe.epsilon), "rounds": result.number}
            classifier = replace(self.blank, model=result.model, parameters=parameters)
            yield Outcome(
                summary, result.certificate.converged, classifier, result.scores, corpus.labels, scores, valid
            )

    def _prior(self, recipe: Recipe) -> Model | None:
        if recipe.prior is None:
            return None
        if not isinstance(recipe.prior, Classifier):
            flat = replace(recipe, settings=Settings(Mode.FLAT), C=None, C_per_document=None, prior=None)
            return next(self.outcomes(flat)).classifier.model
        own, theirs, model = self.blank.vocabulary, recipe.prior.vocabulary, recipe.prior.model
        if theirs is None and own is None:
            return model
        if theirs is None or own is None:
            raise InputError("the prior and the training documents must both be text, or both be features")
        own_ids = {name: feature for feature, name in enumerate(own.names, 1)}
        renumbered = np.array([0, *(own_ids.get(name, 0) for name in theirs.names)])

        def moved(weights: Weights) -> Weights:
            ids = renumbered[weights.ids]
            order = np.argsort(ids)[np.count_nonzero(ids == 0) :]
            return Weights(ids[order], weights.values[order])

        return Model(model.settings, *map(moved, model.weights))


class Fit(NamedTuple):
    classifier: Classifier
    history: list[RoundSummary]
    round: int


def fit(
    examples: Examples,
    recipe: Recipe,
    classes: tuple[Any, Any] = (-1, 1),
    validation: Examples | None = None,
    observer: Observer | None = None,
) -> Fit:
    """Keep the best round on `validation`, else round `recipe.rounds`, else one that held-out documents choose."""
    if isinstance(recipe.prior, Classifier):
        recipe = replace(recipe, prior=(prior := recipe.prior.with_classes(classes)))
        if prior.vocabulary and prior.classes != classes:
            raise InputError(f"the prior's classes are {prior.classes}, but those of the documents are {classes}")
    observer, history = observer or Observer(), list[RoundSummary]()

    def run(stage: str, examples: Examples, recipe: Recipe, checks: Examples | None) -> Iterator[Outcome]:
        training = Featurised.of(examples, recipe, classes)
        for outcome in training.outcomes(recipe, checks and training.apply(checks), stage, observer.on_pass):
            history.append(outcome.summary)
            observer.on_round(outcome)
            yield outcome

    undecided = validation is None and recipe.rounds is None and recipe.settings.mode != Mode.FLAT
    if undecided and (held := _held_out(examples, recipe)).any():
        rest, checks = examples[np.flatnonzero(~held)], examples[np.flatnonzero(held)]
        scaled = replace(recipe, C=recipe.C and recipe.C * len(rest) / len(examples))
        candidates = [outcome.valid.margins for outcome in run("held-out", rest, scaled, checks) if outcome.valid]
        weights = recipe.weights_for(checks.labels, checks.weights)
        recipe = replace(recipe, rounds=1 + selection.latest_as_good(candidates, checks.labels, weights))
    kept = best_of(run("final", examples, recipe, validation), validation, recipe)
    return Fit(kept.classifier, history, kept.summary.round)


def best_of(outcomes: Iterator[Outcome], validation: Examples | None, recipe: Recipe) -> Outcome:
    """The round that is most accurate on the validation documents, or the last if there are none."""

    def merit(outcome: Outcome) -> tuple[float, ...]:
        if validation is None or outcome.valid is None:
            return (outcome.summary.round,)
        return selection.merit(outcome.valid.margins, validation.labels, recipe.weights_for(validation.labels))

    return max(outcomes, key=merit)


def _held_out(examples: Examples, recipe: Recipe) -> NDArray[np.bool_]:
    """A stratified part, or none if a class is too small for it to say anything."""
    held, random = np.zeros(len(examples), np.bool_), np.random.default_rng(recipe.seed)
    weights = recipe.weights_for(examples.labels, examples.weights)
    for label in -1, 1:
        members = np.flatnonzero((examples.labels == label) & (weights is None or weights > 0))
        if (count := round(_HELD_OUT_SHARE * len(members))) < _FEWEST_HELD_OUT:
            return np.zeros(len(examples), np.bool_)
        held[random.choice(members, count, replace=False)] = True
    return held
