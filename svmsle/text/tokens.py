"""Documents as sentences of numbered words."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
import regex
from numpy.typing import NDArray

from svmsle.corpus import Offsets, gather, offsets_of
from svmsle.text.sentences import split_sentences

Text = str | Sequence[str]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Yi}\p{Line_Break=Complex_Context}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
# A word with its apostrophes, or else any one character: of an unspaced script, punctuation or an emoji.
_TOKEN = regex.compile(rf"{_LETTER}+(?:'{_LETTER}+)*|[^\s\p{{Cc}}]", regex.VERSION1)
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]+", regex.VERSION1)
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u200b", "'''\"\" ")


def words_of(text: str) -> list[str]:
    """Tokens in one spelling, whatever the case, the quotation marks or the Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_PLAIN_MARKS))
    return _TOKEN.findall(text.casefold())


def _number(groups: Iterable[list[str]]) -> tuple[list[str], NDArray[np.int32], Offsets]:
    """The distinct strings, each occurrence's number among them, and each group's range of occurrences."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    sizes: list[int] = []

    def measured(group: list[str]) -> list[str]:
        sizes.append(len(group))
        return group

    occurrences = np.fromiter(map(numbers.__getitem__, chain.from_iterable(map(measured, groups))), np.int32)
    return list(numbers), occurrences, offsets_of(sizes)


@dataclass(frozen=True, eq=False)
class Texts:
    """`tokens` index `words`. `spans` gives each sentence's tokens, and `offsets` each document's sentences."""

    sentences: list[list[str]]
    words: list[str]
    tokens: NDArray[np.int32]
    spans: Offsets
    offsets: Offsets

    @classmethod
    def of(cls, documents: Iterable[Text], language: str) -> Texts:
        """Tokenise texts. One that is a list is taken to be split into sentences already."""
        sentences = [split_sentences(text, language) if isinstance(text, str) else list(text) for text in documents]
        # Splitting at spaces is quick and its pieces repeat, so the pattern sees each piece only once.
        pieces, uses, piece_spans = _number(map(str.split, chain.from_iterable(sentences)))
        words, piece_tokens, token_spans = _number(map(words_of, pieces))
        members, ends = gather(token_spans, uses)
        offsets = offsets_of([len(document) for document in sentences])
        return cls(sentences, words, piece_tokens[members], ends[piece_spans], offsets)

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, picks: NDArray[np.integer]) -> Texts:
        rows, offsets = gather(self.offsets, picks)
        members, spans = gather(self.spans, rows)
        return Texts([self.sentences[pick] for pick in picks], self.words, self.tokens[members], spans, offsets)
