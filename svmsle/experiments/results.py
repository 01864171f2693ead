"""Score finished trials. This is the only place that looks at test labels."""

from collections import defaultdict
from statistics import fmean, median, stdev
from typing import Any

import numpy as np

from svmsle.analysis.metrics import Agreement, evaluate
from svmsle.data.classes import Targets, are_right
from svmsle.experiments.datasets import Dataset
from svmsle.experiments.folds import Subset
from svmsle.experiments.grid import FEATURISER_AXES, MODEL_AXES, GridPoint
from svmsle.experiments.protocol import ChosenTrial, ChosenTrials, is_tuned
from svmsle.experiments.runner import Runner, Trial
from svmsle.experiments.trials import Answers
from svmsle.model.kinds import kind_of
from svmsle.reports.comparison import BASELINE, CLASS_MEASURES, ResultRow
from svmsle.runtime.arrays import Mask
from svmsle.runtime.ranges import gather, sum_ranges
from svmsle.training.selection import RoundSummary

_PERMUTATIONS = 9_999


def trial_rows(runner: Runner, choices: ChosenTrials, settings: list[GridPoint]) -> list[ResultRow]:
    """A row for each fold, setting, value of C and round, in an order that does not depend on the executor."""
    chosen = {choice.trial: choice for by_fold in choices.values() for choice in by_fold}

    def order(trial: Trial) -> tuple[Any, ...]:
        C = trial.recipe.C or trial.recipe.C_per_document
        return trial.fold, settings.index(trial.setting), trial.split is None, trial.split, C

    return [
        _trial_row(runner, trial, summary, chosen.get(trial))
        for trial in sorted(runner.results, key=order)
        for summary in runner.results[trial].history
        # After tuning, the documents that `fit` holds out choose neither C nor the round.
        if summary.stage == "final" or not is_tuned(runner.dataset.folds[trial.fold], trial.setting)
    ]


def _trial_row(runner: Runner, trial: Trial, summary: RoundSummary, choice: ChosenTrial | None) -> ResultRow:
    dataset = runner.dataset
    result = runner.results[trial]
    (_, valid, test) = runner.parts(trial)
    is_final = summary.stage == "final"
    place = summary.round - 1
    has_answers = is_final and summary.style == result.style
    tested = choice if has_answers and summary.round == result.round else None
    valid_f1 = test_accuracy = None
    if has_answers and valid:
        agreement = _agreement(dataset, valid, result.valid[place])
        valid_f1 = agreement.f1 if agreement.marked else None
    if has_answers and test:
        test_accuracy = float(np.mean(are_right(result.test[place].predictions.answers, dataset.targets(test))))
    split = "refit" if trial.split is None else trial.split
    return {
        "setting": trial.setting.name,
        "given_C": trial.recipe.C or trial.recipe.C_per_document,
        "fold": dataset.folds[trial.fold].name,
        "split": split if is_final else summary.stage,
        **{axis: trial.setting.axes[axis] for axis in MODEL_AXES},
        "C": result.C if has_answers else trial.recipe.C,
        "C_per_document": trial.recipe.C_per_document,
        **{name: value for name, value in summary._asdict().items() if name not in ("stage", "converged", "style")},
        "valid_accuracy": tested.valid_accuracy if tested else summary.valid_accuracy,
        "valid_f1": valid_f1,
        "test_accuracy": test_accuracy,
        "converged": summary.converged,
        "chosen": tested is not None,
        **{axis: trial.setting.axes[axis] for axis in FEATURISER_AXES},
        "style": summary.style,
    }


def summary_rows(runner: Runner, choices: ChosenTrials, baseline: list[Targets] | None, seed: int) -> list[ResultRow]:
    """A row for each setting, over the models that the folds chose. Each also has the baseline's measures."""
    dataset = runner.dataset
    rows = []
    predicted = {
        setting: [_kept(runner, choice, "test").predictions.answers for choice in by_fold]
        for setting, by_fold in choices.items()
    }
    tests = [fold.test for fold in dataset.folds]
    for setting, by_fold in choices.items():
        ordinal = setting.recipes[0].ordinal
        correct = _correct(dataset, predicted[setting])
        flat = _flat_peer(setting, list(choices))
        agreement, measured_on = _total_agreement(runner, by_fold)
        valid = [choice.valid_accuracy for choice in by_fold if choice.valid_accuracy is not None]
        row = {
            "setting": setting.name,
            **{axis: setting.axes[axis] for axis in MODEL_AXES},
            "runs": len(by_fold),
            "C": median(runner.results[choice.trial].C for choice in by_fold),
            "round": median(runner.results[choice.trial].round for choice in by_fold),
            "valid_accuracy": fmean(valid) if valid else None,
            **_accuracies(dataset, correct),
            "p_value": paired_p_value(tests, correct, _correct(dataset, predicted[flat]), seed) if flat else None,
            "explanation_f1": agreement.f1 if measured_on else None,
            "explanation_f1_on": measured_on,
            "models": f"models/{setting.folder}",
            **{axis: setting.axes[axis] for axis in FEATURISER_AXES},
        }
        for measure in "precision", "recall", "f1_of_random", "f1_of_all":
            row[f"explanation_{measure}"] = getattr(agreement, measure) if measured_on else None
        row |= _pooled(dataset, predicted[setting], ordinal)
        if baseline:
            theirs = _accuracies(dataset, _correct(dataset, baseline)) | _pooled(dataset, baseline, ordinal)
            row |= {BASELINE + name: value for name, value in theirs.items() if name != "commonest_share"}
        rows.append(row)
    return rows


