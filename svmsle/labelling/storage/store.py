"""The answers of one table. Each change goes to the journal before it takes effect."""

import threading
from collections.abc import Callable, Sequence

from svmsle.errors import InputError
from svmsle.formats.labels_file import CHOSEN, RANDOM
from svmsle.labelling.storage.answers import BLANK, Answer, check_classes, label_cell, names_among, tidy_name
from svmsle.labelling.storage.history import ANSWER, UNDO, History
from svmsle.labelling.storage.journal import Journal, JournalEntry
from svmsle.labelling.storage.sample import RandomOrder
from svmsle.labelling.storage.sheet import Sheet
from svmsle.labelling.storage.table_file import StoredRow


class ConflictError(InputError):
    """A request was made from a page that was out of date."""


class Store:
    """Whoever reads or changes it holds `lock`. `listeners` hear, under the lock, the keys of the rows that changed."""

    def __init__(self, sheet: Sheet, journal: Journal, history: History) -> None:
        self.sheet = sheet
        self.history = history
        self.lock = threading.RLock()
        self.listeners: list[Callable[[list[str]], None]] = []
        self.row_of = {key: row for row, key in enumerate(sheet.keys)}
        self.order = RandomOrder(sheet.keys)
        self.order.update(history.answers, [])
        self._journal = journal

    @property
    def classes(self) -> list[str]:
        return self.history.classes

    @property
    def multi_label(self) -> bool:
        return self.history.settings["multi_label"]

    def answer_of(self, key: str) -> Answer:
        return self.history.answers.get(key, BLANK)

    def record(self, entry: JournalEntry) -> None:
        with self.lock:
            self._journal.append(entry)
            changed = self.history.apply(entry)
            self.order.update(self.history.answers, changed)
            for listener in self.listeners:
                listener(changed)

    def answer(self, key: str, answer: Answer, is_draw: bool, request: str) -> None:
        if unknown := set(answer.labels or ()).difference(self.classes):
            raise ConflictError(f"there is no class {unknown.pop()!r} any more")
        self.record({"kind": ANSWER, "request": request, "is_draw": is_draw, "answers": {key: answer.as_json()}})

    def undo(self, request: str) -> None:
        step = self.history.steps[-1]
        self.record({"kind": UNDO, "request": request, **self.fields_for({step.key: step.before})})

    def fields_for(self, answers: dict[str, Answer], listed: Sequence[str] = ()) -> JournalEntry:
        """The part of an entry that sets these answers, and adds any class that they need."""
        classes = list(dict.fromkeys([*self.classes, *listed, *names_among(answers.values())]))
        check_classes(classes)
        records = {key: answer.as_json() for key, answer in answers.items()}
        return {"answers": records} if classes == self.classes else {"answers": records, "classes": classes}

    def add_class(self, name: str, request: str) -> None:
        self._set_classes([*self.classes, tidy_name(name)], {"request": request})

    def rename_class(self, old: str, new: str, request: str) -> None:
        new = tidy_name(new)
        classes = self.classes.copy()
        classes[self._place_of(old)] = new
        self._set_classes(classes, {"request": request, "renamed": [old, new]})

    def remove_class(self, name: str, request: str) -> None:
        place = self._place_of(name)
        if self.history.counts.by_class[name]:
            raise InputError(f"some documents have the class {name!r}, so it cannot be removed")
        self._set_classes(self.classes[:place] + self.classes[place + 1 :], {"request": request})

    def _place_of(self, name: str) -> int:
        if name not in self.classes:
            raise ConflictError(f"there is no class {name!r} any more")
        return self.classes.index(name)

    def _set_classes(self, classes: list[str], fields: JournalEntry) -> None:
        check_classes(classes)
        self.record({"kind": "classes", "classes": classes, **fields})

    def file_rows(self) -> dict[str, StoredRow]:
        """Our cells for each row that has ever had an answer. The lock is held only to copy, not to format."""
        with self.lock:
            answers = self.history.answers.copy()
            serials = self.history.serials.copy()
            sample = set(self.order.keys[: self.order.reached])
        return {
            key: StoredRow(
                label=label_cell(answer.labels, self.multi_label),
                rationale=answer.rationale,
                selection=_selection(answer, key in sample),
                serial=serials[key],
            )
            for key, answer in answers.items()
        }

    def close(self) -> None:
        with self.lock:
            self._journal.close()


def _selection(answer: Answer, is_in_sample: bool) -> str:
    """A skipped draw is random too, so that `count` can warn of it. One that keeps a guess is no fair label."""
    if is_in_sample and not answer.is_prompted:
        return RANDOM
    return "" if answer.labels is None else CHOSEN
