"""Begin or resume the labelling of a table."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from svmsle.data.classes import in_order
from svmsle.data.codes import as_literal
from svmsle.data.labels import label_key
from svmsle.errors import FileError, InputError, abridged, plural
from svmsle.formats.files import FilePath, check_apart, check_writable, remove_drafts
from svmsle.formats.tables.columns import ColumnNames
from svmsle.labelling.storage.answers import Answer, check_classes, labels_in, names_among, tidy_name
from svmsle.labelling.storage.history import History
from svmsle.labelling.storage.journal import Journal, journal_path
from svmsle.labelling.storage.keys import has_text, relocated
from svmsle.labelling.storage.mirror import Mirror
from svmsle.labelling.storage.sheet import Sheet, read_sheet
from svmsle.labelling.storage.store import Store
from svmsle.labelling.storage.table_file import StoredTable, read_table, signature_of
from svmsle.model.kinds import check_kind

# The options that the journal remembers, with their defaults.
REMEMBERED: dict[str, Any] = {
    "multi_label": False,
    "ordinal": False,
    "language": "en",
    "text_columns": [],
    "label_columns": [],
    "id_column": None,
    "ignore_labels": False,
}


def open_store(
    data: FilePath,
    labels: FilePath,
    options: dict[str, Any],
    listed: Sequence[str] = (),
    encoding: str | None = None,
    drops_changed: bool = False,
) -> tuple[Store, Mirror]:
    """`options` are those of `REMEMBERED` that were given, and `listed` are classes. LABELS is not yet written."""
    if Path(labels).suffix.lower() != ".csv":
        raise FileError(labels, "must end in .csv, since it is written as a CSV table")
    check_writable(labels, data)
    check_apart(journal_path(labels), data)
    with ExitStack() as on_failure:
        journal = Journal(journal_path(labels))
        on_failure.callback(journal.close)
        remove_drafts(labels)
        history = History.read(journal.path)
        signature = signature_of(labels)
        stored = read_table(labels)
        settings = _settings(labels, options, history, stored)
        sheet = read_sheet(data, _column_names(settings, encoding), takes_labels=not settings["ignore_labels"])
        if not any(map(has_text, sheet.keys)):
            raise FileError(data, "has no document with any text")
        stored, moved = _follow_rows(stored, history, sheet)
        if not drops_changed:
            _refuse_lost_labels(data, labels, stored, history, moved, sheet)

        listed = list(map(tidy_name, listed))
        classes = _with_listed(history, listed)
        seen = {*history.answers, *moved.values(), *_labelled_keys(stored)}
        starting = _labels_of_data(sheet, classes, settings["multi_label"], seen)
        _check_labels_of_data(data, starting, classes, are_listed=bool(listed))
        settings |= {
            "listed": list(dict.fromkeys([*history.settings.get("listed", []), *listed])),
            "rows": len(sheet.keys),
            "texts_in_labels": sheet.text_columns,
        }
        store = Store(sheet, journal, history)
        store.record({"kind": "start", "settings": settings, "classes": classes, "moved": moved})
        mirror = Mirror(labels, store)
        mirror.take_in(stored, signature)
        if starting:
            store.record({"kind": "import", **store.fields_for(starting, _sorted(names_among(starting.values())))})
            mirror.notes.append(f"began with the labels that {data} has for {plural(len(starting), 'document')}")
        on_failure.pop_all()
    return store, mirror


def has_lists(stored: StoredTable) -> bool | None:
    """Whether the file is multi-label, or None if it has no label to tell by."""
    cells = {row.label for row in stored.rows} - {""}
    return any(isinstance(as_literal(cell), list) for cell in cells) if cells else None


def _settings(labels: FilePath, options: dict[str, Any], history: History, stored: StoredTable) -> dict[str, Any]:
    is_begun = any(answer.labels is not None for answer in history.answers.values())
    was_multi_label = history.settings["multi_label"] if is_begun else has_lists(stored)
    if was_multi_label is False and options.get("multi_label"):
        raise FileError(labels, "has one label for each document; for several, give it as DATA with a new LABELS")
    settings = {name: options.get(name, history.settings.get(name, default)) for name, default in REMEMBERED.items()}
    settings["multi_label"] = bool(settings["multi_label"] or was_multi_label)
    check_kind(settings["multi_label"], settings["ordinal"])
    return settings


def _column_names(settings: dict[str, Any], encoding: str | None) -> ColumnNames:
    first, *more = settings["label_columns"] or [None]
    return ColumnNames(
        text_columns=tuple(settings["text_columns"]),
        label_column=first,
        more_label_columns=tuple(more),
        id_column=settings["id_column"],
        encoding=encoding,
    ).for_labels(settings["multi_label"])


def _follow_rows(stored: StoredTable, history: History, sheet: Sheet) -> tuple[StoredTable, dict[str, str | None]]:
    """The file with the keys that its rows have in DATA now, and where the journal's rows have moved."""
    in_file = set(stored.keys)
    # A crash may have come between an earlier move and the writing of the file.
    earlier = {old: new for old, new in history.moves.items() if new not in in_file}
    keys = [earlier.get(key or "", key) for key in stored.keys]
    moved = relocated({*filter(None, keys), *history.answers}, sheet.keys)
    followed = stored._replace(keys=[moved.get(key or "") or key for key in keys])
    return followed, {old: new for old, new in moved.items() if old in history.answers}


