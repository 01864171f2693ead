"""The list of themes that Python callers get."""

from collections.abc import Sequence
from typing import Any

from svmsle.analysis.themes import Findings, Theme
from svmsle.reports.themes_tables import document_labels


class Themes(list[Theme]):
    """A list that a notebook shows as a chart."""

    def __init__(self, themes: Sequence[Theme], findings: Findings) -> None:
        super().__init__(themes)
        self._findings = findings

    @property
    def topics(self) -> list[Theme]:
        """Each topic whole, whichever side its sentences take."""
        return self._findings.topics

    @property
    def sizes(self) -> dict[Any, int]:
        """How many documents with any text have each value of `by`."""
        return self._findings.sizes

    @property
    def sentences(self) -> Sequence[list[str]]:
        """Each document's sentences, which `Theme.sentences` index."""
        return self._findings.texts.sentences

    @property
    def labels(self) -> list[list[str]]:
        """For each document, a label for each of its themes."""
        return document_labels(self, len(self._findings.texts))

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        if not isinstance(key, slice):
            return found
        names = {theme.topic for theme in found}
        return Themes(found, self._findings._replace(topics=[topic for topic in self.topics if topic.name in names]))

    def _repr_html_(self) -> str:
        from svmsle.reports.themes_page import themes_chart  # Jinja is slow to import.

        return themes_chart(self._findings._replace(themes=list(self)))
