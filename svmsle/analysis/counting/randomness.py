"""Signs that the labelled rows are no random sample. Their absence proves nothing."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, ndtr

from svmsle.analysis.counting.totals import means_by, ratio, sums_by
from svmsle.errors import abridged
from svmsle.runtime.arrays import Ids, Mask, Vector

# Each of the three signs shows in a random sample at most this often.
_CHANCE = 0.001
_PARTS = 10


class SignsOfBias(NamedTuple):
    """A sample that `is_bunched` in a table with no sign of order may be the top of a shuffled one.

    One that `misses_groups` has no row of some group that a random sample could not have missed.
    """

    warnings: list[str]
    is_bunched: bool = False
    misses_groups: bool = False


def signs_of_bias(
    is_sampled: Mask, predicted: Vector, units: Ids, groups: Ids, group_names: list[Any], strata: Ids
) -> SignsOfBias:
    """Groups that were sampled at their own rates are looked into by the `strata` that make up for it."""
    if is_sampled.all() or not is_sampled.any():
        return SignsOfBias([])
    warnings = []
    rows_per_draw = _rows_per_draw(units[is_sampled])
    uneven = _unevenly_sampled(is_sampled, groups, rows_per_draw)
    misses_groups = not np.isin(uneven, groups[is_sampled]).all()
    if len(uneven):
        warnings.append(_of_groups(is_sampled, groups, group_names, uneven))
    else:
        strata = np.zeros_like(strata)

    everywhere = np.ones(len(strata), np.bool_)
    predicted = predicted - means_by(strata, predicted, everywhere)
    parts = _parts_of_table(strata)
    is_bunched = bool(len(_unevenly_sampled(is_sampled, parts, rows_per_draw)))
    if is_bunched and _follows_order(predicted, parts):
        warnings.append(
            "the labelled rows are bunched in one part of the table, and its rows are in some order, so they are no "
            "random sample and the shares may be far off; label rows drawn at random from all of it"
        )
    elif _differs(is_sampled, predicted, units, strata):
        warnings.append(
            "the model's predictions for the labelled rows differ from those for the rest by more than chance, so "
            "they are no random sample and the shares may be far off; label rows drawn at random, and mark any "
            "others as chosen in a selection column"
        )
    return SignsOfBias(warnings, is_bunched and not warnings, misses_groups)


def _rows_per_draw(units: Ids) -> float:
    """Whole units may have been drawn, which makes uneven counts likelier."""
    return float(np.sum(np.bincount(units) ** 2) / len(units))


def _unevenly_sampled(is_sampled: Mask, groups: Ids, rows_per_draw: float) -> Ids:
    """The groups that have far more or far fewer labels than their size would bring, by a binomial test."""
    shares = np.bincount(groups) / len(groups)
    inside = np.bincount(groups, is_sampled) / rows_per_draw
    outside = np.maximum(inside.sum() - inside, 0)
    as_many = np.where(inside > 0, betainc(inside, outside + 1, shares), 1)
    as_few = np.where(outside > 0, betainc(outside, inside + 1, 1 - shares), 1)
    return np.flatnonzero(2 * len(shares) * np.minimum(as_many, as_few) < _CHANCE)


def _of_groups(is_sampled: Mask, groups: Ids, names: list[Any], uneven: Ids) -> str:
    sizes = np.bincount(groups)
    sampled = np.bincount(groups[is_sampled], minlength=len(sizes))
    counts = abridged([f"{sampled[group]:,} of {sizes[group]:,} in {names[group]}" for group in uneven], 5)
    if sampled[uneven].all():
        outcome = "the figures hold only if each group was sampled at random"
    else:
        outcome = (
            "the whole table's figures may be far off, and have no interval; label rows drawn at random from all of it"
        )
    return f"the groups are labelled at different rates ({counts}), which a random sample's would not be; {outcome}"


def _parts_of_table(strata: Ids) -> Ids:
    """Which tenth of its stratum each row is in."""
    sizes = np.bincount(strata)
    places = np.empty(len(strata), np.int64)
    places[np.argsort(strata, kind="stable")] = np.arange(len(strata))
    within = places - (np.cumsum(sizes) - sizes)[strata]
    return _PARTS * within // sizes[strata]


def _follows_order(centred: Vector, parts: Ids) -> bool:
    """Whether some column's mean changes along the table, by analysis of variance."""
    sizes = np.bincount(parts, minlength=_PARTS)[:, None]
    between = ratio(sums_by(parts, centred, _PARTS) ** 2, sizes).sum(axis=0)
    return _is_beyond_chance(chdtrc(_PARTS - 1, ratio(between, _spread(centred))))


def _differs(is_sampled: Mask, centred: Vector, units: Ids, strata: Ids) -> bool:
    """Whether some column's mean differs between the sample and the rest."""
    rates = ratio(np.bincount(strata, is_sampled), np.bincount(strata))[strata, None]
    terms = (is_sampled[:, None] - rates) * centred
    # The first allows for units, and the second for a rare class that the sample happens to lack.
    variance = np.maximum(
        (sums_by(units, terms, int(units.max()) + 1) ** 2).sum(axis=0),
        (rates * (1 - rates) * centred**2).sum(axis=0),
    )
    distances = ratio(np.abs(terms.sum(axis=0)), np.sqrt(variance) * (_spread(centred) > 0))
    return _is_beyond_chance(2 * ndtr(-distances))


def _spread(centred: Vector) -> Vector:
    """Each column's variance, and 0 for one that differs only by rounding."""
    return (centred**2).mean(axis=0).round(12)


def _is_beyond_chance(p_values: Vector) -> bool:
    return bool(len(p_values) * p_values.min() < _CHANCE)
