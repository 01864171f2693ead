"""The loops over every token.

An *entry* is the number of a term, which is a word or a pair of words, or NONE. Rows of entries are given
as in a CSR matrix. Scratch arrays have a slot for each term and must be zeroed.
"""

import numpy as np

from svmsle.runtime.jit import (
    Floats,
    Floats32,
    Floats32Out,
    FloatsOut,
    Indices,
    IndicesOut,
    Integers,
    IntegersOut,
    Matrix32,
    kernel,
)
from svmsle.runtime.key_table import GOLDEN_RATIO, NONE

unsigned = np.uint64

SHORTEST_GRAM, LONGEST_GRAM = 3, 5
# A negation reaches this many tokens on, and turns a word's valence into this share of its opposite.
NEGATION_REACH = 3
NEGATED_SHARE = 0.5
NEGATION = 1
CLAUSE_END = 2


@kernel
def pair_keys(tokens: Indices, spans: Integers, places: Integers, width: int, keys: IntegersOut) -> None:
    """For each token of the sentences, place of the word before × width + its own place, or -1 if either has none."""
    for sentence in range(len(spans) - 1):
        previous = -1
        for at in range(spans[sentence], spans[sentence + 1]):
            place = places[tokens[unsigned(at)]]
            keys[unsigned(at - spans[0])] = previous * width + place if (previous | place) >= 0 else -1
            previous = place


@kernel
def keep_once_each(keys: IntegersOut, bounds: Integers, rows: Integers, table: IntegersOut) -> int:
    """Move each of these rows' distinct keys, other than -1, to the front. Returns how many that makes.

    `table` is spare room, of a power of two that is more than twice the longest row.
    """
    count = 0
    for row in rows:
        size = 1
        while size <= 2 * (bounds[row + 1] - bounds[row]) and size < len(table):
            size *= 2
        for slot in range(size):
            table[slot] = -1
        for at in range(bounds[row], bounds[row + 1]):
            key = keys[unsigned(at)]
            slot = int(np.int64((unsigned(key) * GOLDEN_RATIO) >> unsigned(33))) & (size - 1)
            while (table[unsigned(slot)] != -1) & (table[unsigned(slot)] != key):
                slot = (slot + 1) & (size - 1)
            keys[unsigned(count)] = key
            count += table[unsigned(slot)] != key
            table[unsigned(slot)] = key
    return count


@kernel
def list_distinct(entries: Indices, indptr: Integers, seen: IndicesOut, found: IndicesOut, ends: IntegersOut) -> None:
    """Copy each row without its repeats and NONEs. `seen` is scratch, with one more slot, which spares a branch."""
    count = ends[0] = 0
    for_none = np.uint32(len(seen) - 1)
    for row in range(len(indptr) - 1):
        seen[for_none] = row + 1
        for at in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            term = found[unsigned(count)] = min(entries[at], for_none)
            count += seen[term] != row + 1
            seen[term] = row + 1
        ends[row + 1] = count


@kernel
def add_squares(entries: Indices, indptr: Integers, squares: Floats, totals: FloatsOut) -> None:
    """Add to each row's total the squares of its terms."""
    for row in range(len(totals)):
        total = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            total += squares[entries[unsigned(at)]]
        totals[row] += total


@kernel
def add_repeated_squares(
    entries: Indices, indptr: Integers, squares: Floats, counts: IndicesOut, totals: FloatsOut
) -> None:
    """As `add_squares`, where a term that a row has n times counts n² times. `counts` is scratch."""
    for row in range(len(totals)):
        total = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            term = entries[unsigned(at)]
            total += (2.0 * counts[term] + 1.0) * squares[term]
            counts[term] += 1
        for at in range(indptr[row], indptr[row + 1]):
            counts[entries[unsigned(at)]] = 0
        totals[row] += total


@kernel
def count_by_class(
    entries: Indices, indptr: Integers, targets: Integers, weights: Floats, seen: IndicesOut, counts: FloatsOut
) -> None:
    """Add each row's weight to counts[class, term] for its distinct terms. `seen` is scratch."""
    for row in range(len(targets)):
        of_class = counts[targets[row] * len(seen) :]
        for at in range(indptr[row], indptr[row + 1]):
            term = entries[unsigned(at)]
            of_class[term] += weights[row] * (seen[term] != row + 1)
            seen[term] = row + 1


@kernel
def share_out(entries: Indices, indptr: Integers, scores: Floats, counts: IndicesOut, shares: FloatsOut) -> None:
    """Divide each term's score equally among its entries in a row. `counts` is scratch."""
    for row in range(len(indptr) - 1):
        for at in range(indptr[row], indptr[row + 1]):
            if entries[at] != NONE:
                counts[entries[at]] += 1
        for at in range(indptr[row], indptr[row + 1]):
            shares[at] = scores[entries[at]] / counts[entries[at]] if entries[at] != NONE else 0.0
        for at in range(indptr[row], indptr[row + 1]):
            if entries[at] != NONE:
                counts[entries[at]] = 0


