"""Find the sentences that a reader's marks point to."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from svmsle.data.labels import is_missing
from svmsle.errors import InputError
from svmsle.runtime.arrays import Mask, Offsets

_INDEXES = re.compile(r"[\d\s,;.\[\]]*")
_QUOTATION = re.compile(r'"([^"]+)"|“([^”]+)”|«([^»]+)»|(?<!\w)\'(.+?)\'(?=, |\]|$)')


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
    marks = list(map(_items, entries))
    are_masks = _are_masks([[item for item in items if not isinstance(item, str)] for items in marks])
    for document, items in enumerate(marks):
        if items:
            own, source = mask[offsets[document] : offsets[document + 1]], sources[document] if sources else None
            try:
                own[_marked(items, len(own), sentences[document], source, are_masks)] = True
            except RationaleError as error:
                raise RationaleError(error.cause, document) from None
    return mask


def from_cell(cell: Any) -> Any:
    """A table's cell holds a list, numbers as people type them, or passages on lines of their own or between bars."""
    if isinstance(cell, str) and is_missing(cell):
        return None
    if isinstance(cell, str | int | float) and _INDEXES.fullmatch(str(cell)):
        return [float(index) for index in re.findall(r"\d+(?:\.\d+)?", str(cell))]
    return re.split(r"[\n|]", cell) if isinstance(cell, str) else cell


def has_numbers(entry: Any) -> bool:
    return not all(isinstance(item, str) for item in _items(entry))


def _items(entry: Any) -> list[Any]:
    items = list(entry) if np.iterable(entry) and not isinstance(entry, str) else [entry]
    return [item for item in items if isinstance(item, str) or str(item) not in ("None", "nan", "<NA>")]


def _marked(items: list[Any], count: int, sentences: list[str] | None, source: Any, are_masks: bool) -> list[int]:
    passages = [item for item in items if isinstance(item, str)]
    numbers = [item for item in items if not isinstance(item, str)]
    is_mask = _is_mask(numbers, count, are_masks)
    if sentences is None:
        if passages:
            raise RationaleError(f"the rationale {passages[0]!r} is a passage, but the document has no text")
        return _indexes(numbers, is_mask, count, "sentences")
    text = _Text(sentences)
    found = [index for passage in passages for index in text.quoted(passage)]
    lines = _lines(source, text) if numbers else None
    # A mask says by its length whether it is for lines or for sentences.
    if lines is None or (is_mask and len(numbers) == count != len(lines)):
        return found + _indexes(numbers, is_mask, count, "sentences")
    chosen = _indexes(numbers, _is_mask(numbers, len(lines), are_masks), len(lines), "lines")
    return found + [index for line in chosen for index in lines[line]]


def _are_flags(numbers: list[Any]) -> bool:
    return all(isinstance(item, Real | np.bool_) and item in (0, 1) for item in numbers)


def _are_masks(lists: list[list[Any]]) -> bool:
    """Whether all the documents' numbers are 0 or 1, and some are in an order that indexes would not have."""
    return all(map(_are_flags, lists)) and any(own != sorted(set(own)) for own in lists)


def _is_mask(numbers: list[Any], count: int, are_masks: bool) -> bool:
    """[0], [0, 1] and [1, 0] could be a mask or indexes, so they are read as the other documents' numbers are."""
    if not _are_flags(numbers):
        return False
    has_repeats = len(set(numbers)) < len(numbers)
    if has_repeats or any(isinstance(item, bool | np.bool_) for item in numbers):
        return True
    return len(numbers) == count and (are_masks or numbers == [1])


def _indexes(numbers: list[Any], is_mask: bool, count: int, unit: str) -> list[int]:
    if is_mask:
        if len(numbers) != count:
            raise RationaleError(f"the rationale is a mask of length {len(numbers)}, but there are {count} {unit}")
        return [index for index, flag in enumerate(numbers) if flag]
    for item in numbers:
        if not (isinstance(item, Real) and item in range(count)):
            raise RationaleError(f"the rationale {item!r} is not the index of one of its {count} {unit}, from 0")
    return [int(item) for item in numbers]


def _lines(source: Any, text: "_Text") -> list[list[int]] | None:
    """The sentences of each line, if the text is written with one line after another and no paragraphs."""
    lines = source.strip().splitlines() if isinstance(source, str) else []
    if len(lines) < 2 or not all(map(str.strip, lines)):
        return None
    words = [text.words_seen_in(line) for line in lines]
    if [word for own in words for word in own] != text.words:  # Markup that spans lines was dropped.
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

    @classmethod
    def words_seen_in(cls, source: str) -> list[str]:
        from svmsle.text.markup import without_markup

        return cls.words_of(without_markup(source))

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
        wanted = self.words_seen_in(passage)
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