def _refuse_lost_labels(
    data: FilePath, labels: FilePath, stored: StoredTable, history: History, moved: dict[str, str | None], sheet: Sheet
) -> None:
    in_data = set(sheet.keys)
    lost = {old for old, new in moved.items() if new is None and history.answers[old].labels is not None}
    places = [
        place
        for key, row, place in zip(stored.keys, stored.rows, stored.places, strict=True)
        if key in lost or (row.label.strip() and key not in in_data)
    ]
    if count := len(places) + len(lost.difference(stored.keys)):
        where = f" (row {abridged(places)} of {labels})" if places else ""
        raise FileError(
            data,
            f"no longer has the text of {plural(count, 'document')} with a label{where}, and a label may not fit an "
            "edited text; restore the texts, or add --drop-changed to go on without those labels and keep a copy "
            "of them",
        )


def _with_listed(history: History, listed: list[str]) -> list[str]:
    """A class that an earlier run listed is not added again, since it may have been renamed."""
    check_classes(listed)
    known = set(map(label_key, [*history.classes, *history.settings.get("listed", [])]))
    classes = [*history.classes, *(name for name in listed if label_key(name) not in known)]
    check_classes(classes)
    return listed if set(listed) == set(classes) else classes


def _labelled_keys(stored: StoredTable) -> list[str | None]:
    """Those of the rows that have or had a label."""
    return [key for key, row in zip(stored.keys, stored.rows, strict=True) if row.label or row.serial]


def _labels_of_data(sheet: Sheet, classes: list[str], multi_label: bool, seen: set[str | None]) -> dict[str, Answer]:
    """Only a row that has never had an answer takes DATA's label."""
    rows = zip(sheet.keys, labels_in(sheet.labels, classes, multi_label), sheet.rationales, strict=True)
    return {
        key: Answer(labels, rationale.strip())
        for key, labels, rationale in rows
        if labels is not None and key not in seen and has_text(key)
    }


def _check_labels_of_data(data: FilePath, answers: dict[str, Answer], classes: list[str], are_listed: bool) -> None:
    others = [name for name in names_among(answers.values()) if name not in classes]
    try:
        if others and are_listed:
            raise InputError(f"its labels {abridged(list(map(repr, others)), 5)} are not among --classes")
        check_classes([*classes, *others])
    except InputError as error:
        raise FileError(data, f"{error}; to start from no labels, add --ignore-labels") from error


def _sorted(names: list[str]) -> tuple[str, ...]:
    """Numbers go by their value."""
    try:
        return in_order(names, ordinal=True)
    except InputError:
        return in_order(names)
