"""Documents as sentences of numbered words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count

import numpy as np
import regex
from numpy.typing import NDArray

from svmsle.engine import parallel
from svmsle.engine.corpus import Offsets, gather, offsets_of
from svmsle.formats.spelling import plain
from svmsle.text import kernels
from svmsle.text.sentences import split_sentences

Text = str | Sequence[str]

_BATCH = 2 << 20  # Characters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Yi}\p{Line_Break=Complex_Context}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
# A word with its apostrophes, or else any one character: of an unspaced script, punctuation or an emoji.
_TOKEN = regex.compile(rf"{_LETTER}+(?:'{_LETTER}+)*|[^\s\p{{Cc}}]", regex.VERSION1)


def words_of(text: str) -> list[str]:
    if text.isascii() and text.isalnum():  # By far the commonest case, and the pattern is slow.
        return [text.lower()]
    return _TOKEN.findall(plain(text).casefold())


def _pieces(sentences: list[str]) -> tuple[list[bytes], NDArray[np.uint32], Offsets]:
    """The distinct pieces between spaces, the number of each occurrence, and each sentence's range of those."""
    encoded = [sentence.encode(errors="replace") for sentence in sentences]
    text, ends = b"".join(encoded), offsets_of(list(map(len, encoded)))
    most = (len(text) + len(sentences)) // 2 + 1
    table, uses = np.zeros(1 << most.bit_length(), np.uint32), np.empty(most, np.uint32)
    bounds, spans = np.empty(2 * most, np.int64), np.empty(len(ends), np.int64)
    distinct = kernels.number_pieces(np.frombuffer(text, np.uint8), ends, table, uses, bounds, spans)
    return (
        [text[start:stop] for start, stop in bounds[: 2 * distinct].reshape(-1, 2).tolist()],
        uses[: spans[-1]],
        spans,
    )


def _tokenise(batches: Iterable[list[str]]) -> tuple[list[str], NDArray[np.uint32], Offsets]:
    """Splitting at spaces is quick and its pieces repeat, so the pattern needs to see each piece only once."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)

    @cache
    def numbered(piece: bytes) -> tuple[int, ...]:
        return tuple(numbers[word] for word in words_of(piece.decode()))

    tokens, lengths = [], []
    for pieces, uses, spans in parallel.stream(_pieces, batches):
        words = list(map(numbered, pieces))
        members, ends = gather(offsets_of(list(map(len, words))), uses)
        tokens.append(np.fromiter(chain.from_iterable(words), np.uint32)[members])
        lengths.append(np.diff(ends[spans]))
    return list(numbers), np.concatenate(tokens), offsets_of(np.concatenate(lengths))


@dataclass(frozen=True, eq=False)
class Texts:
    """`tokens` index `words`. `spans` gives each sentence's tokens, and `offsets` each document's sentences."""

    sentences: list[list[str]]
    words: list[str]
    tokens: NDArray[np.uint32]
    spans: Offsets
    offsets: Offsets

    @classmethod
    def of(cls, documents: Iterable[Text], language: str) -> Texts:
        """Tokenise texts. One that is a list is taken to be split into sentences already."""
        sentences: list[list[str]] = []

        def batches() -> Iterator[list[str]]:
            """Other threads cut one batch into pieces while the next is split into sentences."""
            batch, size = list[str](), 0
            for text in documents:
                sentences.append(split_sentences(text, language) if isinstance(text, str) else list(text))
                batch += sentences[-1]
                if (size := size + sum(map(len, sentences[-1]))) > _BATCH:
                    yield batch
                    batch, size = [], 0
            yield batch

        words, tokens, spans = _tokenise(batches())
        return cls(sentences, words, tokens, spans, offsets_of(list(map(len, sentences))))

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, picks: NDArray[np.integer]) -> Texts:
        rows, offsets = gather(self.offsets, picks)
        members, spans = gather(self.spans, rows)
        return Texts([self.sentences[pick] for pick in picks], self.words, self.tokens[members], spans, offsets)
