"""Find the sentences that a reader's marks point to."""

import re
from collections.abc import Sequence
from itertools import chain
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
        self.cause = cause
        self.document = document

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
    `sources` are the texts as they were given. Where one has a sentence to a line, indexes count its lines.
    """
    if len(entries) != len(offsets) - 1:
        raise InputError(f"there are rationales for {len(entries):,} documents, not {len(offsets) - 1:,}")
    mask = np.zeros(offsets[-1], np.bool_)
    marks = list(map(_items, entries))
    counts = np.diff(offsets).tolist()
    numbers = [[item for item in items if not isinstance(item, str)] for items in marks]
    are_masks = all(map(_are_flags, numbers)) and any(map(_shows_masks, numbers, counts))
    for document, items in enumerate(marks):
        if items:
            source = sources[document] if sources else None
            try:
                marked = _marked(items, counts[document], sentences[document], source, are_masks)
            except RationaleError as error:
                raise RationaleError(error.cause, document) from None
            mask[offsets[document] : offsets[document + 1]][marked] = True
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
    if passages and sentences is None:
        raise RationaleError(f"the rationale {passages[0]!r} is a passage, but the document has no text")
    text = _Text(sentences or [])
    found = [index for passage in passages for index in text.quoted(passage)]
    if not numbers:
        return found
    if are_masks or _is_mask(numbers):
        if len(numbers) != count:
            raise RationaleError(f"the rationale is a mask of length {len(numbers)}, but there are {count} sentences")
        return found + [index for index, flag in enumerate(numbers) if flag]
    if lines := _lines(source, text):
        return found + [index for line in _indexes(numbers, len(lines), "lines") for index in lines[line]]
    return found + _indexes(numbers, count, "sentences")


def _are_flags(numbers: list[Any]) -> bool:
    return all(isinstance(item, Real | np.bool_) and item in (0, 1) for item in numbers)


def _is_mask(numbers: list[Any]) -> bool:
    """Indexes would not repeat, or be booleans."""
    has_booleans = any(isinstance(item, bool | np.bool_) for item in numbers)
    return _are_flags(numbers) and (has_booleans or len(set(numbers)) < len(numbers))


def _shows_masks(flags: list[Any], count: int) -> bool:
    """[0] and [0, 1] could be masks or indexes, so it takes another document to tell."""
    return _is_mask(flags) or (len(flags) == count and flags != list(range(count)))


def _indexes(numbers: list[Any], count: int, unit: str) -> list[int]:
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
    if list(chain.from_iterable(words)) != text.words:  # Markup that spans lines was dropped.
        return None
    stops = np.cumsum(list(map(len, words))).tolist()
    return [sorted(set(text.owners[start:stop])) for start, stop in zip([0, *stops], stops, strict=False)]


class _Text:
    """A document's words, without punctuation, and the sentence of each."""

    def __init__(self, sentences: list[str]) -> None:
        self.sentences = list(map(self.words_of, sentences))
        self.words = list(chain.from_iterable(self.sentences))
        self.owners = [index for index, words in enumerate(self.sentences) for _ in words]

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
            return [index for index, words in enumerate(self.sentences) if words == wanted]
        spaced = " ".join(["", *self.words, ""])
        at = spaced.find(" ".join(["", *wanted, ""]))
        if at < 0:
            return None
        first = spaced.count(" ", 0, at)
        return sorted(set(self.owners[first : first + len(wanted)]))
