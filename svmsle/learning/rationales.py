"""Find the sentences that a reader's marks point to."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from svmsle.engine.corpus import Offsets
from svmsle.engine.jit import Mask
from svmsle.errors import InputError

_INDEXES = re.compile(r"[\d\s,;.\[\]]*")
_QUOTATION = re.compile(r'"([^"]+)"|“([^”]+)”|«([^»]+)»')


class RationaleError(InputError):
    """A mark fits nothing in the document with the number `document`."""

    def __init__(self, cause: str, document: int = 0) -> None:
        super().__init__(cause, document)
        self.cause, self.document = cause, document

    def __str__(self) -> str:
        return f"document {self.document}: {self.cause}"


def rationale_mask(
    entries: Sequence[Any],
    offsets: Offsets,
    sentences: Sequence[list[str] | None],
    sources: Sequence[Any] | None = None,
) -> Mask:
    """Mark the sentences that each document's entry names.

    An entry is None, a quoted passage, a list of passages or of indexes from 0, or a 0 or 1 for each sentence.
    `sources` are the texts as they were given. Where one has a sentence to a line, indexes and masks count its lines.
    """
    if len(entries) != len(offsets) - 1:
        raise InputError(f"there are rationales for {len(entries):,} documents, not {len(offsets) - 1:,}")
    mask = np.zeros(offsets[-1], np.bool_)
    for document, entry in enumerate(entries):
        items = list(entry) if np.iterable(entry) and not isinstance(entry, str) else [entry]
        if items := [item for item in items if isinstance(item, str) or str(item) not in ("None", "nan", "<NA>")]:
            own = mask[offsets[document] : offsets[document + 1]]
            try:
                own[_marked(items, len(own), sentences[document], sources[document] if sources else None)] = True
            except RationaleError as error:
                raise RationaleError(error.cause, document) from None
    return mask


def from_cell(cell: Any) -> Any:
    """A table's cell holds a list, numbers as people type them, or passages on lines of their own or between bars."""
    if isinstance(cell, str | int | float) and _INDEXES.fullmatch(str(cell)):
        return [float(index) for index in re.findall(r"\d+(?:\.\d+)?", str(cell))]
    return re.split(r"[\n|]", cell) if isinstance(cell, str) else cell


def _marked(items: list[Any], count: int, sentences: list[str] | None, source: Any) -> list[int]:
    passages = [item for item in items if isinstance(item, str)]
    numbers = [item for item in items if not isinstance(item, str)]
    if sentences is None:
        if passages:
            raise RationaleError(f"the rationale {passages[0]!r} is a passage, but the document has no text")
        return _indexes(numbers, count, "sentences")
    text = _Text(sentences)
    found = [index for passage in passages for index in text.quoted(passage)]
    lines = _lines(source, text) if numbers else None
    # A mask says by its length whether it is for lines or for sentences.
    if lines is None or (_is_mask(numbers, count) and len(lines) != count):
        return found + _indexes(numbers, count, "sentences")
    return found + [index for line in _indexes(numbers, len(lines), "lines") for index in lines[line]]


def _is_mask(numbers: list[Any], count: int) -> bool:
    """[0] and [0, 1] are indexes. No other list of 0s and 1s, one for each sentence, could be."""
    if len(numbers) != count or not all(isinstance(item, Real | np.bool_) and item in (0, 1) for item in numbers):
        return False
    return any(isinstance(item, bool | np.bool_) for item in numbers) or numbers not in ([0], [0, 1])


def _indexes(numbers: list[Any], count: int, unit: str) -> list[int]:
    if _is_mask(numbers, count):
        return [index for index, flag in enumerate(numbers) if flag]
    is_flags = len(numbers) > 2 and all(isinstance(item, Real) and item in (0, 1) for item in numbers)
    if is_flags or any(isinstance(item, bool | np.bool_) for item in numbers):
        raise RationaleError(f"the rationale is a mask of length {len(numbers)}, but there are {count} {unit}")
    for item in numbers:
        if not (isinstance(item, Real) and item in range(count)):
            raise RationaleError(f"the rationale {item!r} is not the index of one of its {count} {unit}, from 0")
    return [int(item) for item in numbers]


def _lines(source: Any, text: "_Text") -> list[list[int]] | None:
    """The sentences of each line, if the text is written with one line after another and no paragraphs."""
    lines = source.strip().splitlines() if isinstance(source, str) else []
    if len(lines) < 2 or not all(map(str.strip, lines)):
        return None
    words = [text.words_of(line) for line in lines]
    if [word for own in words for word in own] != text.words:  # Markup was dropped.
        return None
    stops = np.cumsum(list(map(len, words))).tolist()
    return [sorted(set(text.owners[start:stop])) for start, stop in zip([0, *stops], stops, strict=False)]


class _Text:
    """A document's words, without punctuation, and the sentence of each."""

    def __init__(self, sentences: list[str]) -> None:
        self.sentences = list(map(self.words_of, sentences))
        self.words = [word for own in self.sentences for word in own]
        self.owners = [index for index, own in enumerate(self.sentences) for _ in own]

    @staticmethod
    def words_of(text: str) -> list[str]:
        from svmsle.text.tokens import words_of  # Feature files need no text library.

        return [word for word in words_of(text.replace("'", " ").replace("’", " ")) if word[0].isalnum()]

    def quoted(self, passage: str) -> list[int]:
        """The sentences that a passage overlaps. It may be several passages, each in quotation marks."""
        found = self._find(passage)
        if found is not None:
            return found
        parts = [self._find("".join(groups)) for groups in _QUOTATION.findall(passage)]
        if not parts or None in parts:
            raise RationaleError(f"the rationale {passage[:60]!r} is not a passage of its text")
        return [index for part in parts for index in part or ()]

    def _find(self, passage: str) -> list[int] | None:
        wanted = self.words_of(passage)
        if not wanted:
            return []
        if wanted in self.sentences:
            return [index for index, own in enumerate(self.sentences) if own == wanted]
        spaced = " ".join(["", *self.words, ""])
        at = spaced.find(" ".join(["", *wanted, ""]))
        if at < 0:
            return None
        first = spaced.count(" ", 0, at)
        return sorted(set(self.owners[first : first + len(wanted)]))
