"""Documents as sentences of numbered words."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, count, islice, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from svmsle.runtime import parallel
from svmsle.runtime.arrays import Mask, Offsets
from svmsle.runtime.ranges import gather, offsets_of
from svmsle.text import kernels
from svmsle.text.characters import JOINS, TOKEN, folded, traits_of
from svmsle.text.pieces import PieceTable
from svmsle.text.sentences import Sentences, SplitBatch, Text, joined, split

__all__ = ["Text", "Texts", "is_word", "word_places", "words_of"]

_BATCH = 1 << 19  # Characters.


def words_of(text: str) -> list[str]:
    if text.isascii() and text.isalnum():  # By far the commonest case, and the pattern is slow.
        return [text.lower()]
    return TOKEN.findall(folded(text))


@lru_cache(1 << 17)
def is_word(token: str) -> bool:
    """Anything but punctuation and shapes."""
    return token[0].isalnum() or unicodedata.category(token[0])[0] != "P"


def word_places(sentence: str) -> list[tuple[int, int]]:
    """The start and stop in a sentence of each of its tokens. Those of one character, such as ½, share its place."""
    whole = folded(sentence)
    if whole == sentence.lower() and len(whole) == len(sentence):
        return [token.span() for token in TOKEN.finditer(whole)]
    edges = [at for at, character in enumerate(sentence) if at == 0 or not traits_of(character) & JOINS]
    origins: list[tuple[int, int]] = []
    for start, stop in pairwise([*edges, len(sentence)]):
        length = len(folded(sentence[start:stop]))
        origins += pairwise(range(start, stop + 1)) if length == stop - start else [(start, stop)] * length
    return [(origins[token.start()][0], origins[token.end() - 1][1]) for token in TOKEN.finditer(whole)]


class _Batch(NamedTuple):
    """Sentence i consists of the pieces whose numbers are uses[spans[i]:spans[i + 1]]."""

    sentences: Sentences
    paragraph_starts: Mask
    uses: NDArray[np.unsignedinteger]
    spans: Offsets


def _batches(documents: Iterable[Text]) -> Iterator[list[Text]]:
    """There is always one, even if it is empty."""
    batch = list[Text]()
    size = 0
    for document in documents:
        if size > _BATCH:
            yield batch
            batch = []
            size = 0
        batch.append(document)
        size += 8 + (len(document) if isinstance(document, str) else sum(map(len, document)))  # None is free.
    yield batch


def _split_all(documents: Iterable[Text], language: str) -> Iterator[SplitBatch]:
    batches = _batches(documents)
    split_batch = partial(split, language=language)
    first = list(islice(batches, 2))
    if len(first) == 1:  # Waking a thread takes longer than a short document does.
        return map(split_batch, first)
    return parallel.stream(split_batch, chain(first, batches))


@dataclass(frozen=True, eq=False)
class Texts:
    """`tokens` index `words`. `spans` gives each sentence's tokens, and `offsets` each document's sentences.

    `paragraph_starts` tells which sentences begin a document, a paragraph, a line of a list or an HTML block.
    """

    sentences: Sentences
    words: list[str]
    tokens: NDArray[np.uint32]
    spans: Offsets
    offsets: Offsets
    paragraph_starts: Mask

    @classmethod
    def of(cls, documents: Iterable[Text], language: str) -> Texts:
        """Tokenise texts. One that is a list is taken to be split into sentences already."""
        table = PieceTable()
        batches = [
            _Batch(found.sentences, found.paragraph_starts, *table.number(found.characters, found.starts, found.stops))
            for found in _split_all(documents, language)
        ]
        sentences = joined([batch.sentences for batch in batches])
        paragraph_starts = np.concatenate([batch.paragraph_starts for batch in batches])

        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        words = list[str]()
        piece_ends = [0]
        for piece in table.pieces():
            words += words_of(piece)
            piece_ends.append(len(words))
        piece_words = np.fromiter(map(numbers.__getitem__, words), np.uint32)
        piece_offsets = np.array(piece_ends, np.int64)

        counts = [np.empty(len(batch.spans) - 1, np.int64) for batch in batches]
        for batch, lengths in zip(batches, counts, strict=True):
            kernels.count_tokens(batch.uses.astype(np.uint32), batch.spans, piece_offsets, lengths)
        spans = offsets_of(np.concatenate(counts))
        tokens = np.empty(spans[-1], np.uint32)
        sentence = len(spans) - 1
        while batches:  # Each is freed as its tokens are written.
            batch = batches.pop()
            sentence -= len(batch.spans) - 1
            kernels.write_tokens(batch.uses.astype(np.uint32), piece_offsets, piece_words, tokens[spans[sentence] :])
        return cls(sentences, list(numbers), tokens, spans, sentences.offsets, paragraph_starts)

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, picks: NDArray[np.integer]) -> Texts:
        picks = np.arange(len(self))[picks]
        rows, offsets = gather(self.offsets, picks)
        sources = [self.sentences.sources[pick] for pick in picks.tolist()]
        return Texts(
            Sentences(sources, self.sentences.starts[rows], offsets),
            self.words,
            np.concatenate([self.tokens[:0], *self._tokens_of(picks)]),
            offsets_of(self.spans[rows + 1] - self.spans[rows]),
            offsets,
            self.paragraph_starts[rows],
        )

    def only(self, sentences: NDArray[np.int64]) -> Texts:
        """Some sentences as one document, with only the words that they use."""
        places, spans = gather(self.spans, sentences)
        tokens = self.tokens[places]
        is_used = np.zeros(len(self.words), np.bool_)
        is_used[tokens] = True
        words = [self.words[word] for word in np.flatnonzero(is_used).tolist()]
        numbers = (np.cumsum(is_used) - 1).astype(np.uint32)
        offsets = offsets_of([len(sentences)])
        document = Sentences([self.sentences.at(sentences)], np.zeros_like(sentences), offsets)
        return Texts(document, words, numbers[tokens], spans, offsets, self.paragraph_starts[sentences])

    def sentence_keys(self) -> NDArray[np.int64]:
        """A number for each sentence that depends only on its words and their order. Models store them."""
        return self.hashes(self.spans[:-1], self.spans[1:])

    def hashes(self, starts: Offsets, stops: Offsets) -> NDArray[np.int64]:
        of_words = np.fromiter(map(crc32, map(str.encode, self.words)), np.uint32, len(self.words))
        hashes = np.empty(len(starts), np.int64)
        kernels.hash_spans(self.tokens, starts, stops, of_words, hashes)
        return hashes

    def _tokens_of(self, documents: NDArray[np.integer]) -> Sequence[NDArray[np.uint32]]:
        starts, stops = self.spans[self.offsets[documents]], self.spans[self.offsets[documents + 1]]
        return [self.tokens[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