def paired_p_value(tests: list[Subset], first: list[Mask], second: list[Mask], seed: int) -> float:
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


def _kept(runner: Runner, choice: ChosenTrial, part: str) -> Answers:
    result = runner.results[choice.trial]
    return getattr(result, part)[result.round - 1]


def _flat_peer(setting: GridPoint, among: list[GridPoint]) -> GridPoint | None:
    """The mode 0 setting that has the same features."""
    for other in among:
        is_alike = all(other.axes[axis] == setting.axes[axis] for axis in FEATURISER_AXES)
        if is_alike and other.is_flat and not setting.is_flat:
            return other
    return None


def _correct(dataset: Dataset, predicted: list[Targets]) -> list[Mask]:
    return [
        are_right(labels, dataset.targets(fold.test)) for fold, labels in zip(dataset.folds, predicted, strict=True)
    ]


def _accuracies(dataset: Dataset, correct: list[Mask]) -> ResultRow:
    """Means over the runs. By segment, each segment counts once, with its document's prediction."""
    accuracies = [float(flags.mean()) for flags in correct]
    by_segment = []
    for fold, flags in zip(dataset.folds, correct, strict=True):
        examples = dataset.examples(fold.test)
        if examples.segment_starts is not None:
            segments = sum_ranges(examples.segment_starts, examples.documents.offsets)[fold.test.picks]
            by_segment.append(np.average(flags, weights=segments))
    return {
        "test_accuracy": fmean(accuracies),
        "test_accuracy_std": stdev(accuracies) if len(accuracies) > 1 else None,
        "test_accuracy_by_segment": fmean(by_segment) if by_segment else None,
    }


def _pooled(dataset: Dataset, predicted: list[Targets], ordinal: bool) -> ResultRow:
    """The commands' measures, over all the runs' test predictions together."""
    truth = np.concatenate([dataset.targets(fold.test) for fold in dataset.folds])
    found = evaluate(truth, np.concatenate(predicted), kind_of(dataset.classes, ordinal))
    row = {
        "macro_f1": found.macro_f1.value,
        **({"micro_f1": found.means["micro_f1"].value} if found.means else {}),
        "commonest_share": None if found.means else found.commonest_share,
        "mean_absolute_error": found.mean_absolute_error.value if found.mean_absolute_error else None,
        "kappa": found.kappa.value if found.kappa else None,
    }
    for name, scores in found.classes.items():
        row |= {
            f"{measure}_{name}": getattr(scores, measure).value if scores.documents else None
            for measure in CLASS_MEASURES
        }
    return row


def _agreement(dataset: Dataset, part: Subset, given: Answers) -> Agreement:
    examples = dataset.examples(part)
    if examples.rationales is None or not len(given.sentences):
        return Agreement()
    rows, offsets = gather(examples.documents.offsets, part.picks)
    return Agreement.of(given.sentences, examples.rationales[rows], offsets)


def _total_agreement(runner: Runner, choices: list[ChosenTrial]) -> tuple[Agreement, str | None]:
    """On the test documents if they have rationales, and else on the validation documents."""
    on_test = []
    on_valid = [Agreement()]
    for choice in choices:
        _, valid, test = runner.parts(choice.trial)
        assert test is not None
        on_test.append(_agreement(runner.dataset, test, _kept(runner, choice, "test")))
        if valid:
            on_valid.append(_agreement(runner.dataset, valid, _kept(runner, choice, "valid")))
    for name, parts in ("test", on_test), ("validation", on_valid):
        if (total := Agreement.total(parts)).marked:
            return total, name
    return Agreement(), None
