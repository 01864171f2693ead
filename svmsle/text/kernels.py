"""The two loops over every token of a text."""

import numpy as np

from svmsle.jit import Bytes, Columns, ColumnsOut, Integers, IntegersOut, kernel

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


@kernel
def list_features(
    tokens: Columns,
    spans: Integers,
    columns: Integers,
    firsts: Integers,
    seconds: Columns,
    found: ColumnsOut,
    indptr: IntegersOut,
) -> None:
    """List the columns of each sentence's words and bigrams, with repeats, as the rows of a CSR matrix.

    `columns` has each token's column, or -1. The bigrams that start with column c end with the sorted
    seconds[firsts[c]:firsts[c + 1]], and their own columns follow those of the words.
    """
    count = indptr[0] = 0
    for sentence in range(len(spans) - 1):
        previous = -1
        for at in range(spans[sentence], spans[sentence + 1]):
            word = columns[tokens[at]]
            if word >= 0:
                found[count] = word
                count += 1
            if word >= 0 and previous >= 0 and firsts[previous + 1] > firsts[previous]:
                low, width = firsts[previous], firsts[previous + 1] - firsts[previous]
                while width > 1:
                    low += (width >> 1) * (seconds[unsigned(low + (width >> 1))] <= word)
                    width -= width >> 1
                found[count] = len(firsts) - 1 + low
                count += seconds[unsigned(low)] == word
            previous = word
        indptr[sentence + 1] = count
