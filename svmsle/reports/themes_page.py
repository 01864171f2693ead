"""Themes as a page, on which each leads to its documents, and as a chart for a notebook."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmsle.analysis.themes import Findings
from svmsle.reports import themes_wording as wording
from svmsle.reports.cards import card
from svmsle.reports.colours import side_colours
from svmsle.reports.html import templates
from svmsle.reports.themes_wording import ThemeSection

# A page holds every document up to this many, and beyond that only the most typical of each theme.
MOST_DOCUMENTS = 20_000
_TYPICAL_DOCUMENTS = 200


def themes_page(findings: Findings, title: str, ids: Sequence[Any]) -> str:
    sections = wording.sections_of(findings)
    documents = _documents(findings, sections, ids)
    return _render("themes.html", findings, title=title, documents=documents)


def themes_chart(findings: Findings) -> str:
    """With no script, and so no documents."""
    return _render("themes_chart.html", findings, documents=None)


def _render(template: str, findings: Findings, **more: Any) -> str:
    sections = wording.sections_of(findings)
    themes = [theme for section in sections for theme in section.themes]
    shown = {
        "findings": findings,
        "sections": sections,
        "wording": wording,
        "colours": side_colours(findings.labelling.kind) if findings.labelling else {},
        "largest": max((theme.share for theme in themes), default=0),
    }
    return templates().get_template(template).render(shown, **more)


def _documents(findings: Findings, sections: list[ThemeSection], ids: Sequence[Any]) -> dict[str, Any]:
    """What the script reads: each document once, and for each theme its documents and their marked sentences."""
    texts = findings.texts
    most = None if len(texts) <= MOST_DOCUMENTS else _TYPICAL_DOCUMENTS
    marks: dict[str, list[tuple[int, list[int]]]] = {}
    for section_number, section in enumerate(sections):
        for number, theme in enumerate(section.themes):
            marked: dict[int, list[int]] = {}
            for document, index in theme.sentences:
                marked.setdefault(document, []).append(index)
            marks[f"{section_number}-{number}"] = list(marked.items())[:most]

    def record(document: int) -> dict[str, Any]:
        starts = texts.paragraph_starts[texts.offsets[document] : texts.offsets[document + 1]]
        shown = card(ids[document], [], texts.sentences[document], np.flatnonzero(starts).tolist(), [])
        return shown | {"language": findings.languages.of_document(document)}

    listed = sorted({document for of_theme in marks.values() for document, _ in of_theme})
    return {"marks": marks, "cards": {document: record(document) for document in listed}}
