"""Themes as lines of text."""

from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len

from svmsle.analysis.themes import Findings, Theme
from svmsle.reports import themes_wording as wording
from svmsle.reports.safety import printable
from svmsle.reports.themes_wording import ThemeSection

_INDENT = " " * 9
# More groups would not fit on a line, so they continue in another block.
_GROUPS_ABREAST = 3


def themes_lines(findings: Findings) -> Iterator[str]:
    sections = wording.sections_of(findings)
    if not sections:
        yield wording.NOTHING_RECURS
        return
    shown = [section._replace(themes=section.first_themes) for section in sections]
    for section, whole in zip(shown, sections, strict=True):
        yield section.heading
        yield from _section_lines(section, findings)
        if more := len(whole.themes) - len(section.themes):
            yield f"{_INDENT}and {more} smaller, which a page or a table lists"
        yield ""
    if findings.sizes:
        yield from _comparison_lines(shown, findings)
    yield wording.summary_of(findings)
    if findings.sizes:
        yield wording.INTERVALS


def _section_lines(section: ThemeSection, findings: Findings) -> Iterator[str]:
    for theme in section.themes:
        line = f"{theme.share:>7.1%}  {printable(theme.name)} ({theme.count:,} documents)"
        if section.has_topics and findings.labelling:
            yield line
            parts = wording.sides_text(theme, findings.labelling), wording.bearing_text(theme, findings.labelling)
            yield _INDENT + "; ".join(filter(None, parts))
        elif theme.is_stock:
            yield line
        else:
            yield line + (f", also: {printable(', '.join(theme.keywords))}" if theme.keywords else "")
            yield from (f'{_INDENT}  "{printable(example)}"' for example in theme.examples)


def _comparison_lines(sections: list[ThemeSection], findings: Findings) -> Iterator[str]:
    values = list(findings.sizes)
    for start in range(0, len(values), _GROUPS_ABREAST):
        block = values[start : start + _GROUPS_ABREAST]
        rows = [
            ["Documents by group", *(f"{wording.group_name(value)} ({findings.sizes[value]:,})" for value in block)]
        ]
        for section in sections:
            rows.append([section.heading])
            for theme in section.themes:
                rows.append([f"  {printable(theme.name)}", *(_cell(theme, value) for value in block)])
        yield from _aligned(rows)
        yield ""
    contrasts = wording.contrasts_of(findings)
    yield "What differs most between the groups" if contrasts else wording.NOTHING_DIFFERS
    yield from (f"  {contrast.name}: {contrast.detail}" for contrast in contrasts)
    yield ""


def _cell(theme: Theme, value: Any) -> str:
    interval = f"({wording.interval_text(theme.intervals[value])})"
    return f"{theme.counts[value]:,} {theme.shares[value]:>6.1%} {interval:>11}"


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    """A row of one cell is a heading, which may be wider than its column."""
    widths = [max(map(cell_len, column)) for column in zip(*(row for row in rows if len(row) > 1), strict=True)]
    for name, *cells in rows:
        padded = ("   " + " " * (width - cell_len(cell)) + cell for cell, width in zip(cells, widths[1:], strict=False))
        yield (name + " " * (widths[0] - cell_len(name)) + "".join(padded)).rstrip()
