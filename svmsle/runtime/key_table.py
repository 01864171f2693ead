"""A hash table of integer keys, for kernels. Each slot holds one more than a key's place among the keys, or 0."""

import numpy as np
from numpy.typing import NDArray

from svmsle.runtime.jit import Indices, IndicesOut, Integers, helper, tight_kernel

unsigned = np.uint64

NONE = 2**32 - 1
GOLDEN_RATIO = unsigned(0x9E3779B97F4A7C15)


@helper
def slot_of(key: int | np.int64, table: Indices, keys: Integers) -> int:
    """The slot that has the key, or else an empty one."""
    mask = len(table) - 1
    slot = int(np.int64((unsigned(key) * GOLDEN_RATIO) >> unsigned(33))) & mask
    while table[unsigned(slot)] != 0 and keys[unsigned(table[unsigned(slot)] - 1)] != key:
        slot = (slot + 1) & mask
    return slot


@tight_kernel
def _fill(keys: Integers, table: IndicesOut) -> None:
    for place in range(len(keys)):
        table[slot_of(keys[place], table, keys)] = place + 1


@tight_kernel
def _look_up(wanted: Integers, table: Indices, keys: Integers, entries: IndicesOut) -> None:
    for at in range(len(wanted)):
        entries[at] = (np.int64(table[unsigned(slot_of(wanted[at], table, keys))]) - 1) & NONE


def table_of(keys: NDArray[np.int64], room: int) -> NDArray[np.uint32]:
    """The slots for some distinct keys, which stay at most half full with `room` keys in all."""
    table = np.zeros(2 << room.bit_length(), np.uint32)
    _fill(keys, table)
    return table


class KeyTable:
    """Finds the places of integer keys among some distinct ones."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self._keys = keys
        self._table = table_of(keys, len(keys))

    def places(self, wanted: NDArray[np.int64], out: NDArray[np.uint32] | None = None) -> NDArray[np.uint32]:
        """NONE for a key that is not there."""
        entries = np.empty(len(wanted), np.uint32) if out is None else out
        _look_up(wanted, self._table, self._keys, entries)
        return entries
