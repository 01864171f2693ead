"""One run of training: features from some examples, and then each model round by round."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

import numpy as np

from svmsle.data.documents import Documents
from svmsle.data.examples import Examples
from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.model import Model, Scores
from svmsle.engine.settings import Mode
from svmsle.engine.training import loop
from svmsle.engine.training.solver import Certificate
from svmsle.features.featuriser import Featuriser
from svmsle.model.rule import Rule
from svmsle.model.scores import ModelScores
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Mask, Vector
from svmsle.training import priors
from svmsle.training.first_guess import first_guess
from svmsle.training.plans import Plan
from svmsle.training.selection import at_round

OnPass = Callable[[Certificate], None] | None

# Self-training labels this share of the unlabelled documents: the surest of each class.
_PSEUDO_SHARE = 0.8
# What such a document weighs beside one with a label of the user's, since some of those labels are wrong.
_PSEUDO_WEIGHT = 0.3


class Keep(Enum):
    """Which rounds' models are wanted. They take much memory."""

    NONE = auto()
    LAST = auto()
    ALL = auto()


class ModelRound(NamedTuple):
    """One engine model after one round, and its scores on the training and on the held-out documents."""

    model: Model | None
    certificate: Certificate
    changed: int
    training: Scores
    held_out: Scores | None


class Run(NamedTuple):
    """`rounds_by_model` may differ in length. `has_evidence` is for the held-out documents."""

    featuriser: Featuriser
    examples: Examples
    rounds_by_model: list[list[ModelRound]]
    has_evidence: Mask

    @property
    def rounds(self) -> int:
        return max(map(len, self.rounds_by_model))

    def at(self, number: int) -> list[ModelRound]:
        return [at_round(rounds, number) for rounds in self.rounds_by_model]

    def models(self, number: int) -> tuple[Model, ...]:
        return tuple(result.model for result in self.at(number) if result.model)

    def training_scores(self, number: int) -> ModelScores:
        return ModelScores.of([result.training for result in self.at(number)])

    def held_out_scores(self, number: int) -> ModelScores:
        return ModelScores.of([result.held_out for result in self.at(number) if result.held_out])


def run(plan: Plan, examples: Examples, held_out: Documents | None, keep: Keep, on_pass: OnPass = None) -> Run:
    if not examples.is_labelled.all():
        examples = _with_pseudo_labels(plan, examples, on_pass)
    featuriser, corpus = plan.featuriser.fit(examples)
    unseen = None if held_out is None else featuriser.transform(held_out)

    def train(number: int) -> list[ModelRound]:
        labelled = corpus.labelled(plan.kind.signs(examples.targets, number))
        costs = _costs(plan, examples, labelled.labels)
        prior = priors.model_for(plan.prior, plan.kind, number, featuriser) if plan.prior else None
        if plan.recipe.prior == "flat":
            prior = next(_rounds(plan.flat(), examples, labelled, None, costs, on_pass)).model
        rounds: list[ModelRound] = []
        for result in _rounds(plan, examples, labelled, prior, costs, on_pass):
            if rounds and keep is Keep.LAST:
                rounds[-1] = rounds[-1]._replace(model=None)
            rounds.append(
                ModelRound(
                    model=None if keep is Keep.NONE else result.model,
                    certificate=result.certificate,
                    changed=result.changed,
                    training=result.scores,
                    held_out=result.model.score(unseen.corpus) if unseen else None,
                )
            )
        return rounds

    has_evidence = unseen.familiarity.has_evidence if unseen else np.zeros(0, np.bool_)
    return Run(featuriser, examples, parallel.map(train, range(plan.kind.model_count)), has_evidence)


def _rounds(
    plan: Plan, examples: Examples, corpus: Corpus, prior: Model | None, costs: Vector, on_pass: OnPass
) -> islice[loop.Round]:
    settings = plan.settings
    guess = None
    if settings.mode != Mode.FLAT:
        guess = first_guess(examples, corpus, plan.init, settings, plan.recipe.random_state)
    C = plan.C_for(len(corpus))
    return islice(loop.rounds(corpus, settings, guess, C, plan.recipe.epsilon, prior, costs, on_pass), plan.rounds)


def _costs(plan: Plan, examples: Examples, signs: Labels) -> Vector:
    """What each document weighs in one model's loss."""
    weights = examples.relative_weights()
    if plan.preset.evens_classes:
        # Training documents are nearly separable, so the user's weights do their work through the threshold.
        sides = (signs == 1).astype(np.intp)
        return weights / np.bincount(sides, weights)[sides]
    importance = plan.importance(examples)
    return weights if importance is None else weights * importance[examples.targets]


def _with_pseudo_labels(plan: Plan, examples: Examples, on_pass: OnPass) -> Examples:
    """Let a model of the labelled documents label the others that it is surest of, in the classes' own shares."""
    labelled = examples.labelled()
    unlabelled = np.flatnonzero(~examples.is_labelled)
    teacher = run(plan, labelled, examples.documents[unlabelled], Keep.NONE, on_pass)
    margins = teacher.held_out_scores(teacher.rounds).margins[teacher.has_evidence]
    unlabelled = unlabelled[teacher.has_evidence]
    targets = examples.targets.copy()
    if len(unlabelled):
        offsets = plan.kind.offsets_for_shares(margins, np.bincount(labelled.targets) / len(labelled))
        predictions = replace(Rule.plain(plan.kind), offsets=offsets).apply(margins)
        leads = predictions.leads(predictions.labels)
        for target in range(len(examples.classes)):
            members = np.flatnonzero(predictions.labels == target)
            surest = members[np.argsort(-leads[members], kind="stable")[: round(_PSEUDO_SHARE * len(members))]]
            targets[unlabelled[surest]] = target
    weights = examples.relative_weights() * np.where(examples.is_labelled, 1.0, _PSEUDO_WEIGHT)
    return replace(examples, targets=targets, weights=weights).labelled()
