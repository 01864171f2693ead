"""From examples to a classifier. The commands, the estimator and experiments all train here."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.data.labels import Classes
from svmsle.engine.model import Scores
from svmsle.engine.training.solver import Certificate
from svmsle.errors import InputError
from svmsle.explaining import boilerplate, sentences
from svmsle.features.featuriser import Featuriser
from svmsle.model import storage
from svmsle.model.classifier import Classifier, Origin
from svmsle.model.kinds import ModelScores, Scheme
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Rule, Verdicts
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Ids, Vector
from svmsle.training import holding_out, selection
from svmsle.training.plans import Plan, plans_for
from svmsle.training.runs import Run, importance_of, run
from svmsle.training.selection import RoundSummary


class Observer:
    """Hears of training as it goes, from any thread."""

    def on_stage(self, stage: str) -> None:
        """The `held-out` or the `final` runs begin."""

    def on_pass(self, certificate: Certificate) -> None:
        """The solver has made a pass."""


class HeldOut(NamedTuple):
    """What models that had not seen them made of some of the examples, or of the validation examples."""

    rows: Ids
    verdicts: Verdicts


class Stage(NamedTuple):
    """A round of the final run: its classifier, and each model's scores on the training and validation documents."""

    classifier: Classifier
    training: list[Scores]
    validation: list[Scores]
    verdicts: Verdicts | None


class Fit(NamedTuple):
    """`stages` has every round only if they were asked for, and else the one that was kept."""

    classifier: Classifier
    history: list[RoundSummary]
    held_out: HeldOut | None
    stages: list[Stage]


class _Candidate(NamedTuple):
    """A plan at one round, as some runs found it on the documents that they checked."""

    plan: Plan
    round: int
    runs: list[Run]
    reading: ModelScores
    rule: Rule
    verdicts: Verdicts


def fit(
    examples: Examples,
    classes: Classes,
    featuriser: Featuriser,
    recipe: Recipe,
    validation: Examples | None = None,
    observer: Observer | None = None,
    every_round: bool = False,
) -> Fit:
    """Learn from examples that the featuriser has read.

    The style, the round, the thresholds and the explainer come from `validation` if there is one, and else from
    held-out folds, after which all the examples train the model, unless they are so many that it would gain nothing.
    """
    rows = _usable_rows(examples, classes, recipe)
    examples = examples if len(rows) == len(examples) else examples[rows]
    if recipe.init == "lexicon" and examples.lexicon is None:
        examples = replace(examples, lexicon=featuriser.lexicon_polarity(examples.documents, recipe.lexicon))
    fitting = _Fitting(examples, classes, featuriser, recipe, observer or Observer(), every_round)
    if validation is not None:
        return fitting.by_validation(validation.labelled())
    result = fitting.by_folds()
    held_out = result.held_out
    return result._replace(held_out=HeldOut(rows[held_out.rows], held_out.verdicts) if held_out else None)


def _usable_rows(examples: Examples, classes: Classes, recipe: Recipe) -> Ids:
    """A document of weight 0 counts for nothing, and nor does one with no label unless training labels it."""
    keeps = (examples.targets >= 0) | recipe.self_train
    if examples.weights is not None:
        if examples.weights.shape != keeps.shape or not np.all(np.isfinite(examples.weights) & (examples.weights >= 0)):
            raise InputError("weights must be finite, at least 0, and one for each document")
        keeps &= examples.weights > 0
    counts = np.bincount(examples.targets[keeps & (examples.targets >= 0)], minlength=len(classes))
    if not counts.all():
        raise InputError(f"the class {classes.names[counts.argmin()]!r} has no document with a weight above zero")
    return np.flatnonzero(keeps)


def _load_prior(prior: object) -> Classifier | None:
    if prior is None or prior == "flat":
        return None
    if isinstance(prior, str | os.PathLike):
        return storage.load(prior)
    return prior if isinstance(prior, Classifier) else prior.classifier_  # type: ignore[attr-defined]


