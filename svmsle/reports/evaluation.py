"""An evaluation as tables for the terminal, and as JSON."""

from collections.abc import Callable
from typing import Any, NamedTuple, TextIO

import numpy as np

from svmsle.analysis.baseline import NAME as BASELINE
from svmsle.analysis.grouping import BLANK_GROUP
from svmsle.analysis.metrics import Estimate, Evaluation, NumberErrors
from svmsle.data.classes import Classes, Targets, has_label
from svmsle.reports.safety import printable
from svmsle.reports.terminal import percent, print_table

_NO_LABEL = "no label"
# A matrix fits 80 columns if its names take this many together, or else if it has this many numbered columns.
_HEADER_ROOM = 40
_MOST_COLUMNS = 12
_LONGEST_NAME = 24
_COMMONEST_MISTAKES = 15


def _decimal(value: float) -> str:
    return f"{value:,.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


# Each measure's field, which is also its key in JSON, its title and its format.
_MEASURES: tuple[tuple[str, str, Callable[[float], str]], ...] = (
    ("accuracy", "accuracy", percent),
    ("macro_f1", "macro-F1", percent),
    ("mean_absolute_error", "mean absolute error", _decimal),
    ("kappa", "weighted kappa", _decimal),
)
_MEANS = {
    "micro_precision": "micro precision",
    "micro_recall": "micro recall",
    "micro_f1": "micro-F1",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
}
# Groups are compared by the first two of these that they have.
_GROUP_MEASURES = ("mean_absolute_error", "kappa", "micro_f1", "accuracy", "macro_f1")
_CLASS_MEASURES = ("precision", "recall", "f1")


class SeenInTraining(NamedTuple):
    """Of some `labelled` documents, how many a model was trained on, and how many of the others it got right."""

    labelled: int = 0
    documents: int = 0
    others_right: int | None = 0

    def __str__(self) -> str:
        others = self.labelled - self.documents
        if not others:
            return "These are the model's own training documents, so the figures are too high"
        cause = f"The model was trained on {self.documents:,} of these documents, so the figures are too high"
        if self.others_right is None:
            return cause
        return f"{cause}; on the other {others:,} its accuracy is {percent(self.others_right / others)}"


def _measures(evaluation: Evaluation) -> dict[str, tuple[str, Estimate, Callable[[float], str]]]:
    """Those that it has, by their keys in JSON, each with its title and its format."""
    if evaluation.is_of_scores and evaluation.numbers:
        return {"mean_absolute_error": ("mean absolute error", evaluation.numbers.expected, _decimal)}
    found: dict[str, Any] = {key: (_MEANS[key], estimate, percent) for key, estimate in evaluation.means.items()}
    for key, title, shown in _MEASURES:
        if estimate := getattr(evaluation, key):
            found[key] = ("all labels right" if key == "accuracy" and evaluation.means else title, estimate, shown)
    if evaluation.numbers:
        found["expected_error"] = ("mean absolute error of expected", evaluation.numbers.expected, _decimal)
    return dict(sorted(found.items(), key=lambda item: item[0] == "accuracy" and bool(evaluation.means)))


def described(targets: Targets, classes: Classes) -> str:
    """Such as "200 documents, classes neg and pos"."""
    labelled = int(np.count_nonzero(has_label(targets)))
    unlabelled = f" and {len(targets) - labelled:,} with no label" if labelled < len(targets) else ""
    return f"{labelled:,} documents{unlabelled}, {classes.in_brief()}"


def print_training(targets: Targets, classes: Classes, held_out: Evaluation | None, file: TextIO) -> None:
    """The classes' counts and, if there are any, the held-out figures."""
    rows = [[name, f"{count:,.0f}"] for name, count in zip(classes.names, classes.counts(targets), strict=True)]
    if classes.are_scores:
        print(f"The scores are learnt in {len(classes)} steps, whose means run from {classes.names[0]:g} to "
              f"{classes.names[-1]:g}.", file=file)  # fmt: skip
        if held_out:
            _print_held_out(held_out, file)
        return
    if held_out is None:
        print_table((classes.noun, "documents"), rows, file, names=[0])
        return
    for row, scores in zip(rows, held_out.classes.values(), strict=True):
        row.append(f"{scores.documents:,}")
        row.extend(percent(getattr(scores, name).value) if scores.documents else "" for name in _CLASS_MEASURES)
    print_table((classes.noun, "documents", "held out", "precision", "recall", "F1"), rows, file, names=[0])
    if held_out.kappa:
        print("With no class weights, each rating is predicted about as often as different texts have it.", file=file)
    _print_held_out(held_out, file)


def _print_held_out(held_out: Evaluation, file: TextIO) -> None:
    print(file=file)
    for title, estimate, shown in _measures(held_out).values():
        beside = f"; {_commonest(held_out)}" if title == "accuracy" else ""
        if held_out.numbers and estimate is held_out.numbers.expected:
            beside = f"; {_constant(held_out.numbers)}"
        print(f"Held-out {title}: {_with_interval(estimate, shown)}{beside}", file=file)


def print_evaluation(evaluation: Evaluation, baseline: Evaluation | None) -> None:
    systems = {"svmsle": evaluation} | ({BASELINE: baseline} if baseline else {})
    rows = [
        (title, *(_measured(system, key) for system in systems.values()))
        for key, (title, *_) in _measures(evaluation).items()
    ]
    print_table(("measure (95% interval)", *systems), rows, names=[0])
    comparisons = [_commonest(evaluation)] * (evaluation.confusion is not None and not evaluation.is_of_scores)
    comparisons += [_constant(evaluation.numbers)] if evaluation.numbers else []
    if comparisons:
        print(f"For comparison, {', and '.join(comparisons)}.")
    if evaluation.numbers and evaluation.numbers.correlation is not None:
        print(f"The expected values and the true ones correlate at {evaluation.numbers.correlation:.2f}.")
    if not evaluation.is_of_scores:
        print()
        _print_classes(evaluation)
    if evaluation.coverage:
        print("\nWhat svmsle explain --min-precision would label")
        rows = [
            (f"{asked:g}", percent(share), "" if precision is None else percent(precision))
            for asked, share, precision in evaluation.coverage
        ]
        print_table(("precision asked", "documents labelled", "of those, right"), rows, names=[0])


