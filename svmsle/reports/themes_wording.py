"""The sections and sentences that the terminal and the page share."""

from typing import Any, NamedTuple

from svmsle.analysis.grouping import BLANK_GROUP
from svmsle.analysis.themes import Findings, Theme
from svmsle.analysis.themes.records import Labelling
from svmsle.analysis.themes.shares import differences
from svmsle.data.labels import label_key, number_in
from svmsle.reports.safety import printable

NOTHING_RECURS = "No theme recurs in these documents."
NOTHING_DIFFERS = "No theme differs between the groups by more than chance would explain."
INTERVALS = (
    "Ranges are 95% intervals. They allow for chance in a random sample, but not for a sentence in the wrong theme."
)
# A model makes many themes, so each of its sections shows this many until the reader asks for the rest.
_FIRST_THEMES = 12
_MOST_DIFFERENCES = 6


class ThemeSection(NamedTuple):
    """`side` is the place of the side that the themes speak for, if they do. `has_topics` marks topics with sides."""

    heading: str
    themes: list[Theme]
    side: int | None = None
    has_topics: bool = False

    @property
    def first_themes(self) -> list[Theme]:
        is_of_model = self.side is not None or self.has_topics
        return self.themes[:_FIRST_THEMES] if is_of_model else self.themes


class Contrast(NamedTuple):
    """A theme that differs between groups, in words."""

    name: str
    detail: str


def sections_of(findings: Findings) -> list[ThemeSection]:
    labelling = findings.labelling
    themes = [theme for theme in findings.themes if not theme.is_stock]
    sections = []
    if labelling is None:
        sections.append(ThemeSection("What the documents are about", themes))
    else:
        column = "" if label_key(labelling.column) in (None, "label") else f" in “{printable(labelling.column)}”"
        for side, (name, title) in enumerate(side_titles(labelling).items()):
            of_side = [theme for theme in themes if theme.speaks_for == name]
            sections.append(ThemeSection(f"Reasons for {title}{column}", of_side, side))
        sections.append(ThemeSection("Whole topics, on any side or none", findings.topics, has_topics=True))
    sections.append(
        ThemeSection("Stock answers, word for word", [theme for theme in findings.themes if theme.is_stock])
    )
    return [section for section in sections if section.themes]


def side_titles(labelling: Labelling) -> dict[Any, str]:
    """What can follow "for". A class is in quotes, since it is the user's word."""
    kind = labelling.kind
    return {
        name: f"“{printable(title)}”" if name == title else title
        for name, title in zip(kind.side_names, kind.side_titles, strict=True)
    }


def sides_text(theme: Theme, labelling: Labelling) -> str:
    """Such as "31 for a lower rating, 204 for a higher rating"."""
    return ", ".join(
        f"{theme.sides[name]:,} for {title}" for name, title in side_titles(labelling).items() if theme.sides[name]
    )


def bearing_text(theme: Theme, labelling: Labelling) -> str:
    """What the model predicts for a theme's documents, beside all documents."""
    overall = labelling.predicted
    values = {name: value for name in overall if (value := number_in(label_key(name))) is not None}
    if labelling.kind.is_rating and len(values) == len(overall):
        here, everywhere = (
            sum(value * shares[name] for name, value in values.items()) for shares in (theme.predicted, overall)
        )
        return f"predicted rating {here:.1f}, against {everywhere:.1f} overall"
    name = max(overall, key=lambda name: theme.predicted[name] - overall[name])
    return f"predicted “{printable(name)}” {theme.predicted[name]:.0%}, against {overall[name]:.0%} overall"


def contrasts_of(findings: Findings) -> list[Contrast]:
    """The themes that differ most between the groups."""
    titles = side_titles(findings.labelling) if findings.labelling else {}
    themes = [theme for section in sections_of(findings) for theme in section.themes]

    def within(theme: Theme, value: Any) -> str:
        return (
            f"{theme.shares[value]:.1%} in {group_name(value)} ({theme.counts[value]:,} of {findings.sizes[value]:,})"
        )

    return [
        Contrast(
            printable(theme.name) + (f", for {titles[theme.speaks_for]}" if theme.speaks_for in titles else ""),
            f"{within(theme, highest)}, against {within(theme, lowest)}",
        )
        for theme, highest, lowest in differences(themes, findings.sizes)[:_MOST_DIFFERENCES]
    ]


def summary_of(findings: Findings) -> str:
    total = findings.total
    covered = len({document for theme in (*findings.themes, *findings.topics) for document in theme.documents})
    uncovered = f", and {total - covered:,} of them had none" if covered < total else ""
    empty = len(findings.texts) - total
    counted = f"the {total:,} documents with text, and leave out {empty:,}" if empty else f"all {total:,} documents"
    return f"Shares are of {counted}. One can have several themes{uncovered}."


def group_name(value: Any) -> str:
    return BLANK_GROUP if value is None else printable(value)


def interval_text(interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{100 * low:.1f}–{100 * high:.1f}"
