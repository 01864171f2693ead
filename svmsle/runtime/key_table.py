"""A hash table of integer keys, for kernels. Each slot holds one more than a key's place among the keys, or 0."""

import numpy as np
from numpy.typing import NDArray

from svmsle.runtime.jit import Indices, IndicesOut, Integers, helper, tight_kernel

unsigned = np.uint64

NONE = 2**32 - 1
GOLDEN_RATIO = unsigned(0x9E3779B97F4A7C15)
# So many keys' slots stay in the processor's cache between the two tries.
_BATCH = 1024


@helper
def _first_slot(key: int | np.int64, table: Indices) -> int:
    return int(np.int64((unsigned(key) * GOLDEN_RATIO) >> unsigned(33))) & (len(table) - 1)


@helper
def slot_of(key: int | np.int64, table: Indices, keys: Integers) -> int:
    """The slot that has the key, or else an empty one."""
    slot = _first_slot(key, table)
    while table[unsigned(slot)] != 0 and keys[unsigned(table[unsigned(slot)] - 1)] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@tight_kernel
def _fill(keys: Integers, table: IndicesOut) -> None:
    for place in range(len(keys)):
        table[slot_of(keys[place], table, keys)] = place + 1


@tight_kernel
def _look_up(wanted: Integers, table: Indices, keys: Integers, entries: IndicesOut, unsettled: IndicesOut) -> None:
    """The first slot settles most keys. Trying it without a branch lets the processor wait for many slots at once."""
    last = np.uint32(len(keys) - 1)
    for start in range(0, len(wanted), len(unsettled)):
        batch = range(unsigned(start), unsigned(min(start + len(unsettled), len(wanted))))
        for at in batch:
            entries[at] = (np.int64(table[unsigned(_first_slot(wanted[at], table))]) - 1) & NONE
        count = 0
        for at in batch:
            unsettled[unsigned(count)] = at - unsigned(start)
            count += (keys[min(entries[at], last)] != wanted[at]) & (entries[at] <= last)
        for place in range(count):
            at = unsigned(start) + unsettled[place]
            entries[at] = (np.int64(table[unsigned(slot_of(wanted[at], table, keys))]) - 1) & NONE


def table_of(keys: NDArray[np.int64], room: int) -> NDArray[np.uint32]:
    """The slots for some distinct keys, which stay at most half full with `room` keys in all."""
    table = np.zeros(2 << room.bit_length(), np.uint32)
    _fill(keys, table)
    return table


class KeyTable:
    """Finds the places of integer keys among some distinct ones."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self._keys = keys if len(keys) else np.zeros(1, np.int64)  # Even an empty slot reads a key.
        self._table = table_of(keys, 2 * len(keys))

    def places(self, wanted: NDArray[np.int64], out: NDArray[np.uint32] | None = None) -> NDArray[np.uint32]:
        """NONE for a key that is not there."""
        entries = np.empty(len(wanted), np.uint32) if out is None else out
        _look_up(wanted, self._table, self._keys, entries, np.empty(_BATCH, np.uint32))
        return entries
