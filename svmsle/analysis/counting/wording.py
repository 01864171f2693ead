"""What a reader has to know about the figures."""

import numpy as np

from svmsle.analysis.counting.design import Design
from svmsle.analysis.counting.intervals import CONFIDENCE, labels_needed
from svmsle.analysis.counting.predicting import Predicted
from svmsle.analysis.counting.randomness import SignsOfBias
from svmsle.errors import abridged, plural

MARGIN = 0.05
_FEW_UNITS = 10


def notes_and_warnings(
    design: Design, predicted: Predicted, signs: SignsOfBias, has_units: bool
) -> tuple[list[str], list[str]]:
    sample = design.sample
    warnings = list(predicted.caveats)
    if skipped := np.count_nonzero(design.is_random & ~sample.is_labelled):
        warnings.append(
            f"{plural(skipped, 'row')} drawn at random had no label; if those were the hard ones, label them too"
        )
    if not sample.is_sampled.any():
        return [_uncorrected(design), *_left_out(design, predicted)], warnings

    warnings += signs.warnings
    units = len(np.unique(design.units[sample.is_sampled]))
    if has_units and units < _FEW_UNITS:
        warnings.append(f"the labelled rows are from few independent groups ({units}), so the intervals are wide")

    notes = [_method(design, predicted), _assumptions(design, has_units)]
    if signs.is_bunched:
        notes.append("The labelled rows are bunched in one part of the table. That is random only if it was shuffled.")
    return [*notes, *_set_apart(design), *_left_out(design, predicted), *_groups_without_labels(design)], warnings


def _method(design: Design, predicted: Predicted) -> str:
    sample = design.sample
    rows = len(design.kept)
    if sample.is_sampled.all():
        return f"All {rows:,} rows are labelled, so the figures are those of the labels."
    sampled = f"{np.count_nonzero(sample.is_sampled):,} labelled of {rows:,} rows"
    if predicted.predictions is None:
        return f"The {sampled} are too few, or too alike, to train on by folds, so the figures are theirs alone."
    models = "the model" if predicted.folds is None else f"models trained in {predicted.folds} folds"
    return f"The {sampled} correct the predictions of {models}, by prediction-powered inference."


def _assumptions(design: Design, has_units: bool) -> str:
    independent = "groups of rows" if has_units else "rows"
    sampling = "" if design.sample.is_sampled.all() else "the labelled rows are a random sample of the table, that "
    return (
        f"The {CONFIDENCE:.0%} intervals are for the population that the table's rows come from. They assume that "
        f"{sampling}the labels are right and that {independent} are independent."
    )


def _set_apart(design: Design) -> list[str]:
    sample = design.sample
    notes = []
    if chosen := np.count_nonzero(sample.is_labelled & ~design.is_random & ~sample.is_seen):
        notes.append(f"Only the rows selected at random correct the figures, and not the other {chosen:,} labelled.")
    if seen := np.count_nonzero(sample.is_seen):
        notes.append(
            f"The model learnt from the texts of {plural(seen, 'row')}. Those correct nothing, and count by their "
            "label or, with none, by the model's prediction."
        )
    return notes


def _left_out(design: Design, predicted: Predicted) -> list[str]:
    empty = len(predicted.has_text) - len(design.kept)
    return [f"The figures leave out {plural(empty, 'row')} with no text."] if empty else []


def _groups_without_labels(design: Design) -> list[str]:
    names = [design.group_names[group] for group in np.flatnonzero(design.labelled(design.groups) == 0)]
    if not names:
        return []
    return [
        f"No labelled row corrects {abridged(names)}. Those figures are the model's alone, and have no interval. "
        "Label some of their rows, or make the groups larger."
    ]


def _uncorrected(design: Design) -> str:
    sample = design.sample
    cause = "no row is labelled"
    if (sample.is_labelled & design.is_random).any():
        cause = "the model learnt from all the labelled rows (count without it, and they both train and correct)"
    elif sample.is_labelled.any():
        cause = "no labelled row was selected at random"
    needed = labels_needed(MARGIN)
    advice = f"For shares within {100 * MARGIN:.0f} points, label {needed} rows drawn at random"
    if len(design.kept) <= needed:
        advice = "With so few rows, label them all, or as many as you can drawn at random"
    elif design.group_names:
        advice += ", or up to as many in each group to compare"
    return (
        f"These figures are uncorrected, because {cause}. They are the model's mean probabilities, can be many points "
        f"off, and have no interval. {advice}."
    )
