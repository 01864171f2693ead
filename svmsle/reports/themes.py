"""Themes as a table, on the terminal, on a page and in a notebook."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from svmsle.analysis.themes import Theme
from svmsle.reports.safety import printable

COLUMN_TYPES = {"theme": str, "documents": int, "share": float}
NOTHING_RECURS = "No reason recurs in these documents."
# A terminal or a page compares this many values of a column: those with the most documents.
_MOST_COMPARED = 12


class Themes(list[Theme]):
    """A list that a notebook shows as a chart. `sizes` has the number of documents with each value of `by`."""

    def __init__(self, themes: Sequence[Theme] = (), sizes: dict[Any, int] | None = None) -> None:
        super().__init__(themes)
        self.sizes = sizes or {}

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Themes(found, self.sizes) if isinstance(key, slice) else found

    def _repr_html_(self) -> str:
        return _render("themes_chart.html", self)


def themes_page(themes: Themes, title: str) -> str:
    return _render("themes.html", themes, title=title)


def themes_columns(themes: Themes) -> dict[str, list[Any]]:
    """A row for each theme or, with `by`, for each theme and value."""
    rows: list[tuple[Any, ...]] = []
    for theme in themes:
        examples = " | ".join(theme.examples)
        if not themes.sizes:
            rows.append((theme.speaks_for, theme.name, theme.count, theme.share, examples))
        for value, share in theme.shares.items():
            rows.append((theme.speaks_for, theme.name, value, round(share * themes.sizes[value]), share, examples))
    header = ["speaks_for", "theme", *(["group"] if themes.sizes else []), "documents", "share", "examples"]
    return {name: [row[place] for row in rows] for place, name in enumerate(header)}


def themes_lines(themes: Themes) -> Iterator[str]:
    if not themes:
        yield NOTHING_RECURS
        return
    compared = _compared(themes)
    for side, of_side in _by_side(themes):
        yield f"Speaks for {printable(side)}"
        for theme in of_side:
            yield f"{theme.share:>7.1%}  {printable(theme.name)} ({theme.count:,} documents)"
            if compared:
                yield " " * 9 + " | ".join(f"{name} {theme.shares[value]:.1%}" for value, name in compared.items())
            for example in theme.examples:
                yield f'{" " * 11}"{printable(example)}"'
        yield ""
    yield _note(themes)


def _render(template: str, themes: Themes, **more: Any) -> str:
    from svmsle.reports.html import templates  # Jinja is slow to import.

    compared = _compared(themes)
    shares = [theme.share for theme in themes] + [theme.shares[value] for theme in themes for value in compared]
    note = _note(themes) if themes else NOTHING_RECURS
    chart = {"sides": _by_side(themes), "compared": compared, "sizes": themes.sizes, "largest": max(shares, default=0)}
    return templates().get_template(template).render(chart, note=note, **more)


def _by_side(themes: Themes) -> list[tuple[Any, list[Theme]]]:
    return [(side, list(of_side)) for side, of_side in groupby(themes, attrgetter("speaks_for"))]


def _compared(themes: Themes) -> dict[Any, str]:
    """The values that are shown, and their names."""
    largest = sorted(themes.sizes, key=lambda value: -themes.sizes[value])[:_MOST_COMPARED]
    return {value: "(blank)" if value is None else printable(value) for value in themes.sizes if value in largest}


def _note(themes: Themes) -> str:
    note = "Shares are of all documents, whatever their label. A document can give several reasons, or none."
    if len(themes.sizes) > _MOST_COMPARED:
        note += f" The {_MOST_COMPARED} largest of {len(themes.sizes):,} groups are shown, and a table has them all."
    return note
