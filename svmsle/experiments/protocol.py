"""Choose C and the round on validation documents, for each fold and setting, and refit where the fold asks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.experiments.plan import Setting
from svmsle.experiments.runner import Runner, Trial
from svmsle.learning import selection
from svmsle.learning.fitting import Recipe


class Choice(NamedTuple):
    """`trial` is the one whose model, at `round`, is tested."""

    trial: Trial
    round: int
    valid_accuracy: float


def run_protocol(runner: Runner, compared: dict[Setting, list[Recipe]]) -> dict[Setting, list[Choice]]:
    """A choice for each fold. A C that failed in any fold is passed over, and so is a setting with none left."""
    folds = runner.dataset.folds
    runner.run(
        [
            Trial(number, split, setting, recipe)
            for number, fold in enumerate(folds)
            for split in range(len(fold.tuning))
            for setting, recipes in compared.items()
            for recipe in recipes
        ]
    )

    failed = {trial.recipe for trial in runner.failures}
    choices = {
        setting: [_choose(runner, number, setting, sound) for number in range(len(folds))]
        for setting, recipes in compared.items()
        if (sound := [recipe for recipe in recipes if recipe not in failed])
    }
    runner.run([own[number].trial for number, fold in enumerate(folds) if fold.refit for own in choices.values()])
    return {setting: own for setting, own in choices.items() if all(choice.trial in runner.results for choice in own)}


def _choose(runner: Runner, number: int, setting: Setting, recipes: list[Recipe]) -> Choice:
    fold, sources = runner.dataset.folds[number], runner.dataset.sources
    parts = [split.valid for split in fold.tuning if split.valid]
    labels = np.concatenate([sources[part.source].labels[part.picks] for part in parts])
    candidates = []
    for recipe in recipes:
        runs = [runner.results[Trial(number, split, setting, recipe)].valid.margins for split in range(len(parts))]
        for place in range(max(map(len, runs))):
            # A run that stopped early would have gone on giving its last model.
            margins = np.concatenate([run[min(place, len(run) - 1)] for run in runs])
            candidates.append((selection.merit(margins, labels, recipe.weights_for(labels)), recipe, place + 1))
    (accuracy, _), recipe, rounds = max(candidates, key=lambda candidate: candidate[0])
    if fold.refit:
        return Choice(Trial(number, None, setting, replace(recipe, rounds=rounds)), rounds, accuracy)
    return Choice(Trial(number, 0, setting, recipe), rounds, accuracy)
