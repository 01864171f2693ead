"""Character n-grams inside words, which carry what is known of a word over to its other forms and spellings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.features import kernels
from svmsle.runtime.arrays import Ids, Offsets


class Grams(NamedTuple):
    """Word i has the n-grams from ends[i] to ends[i + 1]. Each has a hash, and a place in `spelled`."""

    keys: Ids
    ends: Offsets
    spelled: str
    starts: Ids
    stops: Ids

    @classmethod
    def of(cls, words: list[str]) -> Grams:
        spelled = " ".join(["", *words, ""]) if words else " "
        codes = np.frombuffer(spelled.encode("utf-32-le"), np.uint32)
        keys, starts, stops = np.empty((3, (kernels.LONGEST_GRAM - kernels.SHORTEST_GRAM + 1) * len(codes)), np.int64)
        ends = np.empty(spelled.count(" "), np.int64)
        kernels.hash_grams(codes, keys, starts, stops, ends)
        return cls(keys[: ends[-1]], ends, spelled, starts, stops)

    def name(self, place: int) -> str:
        """With < and > for the ends of its word, and in brackets, which no word or bigram is."""
        letters = self.spelled[self.starts[place] : self.stops[place]]
        return f"[{letters[0].replace(' ', '<')}{letters[1:].replace(' ', '>')}]"
