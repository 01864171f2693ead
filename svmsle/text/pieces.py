"""Number the distinct pieces of texts, which `kernels` defines, and find the words of each."""

from collections import defaultdict
from itertools import compress, count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.runtime.arrays import Mask, Offsets
from svmsle.runtime.key_table import table_of
from svmsle.runtime.ranges import offsets_of
from svmsle.text import kernels
from svmsle.text.characters import TOKEN, Characters, folded

# Few enough that the table of an ordinary vocabulary stays in the processor's cache.
_FIRST_ROOM = 2**15 - 1


class PieceWords(NamedTuple):
    """Piece p consists of the words whose numbers are numbers[offsets[p]:offsets[p + 1]]."""

    offsets: Offsets
    numbers: NDArray[np.uint32]


class PieceTable:
    """The pieces of any number of batches. They are told apart by a hash of 64 bits.

    For each batch, `spellings` has a line for each new piece, and `are_plain` says which of them are one word.
    """

    def __init__(self) -> None:
        self._count = 0
        self._keys = np.empty(0, np.int64)
        self._slots = np.empty(0, np.uint32)
        self.spellings: list[str] = []
        self.are_plain: list[Mask] = []

    def __len__(self) -> int:
        return self._count

    def number(self, characters: Characters, starts: Offsets, stops: Offsets) -> tuple[NDArray, Offsets]:
        """The numbers of the pieces of some sentences, and each sentence's range among those."""
        codes, traits, *_ = characters
        size = len(codes)
        hashes = np.empty(size, np.int64)
        ends = np.empty(size, np.uint32)
        spans = np.empty(len(starts) + 1, np.int64)
        kernels.cut_pieces(codes, traits, starts, stops, hashes, ends, spans)

        uses = np.empty(spans[-1], np.uint32)
        places = np.empty(2 * spans[-1], np.uint32)
        known = self._count
        is_finished = False
        while not is_finished:
            if self._count == len(self._keys):
                self._grow(4 * self._count + 3 if self._count else min(size, _FIRST_ROOM))
            self._count = kernels.number_pieces(
                traits, starts, hashes, ends, spans, self._count, self._slots, self._keys, known, places, uses
            )
            is_finished = self._count < len(self._keys)

        spelled = np.empty(2 * size, np.uint32)
        are_plain = np.empty(self._count - known, np.bool_)
        length = kernels.spell_pieces(codes, traits, places, spelled, are_plain)
        self.spellings.append(spelled[:length].tobytes().decode("utf-32-le", "surrogatepass"))
        self.are_plain.append(are_plain)
        return uses.astype(np.min_scalar_type(self._count)), spans  # Every batch is held until the last.

    def _grow(self, room: int) -> None:
        self._slots = table_of(self._keys, room)
        self._keys = np.concatenate([self._keys, np.empty(room - self._count, np.int64)])


def words_of_pieces(tables: list[PieceTable]) -> tuple[list[str], list[PieceWords]]:
    """The distinct words of all the tables, in an order that does not depend on how the tables shared the texts."""
    # A lone surrogate becomes "?", since a model's words must be valid Unicode.
    spellings = "".join(text for table in tables for text in table.spellings).encode(errors="replace").decode()
    pieces = folded(spellings).split("\n")[:-1]
    are_plain = np.concatenate([flags for table in tables for flags in table.are_plain])
    others = np.flatnonzero(~are_plain)
    their_words = [TOKEN.findall(pieces[piece]) for piece in others.tolist()]

    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    lengths = np.ones(len(pieces), np.int64)
    lengths[others] = list(map(len, their_words))
    offsets = offsets_of(lengths)
    is_of_plain = are_plain.repeat(lengths)
    found = np.empty(offsets[-1], np.uint32)
    found[is_of_plain] = np.fromiter(map(numbers.__getitem__, compress(pieces, are_plain.tolist())), np.uint32)
    found[~is_of_plain] = [numbers[word] for words in their_words for word in words]
    edges = offsets_of([len(table) for table in tables]).tolist()
    return list(numbers), [PieceWords(offsets[start : stop + 1], found) for start, stop in pairwise(edges)]
