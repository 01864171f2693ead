"""From examples to a classifier. The commands, the estimator and experiments all train here."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from svmsle.data.documents import TextDocuments
from svmsle.data.examples import Examples
from svmsle.engine.training.solver import Certificate
from svmsle.errors import DataWarning, InputError
from svmsle.explaining.boilerplate import boilerplate_among
from svmsle.features.featuriser import Featuriser
from svmsle.model.classifier import Classifier, Origin
from svmsle.model.recipe import Recipe
from svmsle.model.seen_texts import SeenTexts
from svmsle.model.sentence_rule import FIXED_SIZE, SentenceRule
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Ids
from svmsle.runtime.executors import Spread
from svmsle.training import holding_out, selection
from svmsle.training.candidates import Candidate, Referee
from svmsle.training.first_guess import with_lexicon_polarity
from svmsle.training.folds import Folds, OutOfFold
from svmsle.training.plans import Plan, can_pool, plans_for, pooled_plan
from svmsle.training.runs import Keep, OnPass, Run, run
from svmsle.training.selection import RoundSummary
from svmsle.training.sentence_rule import fit_sentence_rule
from svmsle.training.tuning import UNCHECKED, UNCHECKED_STRENGTH, Tuner, Verdict

# Later rounds improve the explanations more than the labels.
_TRIAL_ROUNDS = 3
# With very many documents each round is dear, and held-out accuracy has levelled off by this one.
_PLENTIFUL_ROUNDS = 4
# The focused style gains on the broad one with more documents, and with longer ones. It wins a close trial if there
# are this many times the trial's documents, or if they average this many sentences.
_LARGE = 3
_LONG_DOCUMENT = 15


class Observer:
    """Hears of training as it goes, from any thread."""

    def on_fold(self, done: int, total: int) -> None:
        """Cross-validation begins a fold."""

    def on_stage(self, stage: str) -> None:
        """The `held-out` or the `final` runs begin."""

    def on_pass(self, certificate: Certificate) -> None:
        """The solver has made a pass."""

    def on_tuning(self, done: float) -> None:
        """This share of the work of tuning the encoder is done."""


class FitResult(NamedTuple):
    """`held_out` is of the validation examples if there were any. `every_round` is empty unless it was asked for."""

    classifier: Classifier
    history: list[RoundSummary]
    held_out: OutOfFold | None
    every_round: list[Classifier]
    tuning: Verdict | None = None


def fit(
    examples: Examples,
    featuriser: Featuriser,
    recipe: Recipe,
    validation: Examples | None = None,
    observer: Observer | None = None,
    every_round: bool = False,
    spread: Spread | None = None,
) -> FitResult:
    """Learn from examples that the featuriser has read.

    The style, the round and both rules come from `validation` if there is one, and else from held-out folds,
    after which all the examples train the model, unless they are so many that it would gain nothing.
    They also say whether tuning the encoder helps, which is tried once the rest is chosen.
    `spread` runs the folds, and then the final run's models, in other processes, with the same result.
    """
    is_usable = _usable(examples, recipe)
    fitting = _Fitting(examples.where(is_usable), featuriser, recipe, observer or Observer(), every_round, spread)
    result = fitting.by_folds(np.flatnonzero(is_usable)) if validation is None else fitting.by_validation(validation)
    if recipe.tune and not (result.tuning and result.tuning.helps):
        warnings.warn(str(result.tuning or UNCHECKED), DataWarning, stacklevel=2)
    return result


def _usable(examples: Examples, recipe: Recipe) -> np.ndarray:
    """A document of weight 0 counts for nothing, and nor does one with no label unless training labels it."""
    weights = examples.relative_weights()
    is_lacking = examples.classes.lacking(examples.targets, weights)
    if is_lacking.any():
        name = examples.classes.names[is_lacking.argmax()]
        raise InputError(f"the class {name!r} has no document with a weight above zero")
    return (examples.is_labelled | recipe.self_train) & (weights > 0)


def _run_fold(plan: Plan, keep: Keep, on_pass: OnPass, training: Examples, held_out: Examples) -> Run:
    return run(plan, training, held_out.documents, keep, on_pass)


class _Fitting:
    def __init__(
        self,
        examples: Examples,
        featuriser: Featuriser,
        recipe: Recipe,
        observer: Observer,
        every_round: bool,
        spread: Spread | None,
    ) -> None:
        self.boilerplate = np.zeros(0, np.int64)
        if isinstance(examples.documents, TextDocuments) and not examples.classes.are_codes:
            keys = examples.documents.texts.sentence_keys()
            self.boilerplate = boilerplate_among(keys, examples.documents.offsets, examples.targets)
            if recipe.init is None and len(self.boilerplate):
                examples = replace(examples, boilerplate=np.isin(keys, self.boilerplate))
        if recipe.init == "lexicon" and examples.lexicon_polarity is None:
            examples = with_lexicon_polarity(examples, recipe.lexicon)
        self.examples = examples
        self.recipe = recipe
        self.observer = observer
        self.every_round = every_round
        self.spread = spread or parallel.map
        self.on_pass = None if spread else observer.on_pass
        self.tuner = Tuner(observer.on_tuning)
        self.plans = plans_for(recipe, featuriser, examples)
        self.referee = Referee(self.plans[0], examples)
        prior = self.plans[0].prior
        self.seen_by_prior = prior.seen if prior else SeenTexts()
        self.seen = self.seen_by_prior.plus(examples)

    def by_validation(self, validation: Examples) -> FitResult:
        self.observer.on_stage("final")
        rows = np.flatnonzero(holding_out.is_new(validation, self.seen, "the model"))
        validation = validation[rows].with_repeats_as_one()
        calibrates = self.recipe.calibrate and holding_out.can_calibrate_on(validation, self.plans[0].moves_thresholds)

        def candidates_of(plans: list[Plan]) -> list[Candidate]:
            runs = [self._run(plan, Keep.ALL, self.examples, validation) for plan in plans]
            return [
                self.referee.candidate(plan, number, [plan_run], validation, calibrates)
                for plan, plan_run in zip(plans, runs, strict=True)
                for number in range(1, len(plan_run.rounds) + 1)
            ]

        best, candidates = self._search(self.plans, candidates_of, favours_later=False)
        history = [self.referee.held_out_summary("final", candidate) for candidate in candidates]
        verdict = None
        if self.recipe.tune:
            self.tuner.expect([len(self.examples)])
            of_tuned = candidates_of([replace(best.plan, tuning_strength=1.0)])
            tuned = self.referee.choose(of_tuned, favours_later=False)
            verdict, compared = self.referee.verdict(best, tuned)
            history += compared
            if verdict.helps:
                best, candidates = tuned, of_tuned
        rivals = [candidate for candidate in candidates if candidate.plan is best.plan and self.every_round]
        return FitResult(
            classifier=self._as_classifier(best),
            history=history,
            held_out=OutOfFold(rows, best.predictions),
            every_round=list(map(self._as_classifier, rivals)),
            tuning=verdict,
        )

    def by_folds(self, given_rows: Ids) -> FitResult:
        """`given_rows` are the places of our examples among the caller's."""
        holding = self._holding_out()
        if holding is None:
            self.tuner.expect([len(self.examples)])
            strength = UNCHECKED_STRENGTH if self.recipe.tune else 0.0
            return self._final(replace(self.plans[0], tuning_strength=strength), None)
        self.observer.on_stage("held-out")
        plan, tried = self._trial()
        if holding.is_plentiful and self.recipe.rounds is None:
            plan = replace(plan, preset=plan.preset._replace(most_rounds=min(plan.rounds, _PLENTIFUL_ROUNDS)))
        trains_again = self.every_round or not holding.is_plentiful
        keep = Keep.NONE if trains_again else Keep.ALL
        folds = holding.folds
        held_out = self.referee.held_out(self.examples, folds)

        def candidates_of(plans: list[Plan]) -> list[Candidate]:
            runs_by_plan = self._run_folds(holding.folds, self.examples, plans, keep)
            return [
                self.referee.candidate(plan, number, runs, held_out, self.recipe.calibrate)
                for plan, runs in zip(plans, runs_by_plan, strict=True)
                for number in self._rounds_to_compare(runs)
            ]

        best, candidates = self._search([plan], candidates_of, favours_later=True)
        history = tried + [self.referee.held_out_summary("held-out", candidate) for candidate in candidates]
        verdict = None
        if self.recipe.tune:
            tuning_folds = holding_out.for_tuning(self.examples, holding, self.recipe.random_state)
            frozen, tuned = self._frozen_and_tuned(best, tuning_folds, keep, trains_again)
            verdict, compared = self.referee.verdict(frozen, tuned)
            history += compared
            if verdict.helps:
                best, folds = tuned, tuning_folds
        if trains_again:
            result = self._final(best.plan.in_rounds(best.round), best)
        else:
            result = FitResult(self._as_classifier(best), [], None, [])
        return result._replace(
            history=history + result.history,
            held_out=OutOfFold(given_rows[folds.rows], best.predictions),
            tuning=verdict,
        )

    def _frozen_and_tuned(
        self, best: Candidate, folds: Folds, keep: Keep, trains_again: bool
    ) -> tuple[Candidate, Candidate]:
        """The best candidate's plan on these folds, without tuning and with it."""
        self.tuner.expect([len(folds.training(fold)) for fold in folds.used] + [len(self.examples)] * trains_again)
        held_out = self.referee.held_out(self.examples, folds)

        def candidate_of(plan: Plan) -> Candidate:
            (runs,) = self._run_folds(folds, self.examples, [plan], keep)
            return self.referee.candidate(plan, best.round, runs, held_out, self.recipe.calibrate)

        plan = best.plan.in_rounds(best.round)
        return candidate_of(plan), candidate_of(replace(plan, tuning_strength=1.0))

    def _trial(self) -> tuple[Plan, list[RoundSummary]]:
        """The plan that does best in a few rounds on a sample.

        Where the sample cannot tell, the extraction is trusted if documents are long or most data is still to come.
        """
        trial = None
        if len(self.plans) > 1:
            models = self.plans[0].kind.model_count
            trial = holding_out.for_plans(self.examples, models, self.recipe.random_state)
        if trial is None:
            return self.plans[0], []
        sample, folds = trial
        held_out = self.referee.held_out(sample, folds)
        brief = [plan.in_rounds(min(plan.rounds, _TRIAL_ROUNDS)) for plan in self.plans]
        runs_by_plan = self._run_folds(folds, sample, brief, Keep.NONE)
        candidates = [
            self.referee.candidate(
                plan, max(len(fold_run.rounds) for fold_run in runs), runs, held_out, calibrates=True
            )
            for plan, runs in zip(self.plans, runs_by_plan, strict=True)
        ]
        predictions = [candidate.predictions for candidate in candidates]
        is_long = np.mean(np.diff(sample.documents.offsets)) >= _LONG_DOCUMENT
        favours_later = bool(is_long) or len(self.examples) >= _LARGE * len(sample)
        best = selection.choose_on_scale(predictions, held_out.targets, held_out.relative_weights(), favours_later)
        return self.plans[best], [self.referee.held_out_summary("trial", candidate) for candidate in candidates]

    def _search(
        self, plans: list[Plan], candidates_of: Callable[[list[Plan]], list[Candidate]], favours_later: bool
    ) -> tuple[Candidate, list[Candidate]]:
        """The best candidate, and all that were tried.

        If only one of two classes shows in sentences, a pooled model is tried too, and kept unless it is worse.
        """
        candidates = candidates_of(plans)
        best = self.referee.choose(candidates, favours_later)
        if can_pool(best.plan):
            support = best.plan.kind.support(best.scores.polar)
            absent = selection.absent_side(support, best.scores.offsets, best.held_out.targets)
            if absent is not None:
                candidates += candidates_of([pooled_plan(best.plan, absent, self.examples.documents)])
                best = self.referee.choose([best, candidates[-1]], favours_later=True)
        return best, candidates

    def _final(self, plan: Plan, best: Candidate | None) -> FitResult:
        self.observer.on_stage("final")
        final = self._run(plan, Keep.ALL if self.every_round else Keep.LAST, self.examples)
        numbers = range(1, len(final.rounds) + 1)
        return FitResult(
            classifier=self._classifier(plan, final, len(final.rounds), best),
            history=[self.referee.summary("final", plan, number, [final]) for number in numbers],
            held_out=None,
            every_round=[self._classifier(plan, final, number, best) for number in numbers if self.every_round],
        )

    def _run(self, plan: Plan, keep: Keep, training: Examples, held_out: Examples | None = None) -> Run:
        if plan.tuning_strength:
            plan, training = self.tuner.tuned(plan, training)
        return run(plan, training, None if held_out is None else held_out.documents, keep, self.on_pass, self.spread)

    def _run_folds(self, folds: Folds, examples: Examples, plans: list[Plan], keep: Keep) -> list[list[Run]]:
        # One run spreads its models instead, and tuning takes all the threads, or the GPU.
        if len(folds) * len(plans) == 1 or plans[0].tuning_strength:
            return folds.run(examples, [partial(self._run, plans[0], keep)], map)
        return folds.run(examples, [partial(_run_fold, plan, keep, self.on_pass) for plan in plans], self.spread)

    def _holding_out(self) -> holding_out.HoldingOut | None:
        plan = self.plans[0]
        is_new = holding_out.is_new(self.examples, self.seen_by_prior, "the prior")
        if plan.moves_thresholds:
            return holding_out.for_thresholds(self.examples, is_new, plan.kind.model_count, self.recipe.random_state)
        has_choice = len(self.plans) > 1 or self.recipe.tune or (self.recipe.rounds is None and plan.rounds > 1)
        if has_choice or self.recipe.calibrate:
            return holding_out.for_rounds(self.examples, is_new, self.recipe.random_state)
        return None

    def _rounds_to_compare(self, runs: list[Run]) -> range:
        """A number of rounds that the user gave is not chosen again."""
        last = self.plans[0].rounds if self.recipe.rounds else max(len(fold_run.rounds) for fold_run in runs)
        return range(last if self.recipe.rounds else 1, last + 1)

    def _as_classifier(self, candidate: Candidate) -> Classifier:
        return self._classifier(candidate.plan, candidate.runs[0], candidate.round, candidate)

    def _classifier(self, plan: Plan, final: Run, number: int, best: Candidate | None) -> Classifier:
        scorer = final.at(number).scorer
        assert scorer is not None
        return Classifier(
            featuriser=final.featuriser,
            scorer=scorer,
            rule=best.rule if best else self.referee.uncalibrated_rule(),
            sentence_rule=FIXED_SIZE if plan.has_fixed_size else self._sentence_rule(plan, final, number, best),
            recipe=self.recipe,
            origin=Origin(plan.preset.name, plan.C_for(final.documents), number),
            seen=self.seen,
        )

    def _sentence_rule(self, plan: Plan, final: Run, number: int, best: Candidate | None) -> SentenceRule:
        """Scores are inflated on training sentences, so held-out ones set it unless they lack the rationales."""
        if best is None or (best.held_out.rationales is None and self.examples.rationales is not None):
            return fit_sentence_rule(
                plan, final.at(number).training, final.examples, final.featuriser, self.boilerplate
            )
        return fit_sentence_rule(plan, best.scores, best.held_out, final.featuriser, self.boilerplate)