@kernel
def hash_grams(codes: Indices, keys: IntegersOut, starts: IntegersOut, stops: IntegersOut, ends: IntegersOut) -> None:
    """List the character n-grams of words, given as code points with a blank before, between and after them.

    Word i has the n-grams from ends[i] to ends[i + 1]. Each gets a hash, and its place among the codes.
    """
    count = ends[0] = word = 0
    for start in range(len(codes) - 1):
        key = unsigned(0)
        for at in range(start, start + LONGEST_GRAM):
            key = (key ^ (key >> unsigned(29)) ^ unsigned(codes[at])) * GOLDEN_RATIO
            if at - start + 1 >= SHORTEST_GRAM:
                keys[count] = np.int64(key >> unsigned(1))
                starts[count] = start
                stops[count] = at + 1
                count += 1
            if at > start and codes[at] == 32:
                break
        if codes[start + 1] == 32:
            word += 1
            ends[word] = count


@kernel
def spell_out(
    places: Integers,
    scales: Floats32,
    word_squares: Floats,
    first_gram: int,
    grams: Indices,
    ends: Integers,
    gram_scales: Floats32,
    data: Floats32Out,
    indices: IndicesOut,
    indptr: IntegersOut,
    squares: FloatsOut,
    familiar: FloatsOut,
) -> None:
    """Write a CSR row for each word: its own feature if it has a place, and then its known character n-grams.

    Word i has grams[ends[i]:ends[i + 1]], whose columns start at `first_gram`. `squares` gets each row's
    squared length, and `familiar` the share of its n-grams that are known.
    """
    count = indptr[0] = 0
    for word in range(len(places)):
        total = 0.0
        known = 0
        if places[word] >= 0:
            data[count] = scales[places[word]]
            indices[count] = places[word]
            total = word_squares[places[word]]
            count += 1
        for at in range(ends[word], ends[word + 1]):
            if grams[at] != NONE:
                data[count], indices[count] = gram_scales[grams[at]], first_gram + grams[at]
                total += data[count] * data[count]
                count = count + 1
                known = known + 1
        indptr[word + 1] = count
        squares[word] = total
        familiar[word] = known / (ends[word + 1] - ends[word]) if known else 0.0


@kernel
def sum_valences(
    tokens: Indices,
    spans: Integers,
    valences: Floats,
    roles: Integers,
    each: FloatsOut,
    totals: FloatsOut,
    sizes: FloatsOut,
) -> None:
    """Add up each sentence's valences, and their sizes.

    `roles` tells which words negate and which end a clause. `each` gets every token's valence, unless it is empty.
    """
    for sentence in range(len(totals)):
        total = 0.0
        size = 0.0
        negated_until = -1
        for at in range(spans[sentence], spans[sentence + 1]):
            word = tokens[unsigned(at)]
            valence = valences[word] * (-NEGATED_SHARE if at <= negated_until else 1.0)
            negated_until = at + NEGATION_REACH if roles[word] == NEGATION else negated_until
            negated_until = -1 if roles[word] == CLAUSE_END else negated_until
            total = total + valence
            size = size + abs(valences[word])
            if len(each):
                each[at] = valence
        totals[sentence] = total
        sizes[sentence] = size


@kernel
def project(vectors: Matrix32, centre: Floats32, axes: Matrix32, projected: Floats32Out) -> None:
    """projected = (vectors - centre) @ axes, flattened. Unlike BLAS, it gives a row the same bits in any batch."""
    width = axes.shape[1]
    for row in range(len(vectors)):
        result = projected[row * width : (row + 1) * width]
        for column in range(width):
            result[column] = 0.0
        for dimension in range(len(centre)):
            value = vectors[row, dimension] - centre[dimension]
            axis = axes[dimension]
            for column in range(width):
                result[column] += value * axis[column]


@kernel
def sum_ranges(rows: Matrix32, offsets: Integers, sums: Floats32Out) -> None:
    """Add each range of rows to its row of the flattened `sums`."""
    width = rows.shape[1]
    for number in range(len(offsets) - 1):
        total = sums[number * width : (number + 1) * width]
        for row in range(offsets[number], offsets[number + 1]):
            for column in range(width):
                total[column] += rows[row, column]


@kernel
def count_kinds(tokens: Indices, spans: Integers, kinds: Integers, counts: IntegersOut) -> None:
    """Count the tokens of kinds 0, 1 and 2 in each span, into the three thirds of `counts`."""
    rows = len(spans) - 1
    for row in range(rows):
        ones = twos = 0
        for at in range(spans[row], spans[row + 1]):
            kind = kinds[tokens[unsigned(at)]]
            ones, twos = ones + (kind & 1), twos + (kind >> 1)
        counts[row] = spans[row + 1] - spans[row] - ones - twos
        counts[rows + row] = ones
        counts[2 * rows + row] = twos
