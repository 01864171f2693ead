"""Words and pairs of words, and where texts have them."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.errors import InputError
from svmsle.features import kernels
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Ids, Mask, Offsets, Vector
from svmsle.runtime.key_table import NONE, KeyTable
from svmsle.runtime.ranges import offsets_of
from svmsle.text.tokens import Texts, hashes_of

Entries = NDArray[np.uint32]

_BATCH = 2_000_000  # Tokens.
# No token has a control character.
HIDDEN = "\x01"
# What fewer different documents have may be one person's name or secret.
FEWEST_READABLE = 3


def _hidden(word_hash: int) -> str:
    """So short a hash is shared by countless strings, so a password cannot be found by trying them all."""
    return f"{HIDDEN}{word_hash:08x}"


class Pattern(NamedTuple):
    """Which of `width` terms each row has."""

    entries: Entries
    indptr: Offsets
    width: int

    def scratch(self) -> Entries:
        return np.zeros(self.width, np.uint32)

    def distinct(self) -> Pattern:
        def of_rows(first: int, last: int) -> tuple[Entries, Offsets]:
            found = np.empty(self.indptr[last] - self.indptr[first] + 1, np.uint32)
            ends = np.empty(last - first + 1, np.int64)
            seen = np.zeros(self.width + 1, np.uint32)
            kernels.list_distinct(self.entries, self.indptr[first : last + 1], seen, found, ends)
            return found[: ends[-1]], ends[1:] - ends[:-1]

        entries, counts = zip(*parallel.over_rows(of_rows, self.indptr), strict=True)
        return Pattern(np.concatenate(entries), offsets_of(np.concatenate(counts)), self.width)

    def add_squares(self, squares: Vector, totals: Vector, repeats: bool) -> None:
        """Add to each row's total the squares of its terms. With `repeats`, one that it has n times counts n² times."""

        def of_rows(first: int, last: int) -> None:
            rows = self.entries, self.indptr[first : last + 1]
            if repeats:
                kernels.add_repeated_squares(*rows, squares, self.scratch(), totals[first:last])
            else:
                kernels.add_squares(*rows, squares, totals[first:last])

        parallel.over_rows(of_rows, self.indptr)

    def merged(self, offsets: Offsets) -> Pattern:
        """A row for each range of rows, with any repeats."""
        return Pattern(self.entries, self.indptr[offsets], self.width)

    def class_counts(self, targets: Ids, weights: Vector) -> Vector:
        """The weight of the rows of each class that have each term."""
        counts = np.zeros((targets.max() + 1, self.width))
        kernels.count_by_class(self.entries, self.indptr, targets, weights, self.scratch(), counts.ravel())
        return counts

    def shares(self, scores: Vector) -> Vector:
        """Each entry's part of its term's score."""
        shares = np.empty(len(self.entries))
        kernels.share_out(self.entries, self.indptr, scores, self.scratch(), shares)
        return shares


