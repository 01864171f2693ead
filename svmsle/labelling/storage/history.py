"""What a journal's entries add up to.

An entry has a `kind` and any of: `settings`, the new list of `classes`, a class that was `renamed`, rows that `moved`
to new keys, new `answers` by key, the `stamps` of edited rows, and the id of the `request` that made it.
"""

from pathlib import Path
from typing import Any, NamedTuple

from svmsle.labelling.storage.answer_counts import AnswerCounts
from svmsle.labelling.storage.answers import BLANK, Answer
from svmsle.labelling.storage.journal import JournalEntry, damaged, read_entries

# The kinds of entry that undo cares about.
ANSWER = "answer"
UNDO = "undo"


class UndoStep(NamedTuple):
    """An answer from the page that can be undone. `is_draw` says that it took a turn of the random order."""

    serial: int
    key: str
    before: Answer
    is_draw: bool


class History:
    """An entry's `serial` is its line in the journal. Rows go by their keys."""

    def __init__(self) -> None:
        self.length = 0
        self.settings: dict[str, Any] = {}
        self.classes: list[str] = []
        self.answers: dict[str, Answer] = {}
        # The entry that last changed each row, and the one that first labelled it.
        self.serials: dict[str, int] = {}
        self.first_labelled: dict[str, int] = {}
        self.counts = AnswerCounts()
        self.steps: list[UndoStep] = []
        self.requests: set[str] = set()
        self.moves: dict[str, str] = {}
        self._versions: dict[str, dict[int, Answer]] = {}

    @classmethod
    def read(cls, path: Path) -> "History":
        history = cls()
        for number, entry in enumerate(read_entries(path), 1):
            try:
                history.apply(entry)
            except (AttributeError, LookupError, TypeError, ValueError):
                raise damaged(path, number) from None
        return history

    def version(self, key: str, serial: int) -> Answer | None:
        """What a row of the file with this stamp says unless it has been edited. None if the stamp is not ours."""
        return self._versions.get(key, {}).get(serial, None if serial else BLANK)

    def apply(self, entry: JournalEntry) -> list[str]:
        """Returns the keys of the rows whose answers it set."""
        self.length += 1
        self.settings |= entry.get("settings", {})
        self.classes = entry.get("classes", self.classes)
        if "request" in entry:
            self.requests.add(entry["request"])
        renamed = self._rename(*entry["renamed"]) if "renamed" in entry else []
        if "moved" in entry:
            self._move(entry["moved"])
        if entry["kind"] == UNDO:
            self.steps.pop()
        for key, record in entry.get("answers", {}).items():
            if entry["kind"] == ANSWER:
                self.steps.append(UndoStep(self.length, key, self.answers.get(key, BLANK), entry["is_draw"]))
            self._set(key, Answer.from_json(record))
        for key, serial in entry.get("stamps", {}).items():
            # A spreadsheet that stays open saves this stamp again, and only a further change is then an edit.
            self._versions.setdefault(key, {})[serial] = self.answers[key]
        if edited := entry.get("stamps"):
            self.steps = [step for step in self.steps if step.key not in edited]
        return [*renamed, *entry.get("answers", {})]

    def _set(self, key: str, answer: Answer) -> None:
        self.counts.replace(key, self.answers.get(key, BLANK), answer)
        self.answers[key] = answer
        self.serials[key] = self.length
        self._versions.setdefault(key, {})[self.length] = answer
        if answer.labels is not None:
            self.first_labelled.setdefault(key, self.length)

    def _rename(self, old: str, new: str) -> list[str]:
        keys = [key for key, answer in self.answers.items() if old in (answer.labels or ())]
        for key in keys:
            self._set(key, self.answers[key].renamed(old, new))
        self.steps = [step._replace(before=step.before.renamed(old, new)) for step in self.steps]
        return keys

    def _move(self, moved: dict[str, str | None]) -> None:
        """A row that moves to None has left the table."""
        for old, new in moved.items():
            self.counts.replace(old, self.answers[old], BLANK)
            if new:
                self.counts.replace(new, BLANK, self.answers[old])
        tables: list[dict[str, Any]] = [self.answers, self.serials, self.first_labelled, self._versions]
        for table in tables:
            taken = {old: table.pop(old) for old in moved if old in table}
            table.update((new, taken[old]) for old, new in moved.items() if new and old in taken)
        self.steps = [step._replace(key=key) for step in self.steps if (key := moved.get(step.key, step.key))]
        self.moves = {old: key for old, new in self.moves.items() if (key := moved.get(new, new))}
        self.moves |= {old: new for old, new in moved.items() if new}
