"""One run of training: features from some examples, and then each model round by round."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.data.labels import UNLABELLED, Classes, Targets
from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.model import Model, Scores
from svmsle.engine.settings import Mode
from svmsle.engine.space import Weights
from svmsle.engine.training import loop
from svmsle.engine.training.solver import Certificate
from svmsle.errors import InputError
from svmsle.features.featuriser import Documents, Featuriser
from svmsle.model.kinds import ModelScores
from svmsle.model.rule import Rule
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Mask, Vector
from svmsle.training.first_guess import first_guess
from svmsle.training.plans import Plan
from svmsle.training.selection import at_round

OnPass = Callable[[Certificate], None] | None

# Self-training labels this share of the unlabelled documents: the surest of each class.
_PSEUDO_SHARE = 0.8
# What such a document weighs beside one with a label of the user's.
_PSEUDO_WEIGHT = 0.3


class Step(NamedTuple):
    """One model after one round, and its scores on the training and on the checking documents."""

    model: Model | None
    certificate: Certificate
    changed: int
    training: Scores
    checked: Scores | None


class Run(NamedTuple):
    """`steps` has each model's rounds. `has_evidence` is for the checking documents."""

    featuriser: Featuriser
    examples: Examples
    steps: list[list[Step]]
    has_evidence: Mask | None

    @property
    def rounds(self) -> int:
        return max(map(len, self.steps))

    def at(self, number: int) -> list[Step]:
        return [at_round(own, number) for own in self.steps]

    def models(self, number: int) -> tuple[Model, ...]:
        return tuple(step.model for step in self.at(number) if step.model)

    def checked(self, number: int) -> ModelScores:
        return ModelScores.of([step.checked for step in self.at(number) if step.checked])


def importance_of(plan: Plan, classes: Classes, targets: Targets, weights: Vector) -> Vector | None:
    """The user's weight for each class."""
    chosen = plan.recipe.class_weight
    if chosen is None:
        return None
    if isinstance(chosen, str):
        return 1 / np.bincount(targets, weights, len(classes))
    if not set(chosen) <= set(classes.names):
        raise InputError(f"class_weight must have keys in {list(classes.names)}, not {list(chosen)}")
    return np.array([chosen.get(name, 1.0) for name in classes.names], np.float64)


def run(
    examples: Examples,
    classes: Classes,
    plan: Plan,
    checks: Documents | None = None,
    keeps: str = "last",
    on_pass: OnPass = None,
) -> Run:
    """`keeps` says which rounds' models are wanted: `all`, `last` or `none`."""
    if (examples.targets == UNLABELLED).any():
        examples = _with_pseudo_labels(examples, classes, plan, on_pass)
    weights = examples.relative_weights()
    featuriser, corpus = plan.featuriser.fit(examples.documents, examples.targets, weights)
    checked = None if checks is None else featuriser.transform(checks)

    def train(number: int) -> list[Step]:
        labelled = corpus.labelled(plan.scheme.labels(examples.targets, number))
        costs = _costs(plan, classes, examples.targets, labelled.labels, weights)
        if plan.recipe.prior == "flat":
            prior: Model | None = next(_rounds(examples, labelled, plan.flat(), None, costs, on_pass)).model
        else:
            prior = _prior_model(plan, classes, featuriser, number)
        steps: list[Step] = []
        for result in _rounds(examples, labelled, plan, prior, costs, on_pass):
            if steps and keeps == "last":
                steps[-1] = steps[-1]._replace(model=None)
            scores = result.model.score(checked.corpus) if checked else None
            model = None if keeps == "none" else result.model
            steps.append(Step(model, result.certificate, result.changed, result.scores, scores))
        return steps

    steps = parallel.map(train, range(plan.scheme.models))
    return Run(featuriser, examples, steps, checked.familiarity.has_evidence if checked else None)


def _rounds(
    examples: Examples, corpus: Corpus, plan: Plan, prior: Model | None, costs: Vector, on_pass: OnPass
) -> islice[loop.Round]:
    recipe, guess = plan.recipe, None
    if plan.settings.mode != Mode.FLAT:
        guess = first_guess(examples, corpus, plan.init, plan.settings, recipe.random_state)
    C = plan.C_for(len(corpus))
    return islice(loop.rounds(corpus, plan.settings, guess, C, recipe.epsilon, prior, costs, on_pass), plan.rounds)


def _costs(plan: Plan, classes: Classes, targets: Targets, labels: Labels, weights: Vector) -> Vector:
    """What each document weighs in one model's loss."""
    importance = importance_of(plan, classes, targets, weights)
    if plan.defaults.evens_classes:
        # Training documents are nearly separable, so the user's weights do their work through the threshold.
        sides = (labels == 1).astype(np.intp)
        return weights / np.bincount(sides, weights)[sides]
    return weights if importance is None else weights * importance[targets]


def _prior_model(plan: Plan, classes: Classes, featuriser: Featuriser, number: int) -> Model | None:
    """The prior's model for the same classes, under the ids of the extended featuriser."""
    prior = plan.prior
    if prior is None:
        return None
    ours, theirs = classes.names, prior.classes.names
    is_same = theirs == ours if plan.scheme.is_rating else set(theirs) == set(ours)
    is_nameless = len(ours) == 2 and theirs == (-1, 1) and not featuriser.is_text
    if not (is_same or is_nameless) or prior.rule.scheme.is_scale != plan.scheme.is_scale:
        raise InputError(f"the prior's classes are {theirs}, but those of the documents are {ours}")
    model = prior.models[number if plan.scheme.is_scale else theirs.index(ours[number])].as_prior()
    sign = -1.0 if len(ours) == 2 and theirs == ours[::-1] else 1.0
    blocks = [featuriser.adopt(weights, prior.featuriser) for weights in model.weights]
    return Model(
        model.settings, *(Weights(ids, by * own) for (ids, own), by in zip(blocks, (sign, 1, sign), strict=True))
    )


def _with_pseudo_labels(examples: Examples, classes: Classes, plan: Plan, on_pass: OnPass) -> Examples:
    """Let a model of the labelled documents label the others that it is surest of, in the classes' own shares."""
    labelled, unlabelled = examples.labelled(), np.flatnonzero(examples.targets == UNLABELLED)
    teacher = run(labelled, classes, plan, examples.documents[unlabelled], "none", on_pass)
    assert teacher.has_evidence is not None
    margins = teacher.checked(teacher.rounds).margins[teacher.has_evidence]
    unlabelled, targets = unlabelled[teacher.has_evidence], examples.targets.copy()
    if len(unlabelled):
        shares = np.bincount(labelled.targets) / len(labelled)
        verdicts = Rule.plain(plan.scheme, classes.names).matched(margins, shares).apply(margins)
        leads = verdicts.leads(verdicts.labels)
        for target in range(len(classes)):
            own = np.flatnonzero(verdicts.labels == target)
            surest = own[np.argsort(-leads[own], kind="stable")[: round(_PSEUDO_SHARE * len(own))]]
            targets[unlabelled[surest]] = target
    weights = examples.relative_weights() * np.where(examples.targets == UNLABELLED, _PSEUDO_WEIGHT, 1.0)
    return replace(examples, targets=targets, weights=weights).labelled()
