"""Explanations as JSON Lines, and as the columns of a table."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from svmsle.data.classes import Classes
from svmsle.explaining.explanation import Explanation, Sentence
from svmsle.reports.safety import json_line, printable
from svmsle.reports.tables import Columns


class Extras(NamedTuple):
    """What is written only on request: the class that was asked about, the marked words, and the best guess."""

    explained: bool = False
    words: bool = False
    guess: bool = False


class Cells(NamedTuple):
    """Row i of the columns tells of the document `owners[i]` of its batch."""

    columns: Columns
    owners: Sequence[int]


def json_lines(explanations: Iterable[Explanation], extras: Extras) -> bytes:
    lines = BytesIO()  # Not a list: each of orjson's results holds kilobytes, however short it is.
    lines.writelines(json_line(_record(explanation, extras)) for explanation in explanations)
    return lines.getvalue()


def _record(explanation: Explanation, extras: Extras) -> dict[str, Any]:
    record = explanation.to_dict()
    if extras.explained:
        record["explained"] = explanation.explained
    if extras.guess:
        record["guess"] = explanation.guess
    if extras.words:
        record["words"] = [
            {"sentence": index, **word._asdict()}
            for index in sorted(explanation.extraction + explanation.opposition)
            for word in explanation.marked_words(index)
        ]
    return record


def _verdict(explanation: Explanation) -> dict[str, Any]:
    return {name: getattr(explanation, name) for name in ("id", "label", "margin", "probability")}


def document_cells(explanations: Sequence[Explanation], extras: Extras) -> Cells:
    """A row for each document."""
    rows = []
    for explanation in explanations:
        if explanation.is_multi_label:
            rows.append(_coded_row(explanation, extras))
            continue
        row, later = _document_fields(explanation, extras)
        row["indexes"] = _indexes(explanation.extraction)
        row["sentences"] = _joined(explanation.sentences)
        row |= later
        row["against_indexes"] = _indexes(explanation.opposition)
        row["against"] = _joined(explanation.against)
        if explanation.is_rating:
            row["up"] = _joined(explanation.up)
            row["down"] = _joined(explanation.down)
        if extras.words:
            row["words"] = _words(explanation, explanation.extraction)
            row["against_words"] = _words(explanation, explanation.opposition)
        rows.append(row)
    return Cells(_as_columns(rows), range(len(rows)))


def _coded_row(explanation: Explanation, extras: Extras) -> dict[str, Any]:
    """Three columns for each label, of which the first can be counted or averaged."""
    row, _ = _document_fields(explanation, extras)
    evidence = explanation.evidence
    for name, probability in explanation.probabilities.items():
        row[f"has_{name}"] = None if explanation.is_declined else int(name in explanation.labels)
        row[f"probability_{name}"] = probability if explanation.has_evidence else None
        row[f"sentences_{name}"] = _joined(evidence.get(name, []))
    if extras.words:
        row["words"] = _words(explanation, explanation.extraction)
    return row


def joined_labels(labels: list[Any] | None) -> str | None:
    """As `train --multi-label` reads them."""
    if labels is None:
        return None
    names = list(map(str, labels))
    return json_line(names).decode().strip() if any(";" in name for name in names) else "; ".join(names)


def sentence_cells(explanations: Sequence[Explanation], extras: Extras) -> Cells:
    """A row for each sentence, or for each label that it shows, and one for a document that has none."""
    rows = []
    owners = []
    for owner, explanation in enumerate(explanations):
        first, later = _document_fields(explanation, extras)
        for fields in _sentence_fields(explanation, extras):
            rows.append(first | fields | later)
            owners.append(owner)
    return Cells(_as_columns(rows), owners)


def _document_fields(explanation: Explanation, extras: Extras) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that come before the sentences, and those that come after."""
    if explanation.is_multi_label:
        labels = {"labels": joined_labels(explanation.label), "true_labels": joined_labels(explanation.true_label)}
        guess = {"guess": joined_labels(explanation.guess)} if extras.guess else {}
        return {"id": explanation.id, **labels, **guess}, {}
    first = _verdict(explanation)
    later = {"probability": first.pop("probability")}
    first["true_label"] = explanation.true_label
    probabilities = explanation.probabilities
    if extras.guess:
        later["guess"] = explanation.guess
    if explanation.is_rating:
        later["expected"] = explanation.expected
    if len(probabilities) > 2 and not explanation.is_score:
        for name, probability in probabilities.items():
            later[f"probability_{name}"] = probability if explanation.has_evidence else None
    if extras.explained:
        later["explained"] = explanation.explained
    return first, later


def _sentence_fields(explanation: Explanation, extras: Extras) -> list[dict[str, Any]]:
    blank: dict[str, Any] = dict.fromkeys(["index", "sentence", "score", "role", "speaks_for"])
    if extras.words:
        blank["words"] = None
    rows = []
    for index, score in enumerate(explanation.scores.tolist()):
        text = explanation.texts[index] if explanation.texts else None
        rows.append(blank | {"index": index, "sentence": text, "score": score if explanation.has_evidence else None})
    speaking: dict[int, list[dict[str, Any]]] = {}
    for role, side, sentences in explanation.by_side():
        for index, _, score in sentences:
            words = {"words": _words(explanation, [index])} if extras.words else {}
            speaking.setdefault(index, []).append(
                rows[index] | {"score": score, "role": role, "speaks_for": side} | words
            )
    return [shown for index, row in enumerate(rows) for shown in speaking.get(index, [row])] or [blank]


def _indexes(indexes: list[int]) -> str:
    return " ".join(map(str, indexes))


def _joined(sentences: list[Sentence]) -> str:
    text = " ".join([sentence.text for sentence in sentences if sentence.text])
    return text if text.isprintable() else printable(text)


def _words(explanation: Explanation, indexes: list[int]) -> str:
    marked = (word for index in indexes for word in explanation.marked_words(index))
    return ", ".join(f"{word.text} ({word.score:+.3g})" for word in marked)


def _as_columns(rows: list[dict[str, Any]]) -> Columns:
    return {name: [row[name] for row in rows] for name in rows[0]}


def column_types(classes: Classes) -> dict[str, type]:
    """Parquet needs them for columns that may be blank throughout."""
    label_type = str if classes.are_codes else type(classes.names[0])
    types: dict[str, type] = dict.fromkeys(["label", "true_label", "guess"], label_type)
    probabilities = [f"probability_{name}" for name in classes.names]
    return types | dict.fromkeys(["margin", "probability", "expected", *probabilities], float)


def beside_input(cells: Cells, others: Columns) -> Columns:
    """Our columns and then the input's. One whose name we use, in any case, gets `input_` in front."""
    columns = dict(cells.columns)
    ours = {name.casefold() for name in columns}
    taken = ours | {name.strip().casefold() for name in others}
    for name, column in others.items():
        heading = name
        if name.strip().casefold() in ours:
            heading = name.strip()
            while heading.casefold() in taken:
                heading = f"input_{heading}"
            taken.add(heading.casefold())
        columns[heading] = [column[owner] for owner in cells.owners]
    return columns
