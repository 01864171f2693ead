"""Which document comes next, and what an answer from the page does."""

from collections.abc import Sequence

from svmsle.errors import InputError
from svmsle.labelling.learning.adviser import Adviser
from svmsle.labelling.learning.messages import Guess
from svmsle.labelling.marks import Marks, SplitText, marks_of, rationale_cell, split_text
from svmsle.labelling.storage.answers import Answer
from svmsle.labelling.storage.store import ConflictError, Store

# One document in this many is the next of the random order.
DRAW_EVERY = 4


class Session:
    """All tabs share it, so they show the same document, and so does a reload. Callers hold the store's lock."""

    def __init__(self, store: Store, adviser: Adviser) -> None:
        self.store = store
        self.adviser = adviser
        self._current: str | None = None
        store.listeners.append(self._move_on)

    def current(self) -> str | None:
        """The key of the document to label, or None if none is left."""
        self._current = self._current or self._choose()
        return self._current

    def _choose(self) -> str | None:
        store = self.store
        order = store.order
        counts = store.history.counts
        if counts.labelled + len(counts.skipped) >= len(order.keys):
            return None
        is_due = not any(step.is_draw for step in store.history.steps[1 - DRAW_EVERY :])
        # New rows in DATA can come before drawn ones, which then count only when the gap is closed.
        has_gap = not all(map(order.includes, counts.drawn))
        if not (is_due or has_gap):
            for row in self.adviser.knowledge.suggestions:
                answer = store.answer_of(store.sheet.keys[row])
                if answer.labels is None and not answer.is_skipped:
                    return store.sheet.keys[row]
        return order.next

    def is_blind(self, key: str) -> bool:
        """Whether the row is in the random sample or next to join it. Such a row is never shown with a guess."""
        return self.store.order.includes(key) or key == self.store.order.next

    def showable(self, key: str, guess: Guess | None) -> Guess | None:
        """A guess from before a class was renamed is dropped."""
        is_current = guess is not None and set(guess.labels) <= set(self.store.classes)
        return guess if is_current and not self.is_blind(key) else None

    def split(self, key: str) -> SplitText:
        return split_text(self._text(key), self.store.history.settings["language"])

    def marks(self, key: str, sentences: list[str]) -> Marks:
        return marks_of(self.store.answer_of(key), self._text(key), sentences, self.store.multi_label)

    def label(
        self, key: str, serial: int, labels: Sequence[str], marks: Marks, guessed: bool, reviewed: bool, request: str
    ) -> None:
        """`serial` is that of the row's answer as the page knew it. `guessed` says that a guess in view was taken."""
        store = self.store
        before = self._unchanged_answer(key, serial)
        if len(set(labels)) != len(labels) or not (store.multi_label or len(labels) == 1):
            raise InputError("a document takes one label")
        sentences = self.split(key).sentences
        marks = {name: sorted(marks[name]) for name in labels if marks.get(name)}
        is_same = set(labels) == set(before.labels or ()) and marks == self.marks(key, sentences)
        is_draw = key == store.order.next and not guessed and not reviewed
        answer = Answer(
            labels=tuple(labels),
            # A rationale that was written in a spreadsheet may quote less than a sentence.
            rationale=before.rationale if is_same else rationale_cell(marks, sentences, store.multi_label),
            is_drawn=before.is_drawn or is_draw,
            is_prompted=(guessed or before.is_prompted) and not (is_draw or store.order.includes(key)),
            is_checked=reviewed,
        )
        store.answer(key, answer, is_draw, request)

    def skip(self, key: str, serial: int, request: str) -> None:
        """A row that has a label keeps it."""
        before = self._unchanged_answer(key, serial)
        is_draw = key == self.store.order.next
        answer = before._replace(is_drawn=before.is_drawn or is_draw, is_skipped=before.labels is None)
        self.store.answer(key, answer, is_draw, request)

    def undo(self, serial: int, request: str) -> str:
        """Returns the row's key. `serial` is that of the answer which the page means to take back."""
        steps = self.store.history.steps
        if not steps or steps[-1].serial != serial:
            raise ConflictError("only the latest answer can be undone, and there has been another since")
        key = steps[-1].key
        self.store.undo(request)
        if self.store.answer_of(key).labels is None or key == self.store.order.next:
            self._current = key
        return key

    def _move_on(self, changed: list[str]) -> None:
        if self._current in changed:
            self._current = None

    def _unchanged_answer(self, key: str, serial: int) -> Answer:
        if serial != self.store.history.serials.get(key, 0):
            raise ConflictError("this document was answered meanwhile, in another tab or in the file")
        return self.store.answer_of(key)

    def _text(self, key: str) -> str:
        return self.store.sheet.texts[self.store.row_of[key]]
