"""What the page is told, as plain values. Callers hold the store's lock."""

import os
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from svmsle.labelling.learning.messages import Guess
from svmsle.labelling.session import Session
from svmsle.labelling.storage.answers import Answer
from svmsle.labelling.storage.mirror import Mirror
from svmsle.labelling.word_search import Query

View = dict[str, Any]

_LONGEST_DETAIL = 500
_SENTENCES_IN_A_RESULT = 3
_MOST_LISTED = 50


def status(session: Session, mirror: Mirror, has_encoder: bool) -> View:
    store = session.store
    history = store.history
    knowledge = session.adviser.knowledge
    counts = history.counts
    step = history.steps[-1] if history.steps else None
    return {
        "serial": history.length,
        "file": os.path.basename(mirror.path),
        "language": history.settings["language"],
        "multiLabel": store.multi_label,
        "classes": [{"name": name, "count": counts.by_class[name]} for name in store.classes],
        "total": len(store.order.keys),
        "labelled": counts.labelled,
        "skipped": len(counts.skipped),
        "marked": counts.marked,
        "random": store.order.reached - sum(map(store.order.includes, counts.skipped)),
        "last": step and {"serial": step.serial, "labels": store.answer_of(step.key).labels},
        "trainedOn": knowledge.trained_on,
        "encoded": knowledge.encoded if has_encoder else None,
        "isChecking": knowledge.is_checking,
        "score": knowledge.score,
        "modelProblem": knowledge.problem,
        "fileProblem": mirror.problem,
        "notes": mirror.notes,
    }


def document(session: Session, key: str | None) -> View | None:
    if key is None:
        return None
    store = session.store
    row = store.row_of[key]
    answer = store.answer_of(key)
    sentences, paragraph_starts = session.split(key)
    # The earlier label was the model's guess, so it is as much a hint as the guess would be.
    is_asked_again = key == store.order.next and answer.labels is not None
    return {
        "key": key,
        "serial": store.history.serials.get(key, 0),
        "number": row + 1,
        "sentences": sentences,
        "paragraphStarts": paragraph_starts,
        "details": [(name, _shortened(cell)) for name, cell in store.sheet.details(row)],
        "labels": None if is_asked_again else answer.labels,
        "marks": {} if is_asked_again else session.marks(key, sentences),
        "isRandom": session.is_blind(key),
        "isAskedAgain": is_asked_again,
        "guess": guess(session, key, session.adviser.knowledge.suggestions.get(row)),
    }


def guess(session: Session, key: str, found: Guess | None) -> View | None:
    shown = session.showable(key, found)
    return shown._asdict() if shown else None


def review(session: Session) -> View:
    """A suspect is dropped once its label has been changed or confirmed."""
    store = session.store
    found = session.adviser.knowledge.review
    suspects = [
        suspect
        for suspect in (found.suspects if found else ())
        if _is_open(store.answer_of(store.sheet.keys[suspect.row]), suspect.labels)
        and set(suspect.rival) <= set(store.classes)
        and store.sheet.keys[suspect.row] != store.order.next
    ]
    return {
        "checked": found.checked if found else 0,
        "count": len(suspects),
        "suspects": [
            suspect._asdict() | {"document": document(session, store.sheet.keys[suspect.row])}
            for suspect in suspects[:_MOST_LISTED]
        ],
    }


def _is_open(answer: Answer, labels: Sequence[str]) -> bool:
    return answer.labels == labels and not answer.is_checked


def progress(session: Session) -> View:
    store = session.store
    skipped = sorted(store.history.counts.skipped, key=lambda key: store.order.turns.get(key, 0))
    return {
        "curve": session.adviser.knowledge.curve,
        "skipped": [result(session, store.row_of[key]) for key in skipped[:_MOST_LISTED]],
        "skippedRandom": sum(map(store.order.includes, skipped)),
    }


def result(session: Session, row: int, query: Query | None = None, nearest: int | None = None) -> View:
    """A few sentences of a document, each cut so that every second piece is a hit."""
    key = session.store.sheet.keys[row]
    sentences = session.split(key).sentences
    cut = [query.pieces(sentence) if query else [sentence] for sentence in sentences]
    if nearest is not None:
        cut[nearest] = ["", sentences[nearest], ""]
    return {
        "key": key,
        "number": row + 1,
        "labels": session.store.answer_of(key).labels,
        "isRandom": session.is_blind(key),
        "sentences": _excerpt(cut),
    }


def _excerpt(sentences: list[list[str]]) -> list[list[str]]:
    """Those with hits and, if there is room, those around the first of them. An ellipsis stands for the rest."""
    hits = [index for index, pieces in enumerate(sentences) if len(pieces) > 1][:_SENTENCES_IN_A_RESULT] or [0]
    nearest_first = sorted(range(len(sentences)), key=lambda index: (index not in hits, abs(index - hits[0])))
    shown = set(nearest_first[:_SENTENCES_IN_A_RESULT])
    runs = groupby(range(len(sentences)), shown.__contains__)
    return [
        pieces for is_shown, run in runs for pieces in ([sentences[index] for index in run] if is_shown else [["…"]])
    ]


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_DETAIL else cell[:_LONGEST_DETAIL] + "…"
