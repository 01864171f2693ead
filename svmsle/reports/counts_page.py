"""Counts as a chart of intervals, on a page or in a notebook."""

from itertools import groupby
from typing import Any

from svmsle.analysis.counting.records import Estimates
from svmsle.reports.axis import Axis
from svmsle.reports.counts_figures import Figure, FigureSection, sections_of
from svmsle.reports.html import templates


def counts_page(estimates: Estimates, title: str) -> str:
    return _render("counts.html", estimates, title=title, is_in_notebook=False)


def counts_chart(estimates: Estimates) -> str:
    return _render("counts_chart.html", estimates, is_in_notebook=True)


def _render(template: str, estimates: Estimates, **more: Any) -> str:
    charts = [(section, _axis(section), _blocks(section, estimates.has_groups)) for section in sections_of(estimates)]
    return templates().get_template(template).render(estimates=estimates, charts=charts, **more)


def _axis(section: FigureSection) -> Axis:
    """One for a section, so that its intervals can be compared by eye. Differences have 0 in the middle."""
    ends = [end for figure in section.figures for end in (figure.low, figure.value, figure.high) if end is not None]
    if section.is_difference:
        reach = Axis.around([0, *map(abs, ends)]).stop
        return Axis([-reach, 0, reach])
    return Axis.around([0, *ends] if section.measure == "share" else ends)


def _blocks(section: FigureSection, has_groups: bool) -> list[tuple[Any, list[tuple[Any, Figure]]]]:
    """Each block's heading, if it has one, and its figures with their names."""
    if not has_groups:
        return [
            (None, [(figure.group if figure.label is None else figure.label, figure) for figure in section.figures])
        ]
    by_label = groupby(section.figures, lambda figure: figure.label)
    return [(label, [(figure.group, figure) for figure in figures]) for label, figures in by_label]
