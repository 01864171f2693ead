"""Keep LABELS in step with the store, and the store in step with edits to LABELS."""

import threading
import time
from dataclasses import replace

from svmsle.errors import FileError, InputError, abridged, cause_of, plural
from svmsle.formats.files import FilePath
from svmsle.formats.labels_file import RANDOM
from svmsle.labelling.storage.comparing import added_columns, compare_answers, has_other_content, places_by_key
from svmsle.labelling.storage.sheet import TextColumns
from svmsle.labelling.storage.store import Store
from svmsle.labelling.storage.table_file import (
    ChangedMeanwhileError,
    LabelsWriter,
    Signature,
    StoredTable,
    keep_copy,
    read_table,
    signature_of,
)

_SECONDS_BETWEEN_LOOKS = 1.0
# Another program is taken to have finished saving once the file has been still for this long.
_SECONDS_TO_SETTLE = 0.3
# A large file is written less often, so that the disk is idle for this multiple of the time that writing takes.
_REST = 4


class Mirror:
    """`notes` tell the user what was found in the file. `problem` says why the file is out of date, if it is."""

    def __init__(self, path: FilePath, store: Store) -> None:
        self.path = path
        self.notes: list[str] = []
        self.problem: str | None = None
        self._store = store
        self._signature: Signature = None
        self._written_length = -1
        self._added: TextColumns = {}
        self._writer: LabelsWriter | None = None
        self._has_work = threading.Event()
        self._is_stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mirror", daemon=True)
        store.listeners.append(lambda _: self._has_work.set())

    def take_in(self, stored: StoredTable, signature: Signature) -> None:
        """Adopt the file's edits, and keep a copy of it if it has anything else that writing it again would lose."""
        store = self._store
        with store.lock:
            found = compare_answers(stored, store.history, store.multi_label)
            edited = {key: answer for key, answer in found.edited.items() if key in store.row_of}
            if edited:
                stamps = {key: found.stamps[key] for key in edited}
                try:
                    fields = store.fields_for(edited)
                except InputError as error:
                    raise FileError(self.path, str(error)) from error
                store.record({"kind": "edits", "stamps": stamps, **fields})
                self.notes.append(
                    f"took the labels or rationales of {plural(len(edited), 'document')} from {self.path}"
                )
            unsampled = 0 if found.behind else self._count_unsampled(stored)

        places = places_by_key(stored)
        if contested := [stored.places[places[key]] for key in found.contested]:
            self.notes.append(f"in row {abridged(contested)}, the edit to the file replaced an answer from the page")
        if found.behind:
            self.notes.append(
                f"{self.path} lacked the latest answers for {plural(len(found.behind), 'document')}, so they were "
                "put back from the journal beside it"
            )
        if unsampled:
            self.notes.append(
                f"{self.path} had the selection {RANDOM} for {plural(unsampled, 'document')} that the random "
                "sample does not reach now, as when rows are added or labels cleared; the page draws the rows that "
                "come first"
            )
        if unsampled or has_other_content(stored, store.sheet):
            copy = keep_copy(self.path)
            self.notes.append(f"{self.path} had other rows or cells than it will have, so a copy is kept as {copy}")
        self._added = added_columns(stored, store.sheet)
        self._writer = None
        self._signature = signature
        self._written_length = -1

    def _count_unsampled(self, stored: StoredTable) -> int:
        return sum(
            row.selection == RANDOM and bool(row.label) and not self._store.order.includes(key or "")
            for key, row in zip(stored.keys, stored.rows, strict=True)
        )

    def write(self) -> None:
        """Bring the file up to date. One that another program has saved is read first."""
        while True:
            if (signature := signature_of(self.path)) != self._signature:
                time.sleep(_SECONDS_TO_SETTLE)
                stored = read_table(self.path)
                if signature_of(self.path) != signature:
                    continue
                self.take_in(stored, signature)
            length = self._store.history.length
            if length == self._written_length:
                return
            sheet = self._store.sheet
            self._writer = self._writer or LabelsWriter(replace(sheet, columns=sheet.columns | self._added))
            try:
                self._signature = self._writer.write(self.path, self._store.file_rows(), self._signature)
            except ChangedMeanwhileError:
                continue
            self._written_length = length
            return

    def start(self) -> None:
        self._has_work.set()
        self._thread.start()

    def stop(self) -> None:
        """Raises if the file cannot be brought up to date."""
        self._is_stopping.set()
        self._has_work.set()
        self._thread.join()
        try:
            self.write()
        except (InputError, OSError) as error:
            advice = "the journal beside it has every answer, so mend that and run the command again"
            raise InputError(f"{cause_of(error)}; {advice}") from error

    def _run(self) -> None:
        while not self._is_stopping.is_set():
            self._has_work.wait(_SECONDS_BETWEEN_LOOKS)
            self._has_work.clear()
            start = time.monotonic()
            try:
                self.write()
                self.problem = None
            except (InputError, OSError) as error:
                self.problem = cause_of(error)
            self._is_stopping.wait(min(_REST * (time.monotonic() - start), 2 * _SECONDS_BETWEEN_LOOKS))