def print_groups(column: str, groups: list[tuple[Any, Evaluation]]) -> None:
    titles = {key: title for _, figures in groups for key, (title, *_) in _measures(figures).items()}
    keys = [key for key in _GROUP_MEASURES if key in titles][:2]
    rows = [
        (BLANK_GROUP if value is None else value, f"{figures.documents:,}", *(_measured(figures, key) for key in keys))
        for value, figures in groups
    ]
    print()
    print_table((column, "documents", *map(titles.__getitem__, keys)), rows, names=[0])


def _measured(evaluation: Evaluation, key: str) -> str:
    found = _measures(evaluation).get(key)
    return _with_interval(*found[1:]) if found else ""


def _print_classes(evaluation: Evaluation) -> None:
    has_confusion = evaluation.confusion is not None
    names = [printable(name) for name in evaluation.classes]
    is_numbered = has_confusion and sum(len(name) + 1 for name in names) > _HEADER_ROOM and len(names) <= _MOST_COLUMNS
    titles = [f"{number}. {name}" for number, name in enumerate(names, 1)] if is_numbered else names
    rows = [
        (title, f"{scores.documents:,}", *(_compact(getattr(scores, name)) for name in _CLASS_MEASURES))
        if scores.documents
        else (title, "0", "", "", "")
        for title, scores in zip(titles, evaluation.classes.values(), strict=True)
    ]
    print_table(("class" if has_confusion else "label", "documents", "precision", "recall", "F1"), rows, names=[0])
    if not has_confusion:
        return
    print()
    if len(names) > _MOST_COLUMNS:
        _print_commonest_mistakes(evaluation, names)
    else:
        _print_confusion(
            evaluation, titles, [str(number + 1) for number in range(len(names))] if is_numbered else names
        )


def _print_confusion(evaluation: Evaluation, titles: list[str], columns: list[str]) -> None:
    counts = evaluation.confusion
    assert counts is not None
    if evaluation.unanswered.any():
        counts = np.column_stack([counts, evaluation.unanswered])
        columns = [*columns, _NO_LABEL]
    rows = [(_shortened(title), *row) for title, row in zip(titles, counts.tolist(), strict=True)]
    print("Confusion matrix")
    print_table(("true \\ predicted", *columns), rows, names=[0])


def _print_commonest_mistakes(evaluation: Evaluation, names: list[str]) -> None:
    assert evaluation.confusion is not None
    mistakes = np.column_stack([evaluation.confusion, evaluation.unanswered])
    np.fill_diagonal(mistakes, 0)
    order = np.argsort(-mistakes, axis=None, kind="stable")[: min(_COMMONEST_MISTAKES, np.count_nonzero(mistakes))]
    cells = zip(*np.unravel_index(order, mistakes.shape), strict=True)
    rows = [(names[row], [*names, _NO_LABEL][column], mistakes[row, column]) for row, column in cells]
    if rows:
        print("The commonest mistakes; --format json has the whole confusion matrix")
        print_table(("true", "predicted", "documents"), rows, names=[0, 1])


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    overall = {key: estimate for key, (_, estimate, _) in _measures(evaluation).items()}
    numbers = {}
    if evaluation.numbers:
        numbers = {"constant_error": evaluation.numbers.constant, "correlation": evaluation.numbers.correlation}
    if evaluation.is_of_scores:
        return {"documents": evaluation.documents, **_figures(overall), **numbers}
    classes = {
        name: {
            **_figures({measure: getattr(scores, measure) for measure in _CLASS_MEASURES}),
            "count": scores.documents,
        }
        for name, scores in evaluation.classes.items()
    }
    confusion = None
    if evaluation.confusion is not None:
        confusion = {
            "classes": list(evaluation.classes),
            "matrix": evaluation.confusion.tolist(),
            "no_label": evaluation.unanswered.tolist(),
        }
    return {
        "documents": evaluation.documents,
        **_figures(overall),
        "classes": classes,
        "confusion": confusion,
        "commonest": {"class": evaluation.commonest, "share": evaluation.commonest_share},
        "calibration_error": evaluation.calibration_error,
        "coverage": [level._asdict() for level in evaluation.coverage],
        **numbers,
    }


def _figures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    intervals = {name: [estimate.low, estimate.high] for name, estimate in estimates.items()}
    return {**{name: estimate.value for name, estimate in estimates.items()}, "intervals": intervals}


def _commonest(evaluation: Evaluation) -> str:
    name = _shortened(printable(evaluation.commonest))
    return f"the commonest class ({name}) has {percent(evaluation.commonest_share)}"


def _constant(numbers: NumberErrors) -> str:
    return f"always answering the median is off by {_decimal(numbers.constant)}"


def _with_interval(estimate: Estimate, shown: Callable[[float], str]) -> str:
    return f"{shown(estimate.value)} ({shown(estimate.low)} to {shown(estimate.high)})"


def _compact(estimate: Estimate) -> str:
    return f"{estimate.value:.1%} ({np.floor(100 * estimate.low):.0f}-{np.ceil(100 * estimate.high):.0f})"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
