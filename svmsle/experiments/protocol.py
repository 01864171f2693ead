"""For each fold and setting, the one model that is tested."""

from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from svmsle.errors import InputError
from svmsle.experiments.folds import OuterFold
from svmsle.experiments.grid import GridPoint
from svmsle.experiments.runner import Runner, Trial
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.training import selection


class ChosenTrial(NamedTuple):
    """The trial whose model is tested, and the accuracy on the documents that chose it, if any did."""

    trial: Trial
    valid_accuracy: float | None


ChosenTrials = dict[GridPoint, list[ChosenTrial]]


def is_tuned(fold: OuterFold, setting: GridPoint) -> bool:
    """Otherwise `fit` gets the whole training part, and makes its own choices."""
    return fold.refit is None or setting.has_choice


def run_protocol(runner: Runner, settings: list[GridPoint]) -> ChosenTrials:
    """A choice for each fold. A C that failed in any fold is passed over, and so is a setting with none left."""
    folds = runner.dataset.folds
    tuning = [
        Trial(number, split, setting, recipe)
        for number, fold in enumerate(folds)
        for split in range(len(fold.tuning))
        for setting in settings
        if is_tuned(fold, setting)
        for recipe in setting.recipes
    ]
    _check_classes(runner, tuning)
    runner.run(tuning)

    failed = {trial.recipe for trial in runner.failures}
    choices = ChosenTrials()
    for setting in settings:
        if sound := [recipe for recipe in setting.recipes if recipe not in failed]:
            choices[setting] = [_choose(runner, number, setting, sound) for number in range(len(folds))]
    refits = [by_fold[number].trial for number, fold in enumerate(folds) if fold.refit for by_fold in choices.values()]
    _check_classes(runner, refits)
    runner.run(refits)
    return {
        setting: [_completed(runner, choice) for choice in by_fold]
        for setting, by_fold in choices.items()
        if all(choice.trial in runner.results for choice in by_fold)
    }


def _check_classes(runner: Runner, planned: list[Trial]) -> None:
    dataset = runner.dataset
    for trial in planned:
        lacking = dataset.classes.lacking(dataset.targets(runner.parts(trial)[0]))
        if lacking.any():
            raise InputError(
                f"fold {dataset.folds[trial.fold].name} would train without the class "
                f"{dataset.classes.names[lacking.argmax()]!r}; use more folds or other groups, or leave the class out"
            )


def _choose(runner: Runner, number: int, setting: GridPoint, recipes: list[Recipe]) -> ChosenTrial:
    fold = runner.dataset.folds[number]
    if not is_tuned(fold, setting):
        return ChosenTrial(Trial(number, None, setting, recipes[0]), None)
    # Each candidate is a trial to test, and its predictions on each tuning split.
    candidates: dict[Trial, list[Predictions]] = {}
    for recipe in recipes:
        runs = [runner.results[Trial(number, split, setting, recipe)] for split in range(len(fold.tuning))]
        if fold.refit is None:  # `fit` has chosen the round on the same documents, and has kept that model.
            candidates[Trial(number, 0, setting, recipe)] = [runs[0].valid[runs[0].round - 1].predictions]
            continue
        for rounds in range(1, max(len(run.valid) for run in runs) + 1):
            refit = Trial(number, None, setting, replace(recipe, rounds=rounds))
            candidates[refit] = [selection.at_round(run.valid, rounds).predictions for run in runs]

    parts = [runner.dataset.targets(split.valid) for split in fold.tuning]
    targets = np.concatenate(parts)
    weights = 1 / np.bincount(targets)[targets] if recipes[0].class_weight and targets.ndim == 1 else None
    joined = list(map(Predictions.joined, candidates.values()))
    best = list(candidates)[selection.choose(joined, targets, weights)]
    return ChosenTrial(best, fmean(map(selection.accuracy, candidates[best], parts)))


def _completed(runner: Runner, choice: ChosenTrial) -> ChosenTrial:
    """Without tuning, the validation documents are those that `fit` held out."""
    if choice.valid_accuracy is not None:
        return choice
    return choice._replace(valid_accuracy=runner.results[choice.trial].valid_accuracy)
