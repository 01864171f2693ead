"""Counts as the terminal and the page both show them: sections of figures, each with its interval."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from svmsle.analysis.counting.records import Difference, Estimates, Mean, Share
from svmsle.reports.terminal import percent

WHOLE_TABLE = "(all)"
UNCORRECTED = "uncorrected"


class Figure(NamedTuple):
    """`shown` and `interval` are its numbers in words. A mean has None for its `label`."""

    label: Any
    group: str
    value: float
    low: float | None
    high: float | None
    shown: str
    interval: str
    documents: int | None = None
    labelled: int | None = None


class FigureSection(NamedTuple):
    """`measure` heads the column of values, and `format` writes one."""

    title: str
    measure: str
    figures: list[Figure]
    format: Callable[[float], str]
    is_difference: bool = False


def sections_of(estimates: Estimates) -> list[FigureSection]:
    """Those that have figures. In each, a label's groups stand together."""
    decimals = _decimals(estimates.means)
    number = f"{{:z.{decimals}f}}".format
    signed = f"{{:+z.{decimals}f}}".format
    of_means = [_of_difference(found, signed) for found in estimates.differences if found.label is None]
    of_shares = [_of_difference(found, _points) for found in estimates.differences if found.label is not None]
    means = [_of_estimate(mean, None, mean.mean, number) for mean in estimates.means]
    shares = [_of_estimate(share, share.label, share.share, percent) for share in estimates.shares]
    sections = [
        FigureSection("Mean", "mean", means, number),
        FigureSection("Differences in the mean", "difference", of_means, signed, is_difference=True),
        FigureSection("Shares", "share", _by_label(shares), percent),
        FigureSection(
            "Differences in percentage points", "difference", _by_label(of_shares), _points, is_difference=True
        ),
    ]
    return [section for section in sections if section.figures]


def _of_estimate(estimate: Share | Mean, label: Any, value: float, format: Callable[[float], str]) -> Figure:
    return Figure(
        label=label,
        group=WHOLE_TABLE if estimate.group is None else str(estimate.group),
        value=value,
        low=estimate.low,
        high=estimate.high,
        shown=format(value),
        interval=_interval(estimate.low, estimate.high, format),
        documents=estimate.documents,
        labelled=estimate.labelled,
    )


def _of_difference(found: Difference, format: Callable[[float], str]) -> Figure:
    return Figure(
        label=found.label,
        group=f"{found.group} minus {found.against}",
        value=found.difference,
        low=found.low,
        high=found.high,
        shown=format(found.difference),
        interval=_interval(found.low, found.high, format),
    )


def _by_label(figures: list[Figure]) -> list[Figure]:
    labels = list(dict.fromkeys(figure.label for figure in figures))
    return sorted(figures, key=lambda figure: labels.index(figure.label))


def _interval(low: float | None, high: float | None, format: Callable[[float], str]) -> str:
    return UNCORRECTED if low is None or high is None else f"{format(low)} to {format(high)}"


def _points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def _decimals(means: list[Mean]) -> int:
    """Two, or as many as a score on a small scale needs to show its interval."""
    widths = [mean.high - mean.low for mean in means if mean.low is not None and mean.high is not None]
    return max(2, math.ceil(-math.log10(min(widths, default=1))) + 1)
