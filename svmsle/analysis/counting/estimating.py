"""From predictions and a labelled sample to shares, means and differences."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from svmsle.analysis.counting import quantities, wording
from svmsle.analysis.counting.correction import corrected
from svmsle.analysis.counting.design import Design
from svmsle.analysis.counting.intervals import GroupMeans, labels_needed
from svmsle.analysis.counting.predicting import Predicted
from svmsle.analysis.counting.quantities import Quantity
from svmsle.analysis.counting.records import CountedRows, Difference, Estimates, Mean, Share
from svmsle.analysis.grouping import Grouping
from svmsle.data.classes import FOREIGN
from svmsle.data.labels import label_key
from svmsle.errors import DataWarning, InputError, abridged
from svmsle.runtime.arrays import Ids

_ShareOrMean = TypeVar("_ShareOrMean", Share, Mean)


def estimate(rows: CountedRows, predicted: Predicted, against: Any = None) -> Estimates:
    """Each group is compared with the one before it, or with the one whose value is `against`."""
    design = Design.of(rows, predicted)
    if predicted.predictions is None and not design.sample.is_sampled.any():
        raise InputError(f"no row with a text is both labelled and selected at random; {advice_to_label()}")
    presence = quantities.presence(rows.targets, predicted)
    signs = design.signs_of_bias(presence.outcomes.predicted)
    notes, caveats = wording.notes_and_warnings(design, predicted, signs, has_units=rows.units is not None)

    shares: list[Share] = []
    differences: list[Difference] = []
    if not predicted.kind.classes.are_scores:  # Their steps are only a means of learning.
        shares, differences = _figures(presence, design, predicted, against)
        if np.any(rows.targets == FOREIGN):
            notes.append(f"A label of no class counts as {presence.labels[-1]}, so the shares are of all rows.")
    means: list[Mean] = []
    if predicted.kind.is_rating:
        means, mean_differences, mean_notes = _means(rows, design, predicted, against)
        differences = mean_differences + differences
        notes += mean_notes
    if signs.misses_groups:
        shares = _with_whole_table_uncorrected(shares)
        means = _with_whole_table_uncorrected(means)
    if len(differences) > 1:
        notes.append("Each interval stands alone, so among many differences 1 in 20 will exclude 0 by chance.")
    for caveat in caveats:
        warnings.warn(caveat, DataWarning, stacklevel=4)
    return Estimates(shares=shares, means=means, differences=differences, notes=notes, warnings=caveats)


def advice_to_label() -> str:
    return f"label about {labels_needed(wording.MARGIN)} rows drawn at random, or count with a trained model"


def check_against(against: Any, grouping: Grouping | None) -> None:
    """So that a slip is found before any training."""
    if against is not None:
        _place_of(against, [] if grouping is None else grouping.values)


def _with_whole_table_uncorrected(figures: list[_ShareOrMean]) -> list[_ShareOrMean]:
    return [figure._replace(low=None, high=None) if figure.group is None else figure for figure in figures]


def _means(
    rows: CountedRows, design: Design, predicted: Predicted, against: Any
) -> tuple[list[Mean], list[Difference], list[str]]:
    classes = predicted.kind.classes
    notes = []
    if isinstance(classes.names[0], str):
        numbers = [f"{name} as {number:g}" for name, number in zip(classes.names, classes.as_numbers(), strict=True)]
        notes.append(f"The mean counts {abridged(numbers)}.")
    ratings = quantities.ratings(rows, predicted)
    is_rated = rows.targets[design.kept] != FOREIGN
    if not is_rated.all():
        # No model says which of the unlabelled rows have no rating, so only the sample can leave those out.
        sample = design.sample
        sample = sample._replace(is_sampled=sample.is_sampled & is_rated, is_labelled=sample.is_labelled & is_rated)
        design = replace(design, sample=sample)
        ratings = ratings._replace(outcomes=ratings.outcomes._replace(has_slope=False))
        notes.append("The mean is that of the labelled rows with a rating, and gains nothing from the model.")
    figures, differences = _figures(ratings, design, predicted, against)
    means = [Mean._make((group, *rest)) for group, _, *rest in figures]
    return means, differences, notes


def _figures(
    quantity: Quantity, design: Design, predicted: Predicted, against: Any
) -> tuple[list[Share], list[Difference]]:
    outcomes = quantity.outcomes.pick(design.kept)

    def records(names: list[Any], groups: Ids, means: GroupMeans) -> Iterator[Share]:
        values, lows, highs = (quantity.lowest + quantity.span * bound for bound in means.bounds)
        counts = zip(names, np.bincount(groups).tolist(), design.labelled(groups).tolist(), strict=True)
        for group, (name, documents, labelled) in enumerate(counts):
            if not labelled and predicted.predictions is None:
                continue
            for column, label in enumerate(quantity.labels):
                yield Share(
                    group=name,
                    label=label,
                    share=float(values[group, column]),
                    low=float(lows[group, column]) if labelled else None,
                    high=float(highs[group, column]) if labelled else None,
                    documents=documents,
                    labelled=labelled,
                )

    def means_of(groups: Ids, strata: Ids) -> GroupMeans:
        return GroupMeans.of(corrected(outcomes, design.sample, strata), groups, design.units, outcomes.exclusive)

    figures = list(records([None], design.whole, means_of(design.whole, design.strata)))
    names = design.group_names
    if not names:
        return figures, []
    of_groups = means_of(design.groups, design.groups)
    figures += records(names, design.groups, of_groups)
    differences = []
    for group, other in _pairs(design, against):
        bounds = quantity.span * np.column_stack(of_groups.difference(group, other))
        for label, (difference, low, high) in zip(quantity.labels, bounds.tolist(), strict=True):
            differences.append(Difference(names[group], names[other], label, difference, low, high))
    return figures, differences


def _pairs(design: Design, against: Any) -> list[tuple[int, int]]:
    """Each group that has an interval, and the one that it is compared with."""
    groups = np.flatnonzero(design.labelled(design.groups)[: len(design.group_names) - design.has_blank_group]).tolist()
    if against is None:
        return [(later, earlier) for earlier, later in pairwise(groups)]
    reference = _place_of(against, design.group_names)
    return [(group, reference) for group in groups if group != reference and reference in groups]


def _place_of(against: Any, values: list[Any]) -> int:
    keys = list(map(label_key, values))
    if label_key(against) is None or label_key(against) not in keys:
        groups = abridged([value for value in values if value is not None]) or "none, since nothing is given for by"
        raise InputError(f"there is no group {against!r} to compare against; the groups are: {groups}")
    return keys.index(label_key(against))
