"""Split texts into sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, overload

import numpy as np
import regex
from numpy.typing import NDArray

from svmsle.formats.tables.cells import Text
from svmsle.runtime.arrays import Mask, Offsets
from svmsle.runtime.jit import Bytes, Integers, IntegersOut, MaskOut, kernel
from svmsle.runtime.ranges import offsets_of
from svmsle.text.characters import Characters
from svmsle.text.lines import mark_lines
from svmsle.text.markup import without_any_markup, without_markup
from svmsle.text.stops import PARAGRAPH, SENTENCE, mark_stops

_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # Those of str.splitlines, which is slow to find none.
_CHINESE_OR_JAPANESE = r"[[\p{Han}\p{Hiragana}\p{Katakana}]&&\p{L}]"
_WRAPPED_WITHOUT_SPACE = regex.compile(
    rf"(?<={_CHINESE_OR_JAPANESE}|[，、])\n(?={_CHINESE_OR_JAPANESE})|(?<=\p{{L}}-)\n(?=\p{{Ll}})", regex.VERSION1
)


def _unwrapped(sentence: str) -> str:
    lines = sentence.strip().splitlines()
    if len(lines) == 1:
        return lines[0]
    return _WRAPPED_WITHOUT_SPACE.sub("", "\n".join(filter(None, map(str.strip, lines)))).replace("\n", " ")


@dataclass(frozen=True, eq=False)
class Sentences(Sequence[list[str]]):
    """Each document's sentences, cut from its text when they are asked for.

    Document d has the sentences offsets[d]:offsets[d + 1], which begin at `starts` in sources[d].
    A source that is a list holds the sentences themselves.
    """

    sources: list[Text]
    starts: NDArray[np.int64]
    offsets: Offsets

    def __len__(self) -> int:
        return len(self.sources)

    @overload
    def __getitem__(self, index: int) -> list[str]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[str]]: ...
    def __getitem__(self, index: int | slice) -> list[str] | list[list[str]]:
        if isinstance(index, slice):
            return [self[document] for document in range(len(self))[index]]
        document = range(len(self))[index]
        source = self.sources[document]
        if not isinstance(source, str):
            return list(source)
        starts = self.starts[self.offsets[document] : self.offsets[document + 1]].tolist()
        tidied = _unwrapped if any(map(source.__contains__, _LINE_BREAKS)) else str.strip
        return [tidied(source[start:stop]) for start, stop in pairwise([*starts, len(source)])]

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.__getitem__, range(len(self)))

    def at(self, numbers: NDArray[np.int64]) -> list[str]:
        """Some sentences alone, by their numbers among those of all the documents."""
        documents = self.offsets.searchsorted(numbers, side="right") - 1
        indexes = numbers - self.offsets[documents]
        is_last = numbers + 1 == self.offsets[documents + 1]
        stops = np.where(is_last, np.iinfo(np.int64).max, self.starts.take(numbers + 1, mode="clip"))
        sources = map(self.sources.__getitem__, documents.tolist())
        places = zip(sources, indexes.tolist(), self.starts[numbers].tolist(), stops.tolist(), strict=True)
        return [
            _unwrapped(source[start:stop]) if isinstance(source, str) else source[index]
            for source, index, start, stop in places
        ]


class SplitBatch(NamedTuple):
    """A batch of documents, where each sentence is characters.codes[starts[i]:stops[i]]."""

    sentences: Sentences
    characters: Characters
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    paragraph_starts: Mask


@kernel
def _list_sentences(
    marks: Bytes,
    marked: Integers,
    text_starts: Integers,
    text_stops: Integers,
    is_given: Bytes,
    starts: IntegersOut,
    stops: IntegersOut,
    places: IntegersOut,
    paragraph_starts: MaskOut,
    offsets: IntegersOut,
) -> None:
    """`places` gets each sentence's start within its text, and `offsets` each text's range of sentences.

    `marked` lists the characters that have any marks.
    """
    count = offsets[0] = passed = 0
    for text in range(len(text_starts)):
        start, stop = text_starts[text], text_stops[text]
        if is_given[text]:
            starts[count] = start
            stops[count] = stop
            places[count] = 0
            paragraph_starts[count] = False
            count += 1
        else:
            while passed < len(marked) and marked[passed] < stop:
                at = marked[passed]
                passed += 1
                if at >= start and marks[at] & SENTENCE:
                    if count > offsets[text]:
                        stops[count - 1] = at
                    starts[count] = at
                    stops[count] = stop
                    places[count] = at - start
                    paragraph_starts[count] = marks[at] & PARAGRAPH != 0
                    count += 1
        offsets[text + 1] = count


def _as_texts(documents: Sequence[Any]) -> tuple[list[Text], list[str], Mask, Offsets]:
    """The documents without markup, then their strings, whether each is a given sentence, and each one's range."""
    if set(map(type, documents)) == {str}:  # The commonest case needs no lists of parts.
        texts = without_any_markup(documents)
        return list(texts), texts, np.zeros(len(texts), np.bool_), np.arange(len(texts) + 1)
    sources = [without_markup(document) if isinstance(document, str) else list(document) for document in documents]
    parts = [[source] if isinstance(source, str) else source for source in sources]
    lengths = np.array(list(map(len, parts)), np.int64)
    is_given = np.array([not isinstance(source, str) for source in sources], np.bool_).repeat(lengths)
    return list(sources), list(chain.from_iterable(parts)), is_given, offsets_of(lengths)


def split(documents: Sequence[Text], language: str) -> SplitBatch:
    """Find the sentences of some documents. One that is a list is taken to be split already."""
    sources, texts, is_given, text_offsets = _as_texts(documents)
    characters = Characters.of(texts)
    unsplit = characters._replace(starts=characters.starts[~is_given], stops=characters.stops[~is_given])
    marks = mark_stops(unsplit, language)
    mark_lines(*unsplit, marks)

    (marked,) = (marks != 0).nonzero()
    most = len(marked) + len(texts)
    starts, stops, places = (np.empty(most, np.int64) for _ in range(3))
    paragraph_starts = np.empty(most + 1, np.bool_)
    offsets = np.empty(len(texts) + 1, np.int64)
    bounds = characters.starts, characters.stops
    _list_sentences(marks, marked, *bounds, is_given.view(np.uint8), starts, stops, places, paragraph_starts, offsets)
    count = offsets[-1]
    offsets = offsets[text_offsets]
    paragraph_starts[offsets] = True
    sentences = Sentences(sources, places[:count], offsets)
    return SplitBatch(sentences, characters, starts[:count], stops[:count], paragraph_starts[:count])


def joined(batches: Sequence[Sentences]) -> Sentences:
    if len(batches) == 1:
        return batches[0]
    return Sentences(
        [source for batch in batches for source in batch.sources],
        np.concatenate([batch.starts for batch in batches]),
        offsets_of(np.concatenate([np.diff(batch.offsets) for batch in batches])),
    )
