"""Score finished trials. This is the only place that looks at test labels."""

from collections import defaultdict
from statistics import fmean, median, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import gather, sum_ranges
from svmsle.engine.jit import Mask
from svmsle.engine.settings import Mode
from svmsle.engine.space import Vector
from svmsle.experiments.folds import Part
from svmsle.experiments.plan import Setting
from svmsle.experiments.protocol import Choice
from svmsle.experiments.runner import Runner, Trial
from svmsle.reports.comparison import Row

_PERMUTATIONS = 9_999


def trial_rows(runner: Runner, choices: dict[Setting, list[Choice]], settings: list[Setting]) -> list[Row]:
    """A row for each fold, setting, value of C and round, in an order that does not depend on the executor."""
    chosen = {(choice.trial, _place(runner, choice)) for own in choices.values() for choice in own}

    def order(trial: Trial) -> tuple[Any, ...]:
        return trial.fold, settings.index(trial.setting), trial.split is None, trial.split, runner.results[trial].C

    rows = []
    for trial in sorted(runner.results, key=order):
        result, (_, valid, test) = runner.results[trial], runner.parts(trial)
        for place, summary in enumerate(result.rounds):
            rows.append(
                {
                    "fold": runner.dataset.folds[trial.fold].name,
                    "split": "refit" if trial.split is None else trial.split,
                    **trial.setting._asdict(),
                    "C": result.C,
                    "C_per_document": None if trial.recipe.C else trial.recipe.C_per_document,
                    **{name: value for name, value in summary._asdict().items() if name != "stage"},
                    "valid_f1": valid and _f1([_overlap(runner, valid, result.valid.chosen[place])]),
                    "test_accuracy": test and _correct(runner, test, result.test.margins[place]).mean(),
                    "converged": result.converged[place],
                    "chosen": (trial, place) in chosen,
                }
            )
    return rows


def summary_rows(runner: Runner, choices: dict[Setting, list[Choice]], seed: int) -> list[Row]:
    """A row for each setting, over the models that the folds chose."""
    tests = [fold.test for fold in runner.dataset.folds]
    correct = {
        setting: [
            _correct(runner, test, runner.results[choice.trial].test.margins[_place(runner, choice)])
            for test, choice in zip(tests, own, strict=True)
        ]
        for setting, own in choices.items()
    }
    baseline, rows = correct.get(Setting(int(Mode.FLAT))), []
    for setting, own in choices.items():
        accuracies = [float(flags.mean()) for flags in correct[setting]]
        f1, measured_on = _explanation_f1(runner, own)
        is_compared = baseline is not None and setting.mode != Mode.FLAT
        rows.append(
            {
                **setting._asdict(),
                "runs": len(own),
                "C": median(runner.results[choice.trial].C for choice in own),
                "round": median(choice.round for choice in own),
                "valid_accuracy": fmean(choice.valid_accuracy for choice in own),
                "test_accuracy": fmean(accuracies),
                "test_accuracy_std": stdev(accuracies) if len(own) > 1 else None,
                "test_accuracy_by_segment": _by_segment(runner, tests, correct[setting]),
                "p_value": paired_p_value(tests, correct[setting], baseline or [], seed) if is_compared else None,
                "explanation_f1": f1,
                "explanation_f1_on": measured_on,
                "models": f"models/{setting.slug}",
            }
        )
    return rows


def paired_p_value(tests: list[Part], first: list[Mask], second: list[Mask], seed: int) -> float:
    """A two-sided permutation test of equal accuracy.

    Runs can share test documents, so the unit that is permuted is the document, with its difference
    summed over the runs. Counting each run's answer apart would overstate the evidence.
    """
    differences: defaultdict[tuple[int, int], int] = defaultdict(int)
    for test, ours, theirs in zip(tests, first, second, strict=True):
        for document in np.flatnonzero(ours != theirs):
            differences[test.source, test.picks[document]] += 1 if ours[document] else -1
    sizes, counts = np.unique(np.abs(list(differences.values())), return_counts=True)
    # Of the documents with one size of difference, a random flip of signs leaves a binomial number positive.
    positive = np.random.default_rng(seed).binomial(counts, 0.5, (_PERMUTATIONS, len(counts)))
    extreme = np.abs((2 * positive - counts) @ sizes) >= abs(sum(differences.values()))
    return float((extreme.sum() + 1) / (_PERMUTATIONS + 1))


def _place(runner: Runner, choice: Choice) -> int:
    return runner.results[choice.trial].kept - 1


def _correct(runner: Runner, part: Part, margins: Vector) -> Mask:
    return (margins > 0) == (runner.dataset.sources[part.source].labels[part.picks] > 0)


def _by_segment(runner: Runner, tests: list[Part], correct: list[Mask]) -> float | None:
    """Accuracy when each segment counts once, with its document's prediction."""
    accuracies = []
    for test, flags in zip(tests, correct, strict=True):
        source = runner.dataset.sources[test.source]
        if source.starts is None:
            return None
        accuracies.append(np.average(flags, weights=sum_ranges(source.starts, source.documents.offsets)[test.picks]))
    return fmean(accuracies)


def _overlap(runner: Runner, part: Part, chosen: Mask) -> NDArray[np.int64]:
    """Twice the sentences both extracted and marked, and the sum of the two counts, in documents with rationales."""
    source = runner.dataset.sources[part.source]
    if source.rationales is None or not len(chosen):
        return np.zeros(2, np.int64)
    rows, offsets = gather(source.documents.offsets, part.picks)
    marked = source.rationales[rows]
    counted = chosen & np.repeat(sum_ranges(marked, offsets) > 0, np.diff(offsets))
    return np.array([2 * np.sum(counted & marked), counted.sum() + marked.sum()])


def _f1(overlaps: list[NDArray[np.int64]]) -> float | None:
    shared, total = np.sum(overlaps, axis=0)
    return float(shared / total) if total else None


def _explanation_f1(runner: Runner, choices: list[Choice]) -> tuple[float | None, str | None]:
    """On the test documents if they have rationales, and else on the validation documents."""
    overlaps: dict[str, list[NDArray[np.int64]]] = {"test": [], "validation": []}
    for choice in choices:
        result, (_, valid, test) = runner.results[choice.trial], runner.parts(choice.trial)
        for name, part, answers in ("test", test, result.test), ("validation", valid, result.valid):
            overlaps[name] += [_overlap(runner, part, answers.chosen[_place(runner, choice)])] if part else []
    for name, found in overlaps.items():
        if found and (f1 := _f1(found)) is not None:
            return f1, name
    return None, None
