"""How sure a theme's shares are, and which themes differ most between groups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import chi2_contingency, false_discovery_control, norm

from svmsle.analysis.confidence import CONFIDENCE
from svmsle.analysis.themes.records import Theme

_FALSE_DISCOVERY_RATE = 0.05
# A chi-squared test finds differences that are not there if a group is expected to have fewer documents of a theme.
_FEWEST_EXPECTED = 2


class GroupDifference(NamedTuple):
    """The values of `by` in which a theme is surest to be common, and to be rare."""

    theme: Theme
    highest: Any
    lowest: Any


def intervals_of(counts: ArrayLike, sizes: ArrayLike) -> list[tuple[float, float]]:
    """Wilson's, which hold for small groups and shares near 0. SciPy's takes one count at a time, and is slow."""
    z = norm.ppf((1 + CONFIDENCE) / 2)
    found = np.asarray(counts, np.float64)
    total = np.asarray(sizes, np.float64)
    middle = (found + z**2 / 2) / (total + z**2)
    reach = z * np.sqrt(found * (total - found) / total + z**2 / 4) / (total + z**2)
    low = np.where(found == 0, 0, middle - reach)
    high = np.where(found == total, 1, middle + reach)
    return list(zip(low.tolist(), high.tolist(), strict=True))


def differences(themes: Sequence[Theme], sizes: dict[Any, int]) -> list[GroupDifference]:
    """The themes that differ by more than chance, the strongest first, and only one for each topic."""
    if not themes or len(sizes) < 2:
        return []
    statistics, p_values = zip(*(_tested(theme, sizes) for theme in themes), strict=True)
    is_real = false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE
    by_topic: dict[str, GroupDifference] = {}
    for place in np.argsort(np.negative(statistics), kind="stable"):
        theme = themes[place]
        if is_real[place] and theme.topic not in by_topic:
            highest = max(sizes, key=lambda value: theme.intervals[value][0])
            lowest = min(sizes, key=lambda value: theme.intervals[value][1])
            by_topic[theme.topic] = GroupDifference(theme, highest, lowest)
    return list(by_topic.values())


def _tested(theme: Theme, sizes: dict[Any, int]) -> tuple[float, float]:
    """The chi-squared statistic and its p-value. Groups that are too small to test count as one."""
    table = np.array([(theme.counts[value], size - theme.counts[value]) for value, size in sizes.items()])
    rarer_share = min(theme.share, 1 - theme.share)
    is_small = table.sum(axis=1) * rarer_share < _FEWEST_EXPECTED
    table = np.vstack([table[~is_small], table[is_small].sum(axis=0)])
    table = table[table.sum(axis=1) * rarer_share >= _FEWEST_EXPECTED]
    if len(table) < 2 or not table.sum(axis=0).all():
        return 0.0, 1.0
    result = chi2_contingency(table)
    return result.statistic, result.pvalue
