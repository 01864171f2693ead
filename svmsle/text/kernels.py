"""The loop over every token of a text."""

import numpy as np

from svmsle.engine.jit import Bytes, ColumnsOut, Integers, IntegersOut, kernel

unsigned = np.uint64
_SPACE = 32


@kernel
def number_pieces(
    text: Bytes, ends: Integers, table: ColumnsOut, uses: ColumnsOut, bounds: IntegersOut, spans: IntegersOut
) -> int:
    """Split sentences at spaces and control codes, and number the distinct pieces. Returns how many there are.

    Sentence i is text[ends[i]:ends[i + 1]], and gets the numbers uses[spans[i]:spans[i + 1]]. `bounds` gets
    the start and stop of each distinct piece. `table` is a zeroed hash table whose length is a power of two.
    """
    mask, used, distinct = len(table) - 1, 0, 0
    spans[0] = 0
    for sentence in range(len(ends) - 1):
        start, code = ends[sentence], 0
        for at in range(ends[sentence], ends[sentence + 1] + 1):
            if at < ends[sentence + 1] and text[unsigned(at)] > _SPACE:
                code = ((code ^ text[unsigned(at)]) * 0x01000193) & 0xFFFFFFFFF
                continue
            slot = (code ^ (code >> 15)) & mask
            while at > start:
                number = int(table[slot]) - 1
                if number < 0:
                    number, distinct = distinct, distinct + 1
                    table[slot], bounds[2 * number], bounds[2 * number + 1] = distinct, start, at
                same = bounds[2 * number + 1] - bounds[2 * number] == at - start
                for offset in range(same * (at - start)):
                    same &= text[unsigned(bounds[2 * number] + offset)] == text[unsigned(start + offset)]
                if same:
                    uses[used] = number
                    used += 1
                    break
                slot = (slot + 1) & mask
            start, code = at + 1, 0
        spans[sentence + 1] = used
    return distinct