@dataclass(frozen=True, eq=False)
class Terms:
    """Sorted words, and sorted pairs of them. A pair is first × len(words) + second.

    A word that few documents have is kept only as a hash, behind `HIDDEN`, so that no one can read it from a model.
    """

    words: list[str]
    pairs: Ids

    def __post_init__(self) -> None:
        is_sorted = self.pairs.ndim == 1 and np.all(np.diff(self.pairs, prepend=-1, append=len(self.words) ** 2) > 0)
        if not (is_sorted and set(map(type, self.words)) == {str}):
            raise InputError("the vocabulary's words and bigrams do not fit together")

    @classmethod
    def frequent(
        cls, texts: Texts, is_counted: Mask, least: int, has_pairs: bool, hides_words: bool, earlier: Terms | None
    ) -> Terms:
        """Words that occur `least` times, and pairs that as many documents have, of those that `is_counted`.

        A pair too rare to be readable is left out, since its hash would be found by trying all pairs of the words.
        A word of `earlier` keeps the spelling that it has there.
        """
        bounds = texts.spans[texts.offsets]
        uses = np.zeros(len(texts.words), np.int64)
        for start in range(0, len(texts.tokens), _BATCH):  # bincount copies its input to a wider type.
            uses += np.bincount(texts.tokens[start : start + _BATCH], minlength=len(uses))
        kept = np.flatnonzero(uses >= least)
        if not len(kept):
            raise InputError(f"the training texts have no word that is seen at least {least} times")
        (documents,) = Pattern(texts.tokens, bounds, len(uses)).class_counts(
            np.zeros(len(texts), np.int64), is_counted.astype(np.float64)
        )
        words = [texts.words[word] for word in kept.tolist()]
        rare = np.flatnonzero(documents[kept] < FEWEST_READABLE * hides_words)
        spelt = list(words)
        for place, word_hash in zip(rare.tolist(), texts.word_hashes[kept[rare]].tolist(), strict=True):
            spelt[place] = _hidden(word_hash)
        if earlier is not None:
            places = earlier.places_of(words).tolist()
            spelt = [word if place < 0 else earlier.words[place] for word, place in zip(spelt, places, strict=True)]
        alone = cls(sorted(set(spelt)), np.zeros(0, np.int64))
        if not has_pairs:
            return alone

        word_places = np.full(len(uses), -1)
        word_places[kept] = alone.places_of(spelt)
        keys = alone._pair_keys(texts.tokens, texts.spans, word_places)
        room = 2 << int(np.diff(bounds).max()).bit_length()
        keys = keys[: kernels.keep_once_each(keys, bounds, np.flatnonzero(is_counted), np.empty(room, np.int64))]
        keys.sort()
        # In sorted order, a key that occurs n times is still the same n - 1 places on.
        later = keys[max(least, FEWEST_READABLE) - 1 :]
        keeps = later == keys[: len(later)]
        keeps[:-1] &= later[:-1] != later[1:]
        return cls(alone.words, later[keeps])

    def union(self, other: Terms) -> Terms:
        alone = Terms(sorted({*self.words, *other.words}), np.zeros(0, np.int64))
        return Terms(alone.words, np.union1d(alone._keys_of(self), alone._keys_of(other)))

    def places_of(self, words: list[str]) -> Ids:
        """The place of each word among ours, or -1."""
        places = np.fromiter(map(self._places.get, words, repeat(-1)), np.int64, len(words))
        if self.words[0].startswith(HIDDEN) and len(missing := np.flatnonzero(places < 0)):
            hashes = hashes_of(list(map(words.__getitem__, missing.tolist())))
            found = self._hidden_table.places(hashes.astype(np.int64))
            places[missing] = np.where(found == NONE, np.int64(-1), found)
        return places

    def places_of_terms(self, fewer: Terms) -> Ids:
        """The places among our words and then pairs of some of them."""
        pairs = len(self.words) + self.pairs.searchsorted(self._keys_of(fewer))
        return np.concatenate([self.places_of(fewer.words), pairs])

    def pairs_in(self, texts: Texts, places: Ids) -> Pattern:
        """For each token, the pair that ends with it. `places` are those of the texts' words."""
        entries = np.empty(len(texts.tokens), np.uint32)
        table = self._table

        def find(first: int, last: int) -> None:
            spans = texts.spans[first : last + 1]
            table.places(self._pair_keys(texts.tokens, spans, places), entries[spans[0] : spans[-1]])

        parallel.over_rows(find, texts.spans)
        return Pattern(entries, texts.spans, len(self.pairs))

    def word_names(self) -> list[str]:
        return [f"[rare word {word[1:]}]" if word.startswith(HIDDEN) else word for word in self.words]

    def pair_names(self) -> list[str]:
        firsts, seconds = (part.tolist() for part in np.divmod(self.pairs, len(self.words)))
        words = self.word_names()
        return [f"{words[first]} {words[second]}" for first, second in zip(firsts, seconds, strict=True)]

    def _pair_keys(self, tokens: Entries, spans: Offsets, places: Ids) -> Ids:
        keys = np.empty(spans[-1] - spans[0], np.int64)
        kernels.pair_keys(tokens, spans, places, len(self.words), keys)
        return keys

    def _keys_of(self, other: Terms) -> Ids:
        places = self.places_of(other.words)
        firsts, seconds = np.divmod(other.pairs, len(other.words))
        return places[firsts] * len(self.words) + places[seconds]

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _hidden_table(self) -> KeyTable:
        """Hidden words sort first, so a place among them is a place among all."""
        hidden = self.words[: bisect_left(self.words, chr(ord(HIDDEN) + 1))]
        return KeyTable(np.frombuffer(bytes.fromhex("".join(hidden).replace(HIDDEN, "")), ">u4").astype(np.int64))

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.pairs)
