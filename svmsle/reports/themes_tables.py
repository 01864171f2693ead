"""Themes as tables, with a row for each theme, each sentence or each document."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from svmsle.analysis.themes import Findings, Theme
from svmsle.data.codes import SEPARATORS
from svmsle.data.labels import MISSING_MARKS, label_key
from svmsle.reports.safety import printable
from svmsle.reports.tables import Columns
from svmsle.text.tokens import Text

COLUMN_TYPES = {"theme": str, "documents": int, "share": float, "low": float, "high": float, "themes": str}
_SEPARATOR = "; "
# What would cut a label in two, make a cell a JSON list, or get an apostrophe against formulas.
_UNSAFE_IN_LABEL = re.compile(rf'[{re.escape(SEPARATORS)}\[\]"]|^\W+')


def theme_columns(findings: Findings) -> Columns:
    """A row for each theme or, with groups, for each theme and group. With a model, the whole topics follow."""
    rows = []
    for theme in findings.themes + (findings.topics if findings.labelling else []):
        figures = [(value, theme.counts[value], size, theme.intervals[value]) for value, size in findings.sizes.items()]
        for value, count, size, (low, high) in figures or [(None, theme.count, findings.total, theme.interval)]:
            rows.append(
                {
                    "speaks_for": theme.speaks_for,
                    "theme": theme.name,
                    "group": value,
                    "documents": count,
                    "share": count / size,
                    "examples": " | ".join(theme.examples),
                    "out_of": size,
                    "low": low,
                    "high": high,
                    "kind": "stock answer" if theme.is_stock else "topic" if theme.speaks_for is None else "reason",
                    "topic": theme.topic,
                    "keywords": ", ".join(theme.keywords),
                }
            )
    header = ["speaks_for", "theme", *(["group"] if findings.sizes else []), "documents", "share", "examples"]
    header += ["out_of", "low", "high", "kind", "topic", "keywords"]
    return {name: [row[name] for row in rows] for name in header}


def sentence_columns(findings: Findings, ids: Sequence[Any]) -> Columns:
    """Every sentence has a row, so that one that was missed can be given its theme."""
    places = [
        (document, index, sentence)
        for document, sentences in enumerate(findings.texts.sentences)
        for index, sentence in enumerate(sentences)
    ]
    columns = {
        "id": [ids[document] for document, _, _ in places],
        "index": [index for _, index, _ in places],
        "sentence": [sentence for _, _, sentence in places],
    }
    for heading, themes in _listed(findings).items():
        labels = defaultdict(list)
        for theme, label in zip(themes, labels_of(themes), strict=True):
            for place in theme.sentences:
                labels[place].append(label)
        columns[heading] = [_SEPARATOR.join(labels.get((document, index), ())) for document, index, _ in places]
    return columns


def document_columns(findings: Findings, ids: Sequence[Any], texts: Sequence[Text]) -> Columns:
    columns = {"id": list(ids), "text": [text if isinstance(text, str) else " ".join(text) for text in texts]}
    for heading, themes in _listed(findings).items():
        columns[heading] = list(map(_SEPARATOR.join, document_labels(themes, len(ids))))
    return columns


def document_labels(themes: Sequence[Theme], documents: int) -> list[list[str]]:
    labels: list[list[str]] = [[] for _ in range(documents)]
    for theme, label in zip(themes, labels_of(themes), strict=True):
        for document in theme.documents:
            labels[document].append(label)
    return labels


def labels_of(themes: Sequence[Theme]) -> list[str]:
    """Such as "late delivery (down)". They differ as labels, and can be listed in one cell."""
    labels: dict[Any, str] = {}
    for theme in themes:
        wanted = theme.name if theme.speaks_for is None else f"{theme.name} ({theme.speaks_for})"
        wanted = " ".join(_UNSAFE_IN_LABEL.sub(" ", printable(wanted)).split())
        if theme.is_stock:
            wanted = f"{wanted} (stock answer)"
        label = wanted
        number = 1
        while label_key(label) in labels or label_key(label) in MISSING_MARKS:
            number += 1
            label = f"{wanted} {number}"
        labels[label_key(label)] = label
    return list(labels.values())


def _listed(findings: Findings) -> dict[str, list[Theme]]:
    """The columns of labels. Without a model, the topics are the themes."""
    return {"themes": findings.themes} | ({"topics": findings.topics} if findings.labelling else {})
