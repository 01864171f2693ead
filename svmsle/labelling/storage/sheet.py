"""The rows of DATA, as LABELS holds them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from svmsle.formats import labels_file
from svmsle.formats.documents import RawDocuments, Text, read_documents
from svmsle.formats.files import FilePath
from svmsle.formats.tables.columns import ColumnNames
from svmsle.formats.tables.table import name_key
from svmsle.labelling.storage.keys import keys_of
from svmsle.reports.input_columns import input_headings
from svmsle.reports.tables import text_cells

TextColumns = dict[str, list[str]]


@dataclass(frozen=True)
class Sheet:
    """`columns` are all that LABELS has beside its own four. Of those, `text_columns` make the `texts`.

    `labels` and `rationales` are the cells that DATA came with, in the columns that are `unshown`.
    """

    keys: list[str]
    columns: TextColumns
    texts: list[str] = field(default_factory=list)
    text_columns: tuple[str, ...] = ()
    labels: list[Any] = field(default_factory=list)
    rationales: list[str] = field(default_factory=list)
    unshown: tuple[str, ...] = ()

    def details(self, row: int) -> list[tuple[str, str]]:
        """The cells to show beside a text."""
        hidden = {*self.text_columns, *self.unshown}
        return [(name, cells[row]) for name, cells in self.columns.items() if name not in hidden and cells[row].strip()]


def read_sheet(path: FilePath, names: ColumnNames, takes_labels: bool) -> Sheet:
    table = read_documents(path, replace(names, keep_all_columns=True))
    texts = list(map(_joined, table.texts))
    given = {name: text_cells(column) for name, column in table.others.items()}
    rationales = [""] * len(table)
    if labels_file.is_labels_header(given):  # An earlier LABELS, of which only the labels and the marks carry over.
        stamp, selection, rationale = _matching(
            [labels_file.STAMP, labels_file.SELECTION, labels_file.RATIONALE], given
        )
        del given[stamp], given[selection]
        rationales = given.pop(rationale) if takes_labels and table.is_labels_file else rationales
    if not given:  # A folder of texts.
        given = {"id": text_cells(table.ids)}

    text_names = _matching(names.text_choices[0], table.named_texts)
    label_names = _matching([*names.label_choices, *names.more_label_columns], given)
    has_flat_texts = len(text_names) == len(names.text_choices[0]) and all(
        isinstance(text, str) for text in table.texts
    )
    added = {} if has_flat_texts else {"text": texts}
    heading_of = _headings(given, [*labels_file.COLUMNS, labels_file.EXPLAINED_LABEL, *added])
    return Sheet(
        keys=keys_of(texts, _distinctions(table, names, given, [*text_names, *label_names])),
        columns={heading_of[name]: cells for name, cells in given.items()} | added,
        texts=texts,
        text_columns=tuple(added or map(heading_of.__getitem__, text_names)),
        labels=table.labels if takes_labels else [None] * len(table),
        rationales=rationales,
        unshown=tuple(heading_of[name] for name in [*text_names, *label_names]),
    )


def _joined(text: Text) -> str:
    """Sentences that come as a list stay apart as paragraphs."""
    return text if isinstance(text, str) else "\n\n".join(text)


def _matching(wanted: Iterable[str], present: Iterable[str]) -> list[str]:
    """The table's own spelling of each wanted column that it has."""
    spelling_of = {name_key(name): name for name in present} | {name: name for name in present}
    found = (spelling_of.get(name) or spelling_of.get(name_key(name)) for name in wanted)
    return list(filter(None, found))


def _headings(given: TextColumns, ours: list[str]) -> dict[str, str]:
    """A column that has one of our names gets `input_` in front, as in every table that svmsle writes."""
    return dict(zip(given, input_headings(ours, list(given)), strict=True))


def _distinctions(table: RawDocuments, names: ColumnNames, given: TextColumns, left_out: list[str]) -> Iterable[str]:
    """What tells rows with one text apart: their ids, or else their other cells."""
    if names.id_column or table.named_id:
        return map(str, table.ids)
    others = [given[name] for name in sorted(given) if name not in left_out]
    return map("\0".join, zip(*others, strict=True)) if others else [""] * len(table)
