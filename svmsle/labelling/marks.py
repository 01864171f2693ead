"""A document's sentences, and the rationale cell that quotes the marked ones."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from svmsle.data import rationales
from svmsle.data.codes import as_literal
from svmsle.errors import InputError
from svmsle.labelling.storage.answers import Answer, json_cell
from svmsle.text.markup import without_markup
from svmsle.text.sentences import split

# For each label, the indexes of the sentences that are its reason.
Marks = Mapping[str, Sequence[int]]

# A reader of rationales parts passages at these, and looks for markup in them once more.
_SEPARATORS = re.compile(r"[|\r\n]")
_MARKUP_SIGNS = re.compile(r"[<>&\\]")


class SplitText(NamedTuple):
    sentences: list[str]
    paragraph_starts: list[int]


def split_text(text: str, language: str) -> SplitText:
    found = split([text], language)
    return SplitText(found.sentences[0], np.flatnonzero(found.paragraph_starts).tolist())


def rationale_cell(marks: Marks, sentences: Sequence[str], multi_label: bool) -> str:
    """Quotations outlast a change in how texts are split, which indexes would not."""
    if any(index not in range(len(sentences)) for indexes in marks.values() for index in indexes):
        raise InputError("a mark is on no sentence of the document")
    quoted = {
        label: [_quotation(sentences[index]) for index in sorted(set(indexes))]
        for label, indexes in marks.items()
        if indexes
    }
    if multi_label:
        return json_cell(quoted) if quoted else ""
    # Without its quotation marks, the sentence "5." would be read as an index.
    return "\n".join(f"“{passage}”" for passages in quoted.values() for passage in passages)


def _quotation(sentence: str) -> str:
    passage = _SEPARATORS.sub(" ", sentence)
    return passage if without_markup(passage) == passage else _MARKUP_SIGNS.sub(" ", passage)


def marks_of(answer: Answer, text: str, sentences: list[str], multi_label: bool) -> Marks:
    """As `train` reads the cell. One that an edit has spoilt marks nothing here, and `train` names its row."""
    if not (answer.rationale and answer.labels):
        return {}
    cell = as_literal(answer.rationale) if multi_label else answer.rationale
    by_label = cell if isinstance(cell, dict) else {answer.labels[0]: cell}
    return {label: _marked(by_label[label], text, sentences) for label in answer.labels if label in by_label}


def _marked(cell: Any, text: str, sentences: list[str]) -> list[int]:
    try:
        mask = rationales.rationale_mask(
            [rationales.from_cell(cell)], np.array([0, len(sentences)]), [sentences], [text]
        )
    except rationales.RationaleError:
        return []
    return np.flatnonzero(mask).tolist()
