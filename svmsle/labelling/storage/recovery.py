"""Make sure that a command which reads LABELS sees every answer, also after a crash or while the page is open."""

import time
from contextlib import closing
from typing import Any

from svmsle.errors import FileError, plural
from svmsle.formats.files import FilePath
from svmsle.labelling.storage.comparing import compare_answers
from svmsle.labelling.storage.history import History
from svmsle.labelling.storage.journal import InUseError, Journal, journal_path
from svmsle.labelling.storage.mirror import Mirror
from svmsle.labelling.storage.opening import has_lists
from svmsle.labelling.storage.sheet import Sheet
from svmsle.labelling.storage.store import Store
from svmsle.labelling.storage.table_file import StoredTable, read_table, signature_of

# How long a running `svmsle label` gets to write the file.
_SECONDS_OF_PATIENCE = 10.0
_SECONDS_BETWEEN_LOOKS = 0.2


def bring_up_to_date(path: FilePath) -> tuple[dict[str, Any], list[str]]:
    """Returns the settings of the labelling, with the `classes` in use, and notes on what was done to the file."""
    history = History.read(journal_path(path))
    if not history.length:
        return _settings_in_table(path), []
    stored = read_table(path)
    notes: list[str] = []
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while behind := _behind(stored, history):
        try:
            notes = _write_again(path, behind)
            break
        except InUseError:
            if time.monotonic() > deadline:
                cause = f"lacks the latest answers for {plural(behind, 'document')}"
                advice = "the running svmsle label cannot write it; its page says why"
                raise FileError(path, f"{cause}, and {advice}") from None
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        stored = read_table(path)
    used = [name for name in history.classes if history.counts.by_class[name]]
    return history.settings | {"classes": used}, notes


def _settings_in_table(path: FilePath) -> dict[str, Any]:
    """There are none if it only looked like a file of ours. Whoever reads it next reports any damage."""
    try:
        return {"multi_label": bool(has_lists(read_table(path)))}
    except FileError:
        return {}


def _behind(stored: StoredTable, history: History) -> int:
    """Rows that the user has deleted from the file are not missed."""
    return len(set(compare_answers(stored, history, history.settings["multi_label"]).behind).intersection(stored.keys))


def _write_again(path: FilePath, behind: int) -> list[str]:
    """The file has every row of DATA, so it can stand in for DATA."""
    with closing(Journal(journal_path(path))) as journal:
        history = History.read(journal.path)
        signature = signature_of(path)
        stored = read_table(path)
        keys = list(dict.fromkeys(filter(None, stored.keys)))
        # The random sample follows from all the rows.
        if not len(keys) == len(stored.keys) == history.settings["rows"] or set(history.answers).difference(keys):
            cause = f"lacks the latest answers for {plural(behind, 'document')}, and its rows have changed"
            raise FileError(path, f"{cause}; run svmsle label again to bring it up to date")
        mirror = Mirror(path, Store(Sheet(keys, stored.columns), journal, history))
        mirror.take_in(stored, signature)
        mirror.write()
        return mirror.notes
