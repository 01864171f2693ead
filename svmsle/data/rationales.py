"""Find the sentences that a reader's marks point to."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from svmsle.data.classes import Classes
from svmsle.data.codes import as_literal
from svmsle.data.documents import sentences_of
from svmsle.data.examples import Examples
from svmsle.data.labels import is_missing
from svmsle.errors import InputError
from svmsle.runtime.arrays import Mask, Offsets

_INDEXES = re.compile(r"[\d\s,;|.\[\]]*")
# No passage holds a mark that could open another, so each character is read once. An apostrophe opens none.
_QUOTATION = re.compile(r""""([^"]++)"|“([^“”]++)”|«([^«»]++)»|(?<![\w\\])'((?:[^']|(?<=[\w\\])')+?)'(?=, |\]|$)""")
_END = ""  # Where a passage ends in a tree of words.


class RationaleError(InputError):
    """A mark fits nothing in the document with the number `document`."""

    def __init__(self, cause: str, document: int = 0) -> None:
        super().__init__(cause, document)
        self.cause = cause
        self.document = document

    def __str__(self) -> str:
        return f"document {self.document}: {self.cause}"


def rationales_of(
    cells: Sequence[Any],
    examples: Examples,
    sources: Sequence[Any] | None,
    as_entry: Callable[[Any], Any] | None = None,
) -> Mask:
    """The marked sentences of the examples. A table's cells need `as_entry`, and Python's are entries already."""
    if not examples.classes.are_codes:
        entries = list(map(as_entry, cells)) if as_entry else cells
        return rationale_mask(entries, examples.documents.offsets, sentences_of(examples.documents), sources)
    if as_entry:
        return _rationales_by_code(list(map(as_literal, cells)), examples, sources, as_entry)
    return _rationales_by_code(cells, examples, sources, lambda entry: entry)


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
    text = _SearchedText(sentences or [])
    found = text.quoted(passages)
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


def _lines(source: Any, text: "_SearchedText") -> list[list[int]] | None:
    """The sentences of each line, if the text is written with one line after another and no paragraphs."""
    lines = source.strip().splitlines() if isinstance(source, str) else []
    if len(lines) < 2 or not all(map(str.strip, lines)):
        return None
    words = [text.words_seen_in(line) for line in lines]
    if list(chain.from_iterable(words)) != text.words:  # Markup that spans lines was dropped.
        return None
    stops = np.cumsum(list(map(len, words))).tolist()
    return [sorted(set(text.owners[start:stop])) for start, stop in zip([0, *stops], stops, strict=False)]


class _SearchedText:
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

    def quoted(self, passages: list[str]) -> list[int]:
        """The sentences that passages overlap. Each may be several passages, in quotation marks."""
        found = self._find(passages)
        parts_of = {
            passage: ["".join(groups) for groups in _QUOTATION.findall(passage)]
            for passage in passages
            if passage not in found
        }
        found |= self._find(chain.from_iterable(parts_of.values()))
        for passage, parts in parts_of.items():
            if not parts or any(part not in found for part in parts):
                raise RationaleError(f"the rationale {passage[:60]!r} is not a passage of its text")
        return list(chain.from_iterable(found.values()))

    def _find(self, passages: Iterable[str]) -> dict[str, list[int]]:
        """For each passage that occurs, the sentences that equal it, or else those of its first occurrence."""
        words_of = {passage: tuple(self.words_seen_in(passage)) for passage in passages}
        sentences_of: dict[tuple[str, ...], list[int]] = {}
        for index, sentence in enumerate(self.sentences):
            sentences_of.setdefault(tuple(sentence), []).append(index)
        sentences_of[()] = []
        for words, start in _first_places(set(words_of.values()).difference(sentences_of), self.words).items():
            sentences_of[words] = self.owners[start : start + len(words)]
        return {passage: sentences_of[words] for passage, words in words_of.items() if words in sentences_of}


def _first_places(passages: set[tuple[str, ...]], words: list[str]) -> dict[tuple[str, ...], int]:
    """Where each passage first starts. As a tree of their words, all are sought in one pass."""
    tree: dict[str, Any] = {}
    for passage in passages:
        branch = tree
        for word in passage:
            branch = branch.setdefault(word, {})
        branch[_END] = passage
    starts: dict[tuple[str, ...], int] = {}
    for start in range(len(words)):
        if len(starts) == len(passages):
            break
        branch = tree
        at = start
        while at < len(words) and words[at] in branch:
            branch = branch[words[at]]
            at += 1
            if _END in branch:
                starts[branch.pop(_END)] = start
    return starts


def _rationales_by_code(
    entries: Sequence[Any], examples: Examples, sources: Sequence[Any] | None, as_entry: Callable[[Any], Any]
) -> Mask:
    """A column of marks for each code. An entry is a dict from codes to marks, or marks for a lone code."""
    if len(entries) != len(examples):
        raise InputError(f"there are rationales for {len(entries):,} documents, not {len(examples):,}")
    codes = examples.classes
    by_code: list[list[Any]] = [[None] * len(entries) for _ in codes.names]
    for document, entry in enumerate(entries):
        present = np.flatnonzero(examples.targets[document] > 0).tolist()
        if not isinstance(entry, Mapping) and _items(as_entry(entry)) and len(present) != 1:
            cause = f"it has {len(present)} labels, so its rationale must say which it is for"
            raise RationaleError(f'{cause}, as in {{"{codes.names[0]}": "a passage"}}', document)
        by_name = entry if isinstance(entry, Mapping) else {codes.names[code]: entry for code in present}
        for name, marks in by_name.items():
            if _items(as_entry(marks)):
                (code,) = Classes.targets(codes, [name]).tolist()
                if code not in present:
                    raise RationaleError(f"it has a rationale for {name!r}, which is not one of its labels", document)
                by_code[code][document] = as_entry(marks)
    sentences = sentences_of(examples.documents)
    return np.column_stack([rationale_mask(marks, examples.documents.offsets, sentences, sources) for marks in by_code])