class _Fitting:
    def __init__(
        self,
        examples: Examples,
        classes: Classes,
        featuriser: Featuriser,
        recipe: Recipe,
        observer: Observer,
        every_round: bool,
    ) -> None:
        self.examples, self.classes, self.featuriser, self.recipe = examples, classes, featuriser, recipe
        self.observer, self.every_round = observer, every_round
        self.scheme = Scheme(len(classes), bool(recipe.ordinal))
        self.boilerplate, is_boilerplate = boilerplate.repeated(featuriser, examples)
        if recipe.init is None:
            self.examples = replace(examples, boilerplate=is_boilerplate)
        self.is_labelled = examples.targets >= 0
        targets, weights = examples.targets[self.is_labelled], examples.relative_weights()[self.is_labelled]
        self.plans = plans_for(
            recipe, self.scheme, featuriser, examples.documents, len(targets), _load_prior(recipe.prior)
        )
        self.importance = importance_of(self.plans[0], classes, targets, weights)
        self.shares = np.bincount(targets, weights) / weights.sum()
        self.plain_rule = Rule.plain(self.scheme, classes.names, self.shares)
        # Two classes of features keep the original's threshold of 0.
        self.moves_thresholds = recipe.calibrate and (featuriser.is_text or len(classes) > 2)

    def by_validation(self, validation: Examples) -> Fit:
        self.observer.on_stage("final")
        runs = [self._run(self.examples, plan, validation, "all") for plan in self.plans]
        sizes = np.bincount(validation.targets, minlength=len(self.classes))
        calibrates = self.recipe.calibrate and holding_out.can_calibrate(sizes, warns=self.moves_thresholds)
        candidates = [
            self._candidate(plan, number, [own], validation, calibrates)
            for plan, own in zip(self.plans, runs, strict=True)
            for number in range(1, own.rounds + 1)
        ]
        best = self._choose(candidates, validation, favours_later=False)
        shown = [own for own in candidates if own.plan is best.plan and self.every_round] or [best]
        stages = [self._stage(own.plan, own.runs[0], own.round, own, validation) for own in shown]
        history = [self._summary("final", own.plan, own.round, own.runs, own, validation) for own in candidates]
        kept = stages[[own.round for own in shown].index(best.round)]
        return Fit(kept.classifier, history, HeldOut(np.arange(len(validation)), best.verdicts), stages)

    def by_folds(self) -> Fit:
        folds, is_plentiful = self._held_out_folds()
        if not folds:
            return self._final(self.plans[0], [], None, None, None)
        self.observer.on_stage("held-out")
        parts = [np.flatnonzero(fold & self.is_labelled) for fold in folds]
        rows = np.concatenate(parts)
        checks, trains_again = self.examples[rows], self.every_round or not is_plentiful
        if self.examples.groups is not None:
            checks = holding_out.in_shares(checks, self.shares)

        def held_out_run(job: tuple[Plan, int]) -> Run:
            plan, fold = job
            training, keeps = self.examples.where(~folds[fold]), "none" if trains_again else "all"
            return self._run(training, plan, self.examples[parts[fold]], keeps)

        runs = parallel.map(held_out_run, [(plan, fold) for plan in self.plans[::-1] for fold in range(len(folds))])
        by_plan = [runs[start : start + len(folds)] for start in range(0, len(runs), len(folds))][::-1]
        candidates = [
            self._candidate(plan, number, own, checks, self.recipe.calibrate)
            for plan, own in zip(self.plans, by_plan, strict=True)
            for number in ([plan.rounds] if self.recipe.rounds else range(1, max(one.rounds for one in own) + 1))
        ]
        best = self._choose(candidates, checks, favours_later=True)
        history = [self._summary("held-out", own.plan, own.round, own.runs, own, checks) for own in candidates]
        held_out = HeldOut(rows, best.verdicts)
        if trains_again:
            return self._final(replace(best.plan, rounds=best.round), history, best, checks, held_out)
        stage = self._stage(best.plan, best.runs[0], best.round, best, checks)
        return Fit(stage.classifier, history, held_out, [stage])

    def _final(
        self,
        plan: Plan,
        history: list[RoundSummary],
        best: _Candidate | None,
        checks: Examples | None,
        held_out: HeldOut | None,
    ) -> Fit:
        self.observer.on_stage("final")
        final = self._run(self.examples, plan, None, "all" if self.every_round else "last")
        numbers = range(1, final.rounds + 1)
        stages = [self._stage(plan, final, number, best, checks) for number in numbers[0 if self.every_round else -1 :]]
        history = history + [self._summary("final", plan, number, [final]) for number in numbers]
        return Fit(stages[-1].classifier, history, held_out, stages)

    def _run(self, examples: Examples, plan: Plan, checks: Examples | None, keeps: str) -> Run:
        return run(examples, self.classes, plan, checks.documents if checks else None, keeps, self.observer.on_pass)

    def _held_out_folds(self) -> holding_out.HeldOutFolds:
        recipe = self.recipe
        has_choice = len(self.plans) > 1 or (recipe.rounds is None and self.plans[0].rounds > 1)
        if not (has_choice or recipe.calibrate):
            return holding_out.NO_FOLDS
        fingerprints = self.featuriser.fingerprints(self.examples.documents)
        if self.moves_thresholds:
            return holding_out.folds_for_thresholds(
                self.examples, fingerprints, self.scheme.models, recipe.random_state
            )
        return holding_out.fold_for_rounds(self.examples, fingerprints, recipe.random_state)

    def _candidate(self, plan: Plan, number: int, runs: list[Run], checks: Examples, calibrates: bool) -> _Candidate:
        reading, rule = ModelScores.joined([own.checked(number) for own in runs]), self._uncalibrated_rule()
        known = np.concatenate([own.has_evidence for own in runs if own.has_evidence is not None])
        if calibrates and known.any():
            weights = checks.relative_weights()[known]
            rule = self.plain_rule.calibrated(
                reading.margins[known], checks.targets[known], weights, self.importance, self.moves_thresholds
            )
        return _Candidate(plan, number, runs, reading, rule, rule.apply(reading.margins, known))

    def _uncalibrated_rule(self) -> Rule:
        rule = self.plain_rule
        if self.importance is None or not self.plans[0].defaults.evens_classes:
            return rule
        # The loss has evened the classes already, so only what the user wants beyond that moves the threshold.
        return rule if isinstance(self.recipe.class_weight, str) else rule.favouring(self.importance)

    def _choose(self, candidates: list[_Candidate], checks: Examples, favours_later: bool) -> _Candidate:
        verdicts = [own.verdicts for own in candidates]
        return candidates[selection.choose(verdicts, checks.targets, self._choice_weights(checks), favours_later)]

    def _choice_weights(self, checks: Examples) -> Vector:
        weights = checks.relative_weights()
        return weights if self.importance is None else weights * self.importance[checks.targets]

    def _stage(self, plan: Plan, final: Run, number: int, best: _Candidate | None, checks: Examples | None) -> Stage:
        steps = final.at(number)
        training = [step.training for step in steps]
        if self.recipe.size is not None or self.recipe.window or not self.featuriser.is_text:
            explainer = sentences.QUOTA
        else:
            explainer = self._explainer(plan, final, training, best, checks)
        origin = Origin(plan.defaults.name, plan.C_for(len(final.examples)), number)
        rule = best.rule if best else self._uncalibrated_rule()
        classifier = Classifier(
            final.featuriser, self.classes, final.models(number), rule, explainer, self.recipe, origin
        )
        validation = [step.checked for step in steps if step.checked]
        return Stage(classifier, training, validation, best.verdicts if best and validation else None)

    def _explainer(
        self, plan: Plan, final: Run, training: list[Scores], best: _Candidate | None, checks: Examples | None
    ) -> sentences.Explainer:
        """Scores are inflated on training sentences, so held-out ones set it wherever they can."""
        lacks_marks = checks is not None and checks.rationales is None and self.examples.rationales is not None
        if best is None or checks is None or lacks_marks:
            reading, examples = ModelScores.of(training), final.examples
        else:
            reading, examples = best.reading, checks
        return sentences.fit(self.scheme, reading, examples, final.featuriser, plan.defaults, self.boilerplate)

    def _summary(
        self,
        stage: str,
        plan: Plan,
        number: int,
        runs: list[Run],
        candidate: _Candidate | None = None,
        checks: Examples | None = None,
    ) -> RoundSummary:
        steps = [step for own in runs for step in own.at(number)]
        training = ModelScores.of([step.training for step in runs[0].at(number)])
        return RoundSummary(
            stage,
            number,
            objective=sum(step.certificate.objective for step in steps),
            gap=sum(step.certificate.gap for step in steps),
            passes=sum(step.certificate.passes for step in steps),
            changed=sum(step.changed for step in steps),
            train_accuracy=selection.accuracy(self.plain_rule.apply(training.margins), runs[0].examples.targets),
            valid_accuracy=selection.accuracy(candidate.verdicts, checks.targets) if candidate and checks else None,
            converged=all(step.certificate.converged for step in steps),
            style=plan.defaults.name,
        )
