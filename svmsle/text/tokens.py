"""Documents as sentences of numbered words."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from svmsle.runtime import parallel
from svmsle.runtime.arrays import Mask, Offsets
from svmsle.runtime.ranges import gather, offsets_of
from svmsle.text import kernels
from svmsle.text.characters import JOINS, TOKEN, folded, traits_of
from svmsle.text.pieces import PieceTable, words_of_pieces
from svmsle.text.sentences import Sentences, Text, joined, split

__all__ = ["Text", "Texts", "are_words", "hashes_of", "is_word", "word_places", "words_of"]

_BATCH = 1 << 18  # Characters.


def words_of(text: str) -> list[str]:
    if text.isascii() and text.isalnum():  # By far the commonest case, and the pattern is slow.
        return [text.lower()]
    return TOKEN.findall(folded(text))


@lru_cache(1 << 17)
def is_word(token: str) -> bool:
    """Anything but punctuation and shapes."""
    return token[0].isalnum() or unicodedata.category(token[0])[0] != "P"


def are_words(tokens: list[str]) -> Mask:
    """`is_word` for many tokens, of which most are letters and digits alone."""
    found = np.fromiter(map(str.isalnum, tokens), np.bool_, len(tokens))
    others = np.flatnonzero(~found).tolist()
    found[others] = [is_word(tokens[place]) for place in others]
    return found


def hashes_of(words: list[str]) -> NDArray[np.uint32]:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32, len(words))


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


def _batches(documents: list[Text], are_strings: bool) -> list[list[Text]]:
    """There is always one, even if it is empty."""
    sizes = map(len, documents) if are_strings else (len("".join(document)) for document in documents)
    ends = np.cumsum(np.fromiter(sizes, np.int64, len(documents)) + 8)  # None is free.
    if not len(ends) or ends[-1] <= _BATCH:
        return [documents]
    count = 2 * (ends[-1] // (2 * _BATCH) + 1)  # Two threads finish together.
    cuts = np.unique(ends.searchsorted(np.arange(count + 1) * ends[-1] // count, side="right")).tolist()
    return [documents[start:stop] for start, stop in pairwise(cuts)]


def _numbered(batches: list[list[Text]], language: str) -> tuple[PieceTable, list[_Batch]]:
    table = PieceTable()
    return table, [
        _Batch(found.sentences, found.paragraph_starts, *table.number(found.characters, found.starts, found.stops))
        for found in (split(batch, language) for batch in batches)
    ]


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
        documents = list(documents)
        unread = _batches(documents, are_strings=set(map(type, documents)) == {str})
        threads = min(parallel.thread_count(), len(unread)) if len(unread) > 1 else 1
        shares = [
            unread[len(unread) * part // threads : len(unread) * (part + 1) // threads] for part in range(threads)
        ]
        tables, by_share = zip(*parallel.map(partial(_numbered, language=language), shares), strict=True)
        words, piece_words = words_of_pieces(list(tables))
        batches = [(batch, found) for share, found in zip(by_share, piece_words, strict=True) for batch in share]
        sentences = joined([batch.sentences for batch, _ in batches])
        paragraph_starts = np.concatenate([batch.paragraph_starts for batch, _ in batches])

        counts = [np.empty(len(batch.spans) - 1, np.int64) for batch, _ in batches]
        firsts = offsets_of(list(map(len, counts)))

        def count_tokens(number: int) -> None:
            batch, found = batches[number]
            kernels.count_tokens(batch.uses.astype(np.uint32), batch.spans, found.offsets, counts[number])

        def write_tokens(number: int) -> None:
            batch, found = batches[number]
            kernels.write_tokens(batch.uses.astype(np.uint32), *found, tokens[spans[firsts[number]] :])

        parallel.map(count_tokens, range(len(batches)))
        spans = offsets_of(np.concatenate(counts))
        tokens = np.empty(spans[-1], np.uint32)
        parallel.map(write_tokens, range(len(batches)))
        return cls(sentences, words, tokens, spans, sentences.offsets, paragraph_starts)

    @cached_property
    def word_hashes(self) -> NDArray[np.uint32]:
        return hashes_of(self.words)

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, picks: NDArray[np.integer]) -> Texts:
        picks = np.arange(len(self))[picks]
        rows, offsets = gather(self.offsets, picks)
        sources = [self.sentences.sources[pick] for pick in picks.tolist()]
        words = self.words
        tokens = np.concatenate([self.tokens[:0], *self._tokens_of(picks)])
        if 2 * len(tokens) < len(self.tokens):  # Featurising takes time for each word, used or not.
            words, tokens = self._with_used_words(tokens)
        return Texts(
            Sentences(sources, self.sentences.starts[rows], offsets),
            words,
            tokens,
            offsets_of(self.spans[rows + 1] - self.spans[rows]),
            offsets,
            self.paragraph_starts[rows],
        )

    def only(self, sentences: NDArray[np.int64]) -> Texts:
        """Some sentences as one document, with only the words that they use."""
        places, spans = gather(self.spans, sentences)
        words, tokens = self._with_used_words(self.tokens[places])
        offsets = offsets_of([len(sentences)])
        document = Sentences([self.sentences.at(sentences)], np.zeros_like(sentences), offsets)
        return Texts(document, words, tokens, spans, offsets, self.paragraph_starts[sentences])

    def sentence_keys(self) -> NDArray[np.int64]:
        """A number for each sentence that depends only on its words and their order. Models store them."""
        return self.hashes(self.spans[:-1], self.spans[1:])

    def hashes(self, starts: Offsets, stops: Offsets) -> NDArray[np.int64]:
        hashes = np.empty(len(starts), np.int64)
        kernels.hash_spans(self.tokens, starts, stops, self.word_hashes, hashes)
        return hashes

    def _with_used_words(self, tokens: NDArray[np.uint32]) -> tuple[list[str], NDArray[np.uint32]]:
        is_used = np.zeros(len(self.words), np.bool_)
        is_used[tokens] = True
        numbers = (np.cumsum(is_used) - 1).astype(np.uint32)
        return list(map(self.words.__getitem__, np.flatnonzero(is_used).tolist())), numbers[tokens]

    def _tokens_of(self, documents: NDArray[np.integer]) -> Sequence[NDArray[np.uint32]]:
        starts, stops = self.spans[self.offsets[documents]], self.spans[self.offsets[documents + 1]]
        return [self.tokens[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
