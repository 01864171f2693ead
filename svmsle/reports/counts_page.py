"""Counts as a chart of intervals, on a page or in a notebook."""

from __future__ import annotations

from itertools import groupby
from typing import Any, NamedTuple

from svmsle.analysis.counting.records import Tally
from svmsle.reports.counts_figures import Figure, Section, sections_of
from svmsle.reports.html import templates


class Axis(NamedTuple):
    """One for a section, so that its intervals can be compared by eye."""

    start: float
    stop: float

    @classmethod
    def of(cls, section: Section) -> Axis:
        """Shares start from 0, and differences have it in the middle."""
        from matplotlib.ticker import MaxNLocator

        figures = section.figures
        ends = [end for figure in figures for end in (figure.low, figure.value, figure.high) if end is not None]
        locator = MaxNLocator(nbins=4, steps=[1, 2, 2.5, 5, 10], symmetric=section.is_difference)
        ticks = locator.tick_values(0 if section.measure == "share" else min(ends), max(ends))
        return cls(float(ticks[0]), float(ticks[-1]))

    def place(self, value: float) -> str:
        return f"{(value - self.start) / (self.stop - self.start):.2%}"


def counts_page(tally: Tally, title: str) -> str:
    return _render("counts.html", tally, title=title)


def counts_chart(tally: Tally) -> str:
    return _render("counts_chart.html", tally)


def _render(template: str, tally: Tally, **more: Any) -> str:
    charts = [(section, Axis.of(section), _blocks(section, tally.has_groups)) for section in sections_of(tally)]
    return templates().get_template(template).render(tally=tally, charts=charts, **more)


def _blocks(section: Section, has_groups: bool) -> list[tuple[Any, list[tuple[Any, Figure]]]]:
    """Each block's heading, if it has one, and its figures with their names."""
    if not has_groups:
        return [
            (None, [(figure.group if figure.label is None else figure.label, figure) for figure in section.figures])
        ]
    by_label = groupby(section.figures, lambda figure: figure.label)
    return [(label, [(figure.group, figure) for figure in figures]) for label, figures in by_label]
