"""The loops over every token."""

import numpy as np

from svmsle.engine.jit import Columns, ColumnsOut, Integers, IntegersOut, kernel

unsigned = np.uint64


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
