"""Plans at some round as held-out documents find them, and how those are compared and summed up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.model.kinds import HeldOutMargins
from svmsle.model.rule import Predictions, Rule
from svmsle.model.scores import ModelScores
from svmsle.training import holding_out, selection
from svmsle.training.folds import Folds
from svmsle.training.plans import Plan, smoothed_shares
from svmsle.training.runs import Run
from svmsle.training.selection import RoundSummary
from svmsle.training.tuning import Figures, Verdict


class Candidate(NamedTuple):
    """A plan at one round, as its runs found it on the examples that they held out."""

    plan: Plan
    round: int
    runs: list[Run]
    held_out: Examples
    scores: ModelScores
    rule: Rule
    predictions: Predictions
    # What it would predict with no class weights.
    unweighted: Predictions


class Referee:
    """Makes and compares the candidates for some training examples. All their plans weigh the classes as this one."""

    def __init__(self, plan: Plan, examples: Examples) -> None:
        self._plan = plan
        self._importance = plan.importance(examples)
        self._distinct_shares = smoothed_shares(examples.with_repeats_as_one())
        self._plain_rule = Rule.plain(plan.kind, smoothed_shares(examples))

    def held_out(self, examples: Examples, folds: Folds) -> Examples:
        return holding_out.in_shares(examples[folds.rows].with_repeats_as_one(), self._distinct_shares)

    def candidate(self, plan: Plan, number: int, runs: list[Run], held_out: Examples, calibrates: bool) -> Candidate:
        scores = ModelScores.joined([fold_run.held_out_scores(number) for fold_run in runs])
        is_known = np.concatenate([fold_run.has_evidence for fold_run in runs])
        rule = self.uncalibrated_rule()
        unweighted = self._plain_rule
        if calibrates and is_known.any():
            margins = HeldOutMargins(
                margins=scores.margins[is_known],
                targets=held_out.targets[is_known],
                weights=held_out.relative_weights()[is_known],
                training_shares=self._distinct_shares,
                importance=self._importance,
            )
            rule = unweighted = self._plain_rule.calibrated(margins, plan.moves_thresholds)
            if self._importance is not None:
                unweighted = self._plain_rule.calibrated(margins._replace(importance=None), plan.moves_thresholds)
        predictions = (applied.apply(scores.margins, is_known) for applied in (rule, unweighted))
        return Candidate(plan, number, runs, held_out, scores, rule, *predictions)

    def uncalibrated_rule(self) -> Rule:
        """Where the loss has evened the classes, only what the user wants beyond that moves the threshold."""
        plan = self._plan
        if self._importance is None or not plan.preset.evens_classes or plan.recipe.class_weight == "balanced":
            return self._plain_rule
        return self._plain_rule.favouring(self._importance)

    def choose(self, candidates: list[Candidate], favours_later: bool) -> Candidate:
        held_out = candidates[0].held_out
        weights = held_out.relative_weights()
        predictions = [candidate.predictions for candidate in candidates]
        if self._importance is not None and self._plan.preset.evens_classes:
            # The user's weights move only the threshold, so they must not change which model is kept.
            predictions = [candidate.unweighted for candidate in candidates]
        elif self._importance is not None:
            weights = weights * self._importance[held_out.targets]
        return candidates[selection.choose(predictions, held_out.targets, weights, favours_later)]

    def verdict(self, frozen: Candidate, tuned: Candidate) -> tuple[Verdict, list[RoundSummary]]:
        """Both are calibrated for this, since a tuned encoder is surer of itself whether or not it is better."""

        def figures(candidate: Candidate) -> Figures:
            plan = candidate.plan
            calibrated = self.candidate(plan, candidate.round, candidate.runs, candidate.held_out, calibrates=True)
            return Figures.of(candidate.predictions, calibrated.predictions, candidate.held_out, plan.kind)

        summaries = [self.held_out_summary("frozen", frozen), self.held_out_summary("tuned", tuned)]
        return Verdict(len(frozen.held_out), figures(frozen), figures(tuned)), summaries

    def held_out_summary(self, stage: str, candidate: Candidate) -> RoundSummary:
        summary = self.summary(stage, candidate.plan, candidate.round, candidate.runs)
        return summary._replace(valid_accuracy=selection.accuracy(candidate.predictions, candidate.held_out.targets))

    def summary(self, stage: str, plan: Plan, number: int, runs: list[Run]) -> RoundSummary:
        results = [fold_run.at(number) for fold_run in runs]
        certificates = [certificate for result in results for certificate in result.certificates]
        on_training = self._plain_rule.apply(results[0].training.margins)
        return RoundSummary(
            stage=stage,
            round=number,
            objective=sum(certificate.objective for certificate in certificates),
            gap=sum(certificate.gap for certificate in certificates),
            passes=sum(certificate.passes for certificate in certificates),
            changed=sum(result.changed for result in results),
            train_accuracy=selection.accuracy(on_training, runs[0].examples.targets),
            valid_accuracy=None,
            converged=all(certificate.converged for certificate in certificates),
            style=plan.preset.name,
        )
