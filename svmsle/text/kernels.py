"""The loops over every token of a text.

A piece is a run of word characters, or one other character with its accents. No token reaches across two pieces,
and pieces repeat, so Python needs to tokenise each distinct piece only once.
"""

import numpy as np

from svmsle.runtime.jit import Indices, IndicesOut, Integers, IntegersOut, kernel
from svmsle.text.characters import ALONE, JOINS, SPACE

unsigned = np.uint64  # An index that cannot be negative is quicker.
_BLANK = ord(" ")


@kernel
def number_pieces(
    codes: Indices,
    traits: Indices,
    starts: Integers,
    stops: Integers,
    distinct: int,
    table: IndicesOut,
    spelled: IndicesOut,
    bounds: IntegersOut,
    uses: IndicesOut,
    spans: IntegersOut,
) -> int:
    """Cut sentences into pieces, and number those that are not among the `distinct` so far. Returns their new count.

    Sentence i is codes[starts[i]:stops[i]], and gets the numbers uses[spans[i]:spans[i + 1]]. Distinct piece j
    is written at spelled[bounds[j]], and a blank after it. `table` is their hash table, of 2**n entries.
    """
    mask = len(table) - 1
    used = spans[0] = 0
    for sentence in range(len(starts)):
        at, stop = starts[sentence], stops[sentence]
        while at < stop:
            start, trait, key = at, traits[unsigned(at)], int(codes[unsigned(at)])
            at += 1
            if trait & SPACE:
                continue
            if not trait & ALONE or traits[unsigned(at)] & JOINS:
                while at < stop and not traits[unsigned(at)] & (SPACE | ALONE):
                    key = (key * 0x01000193 + int(codes[unsigned(at)])) & 0xFFFFFFFFF
                    at += 1

            slot = ((key & 0xFFFFFFFF) * 0x61C88647 >> 24) & mask
            while True:
                number = int(table[unsigned(slot)]) - 1
                if number < 0:
                    number, distinct = distinct, distinct + 1
                    table[slot], bounds[distinct] = distinct, bounds[number] + at - start + 1
                    for offset in range(at - start):
                        spelled[bounds[number] + offset] = codes[start + offset]
                    spelled[bounds[distinct] - 1] = _BLANK
                    break
                known, matched = bounds[unsigned(number)], 0
                while start + matched < at and spelled[unsigned(known + matched)] == codes[unsigned(start + matched)]:
                    matched += 1
                if start + matched == at and spelled[unsigned(known + matched)] == _BLANK:
                    break
                slot = (slot + 1) & mask
            uses[unsigned(used)] = number
            used += 1
        spans[sentence + 1] = used
    return distinct


@kernel
def count_tokens(pieces: Indices, spans: Integers, offsets: Integers, counts: IntegersOut) -> None:
    """Count the tokens of each sentence's pieces. Piece p has offsets[p + 1] - offsets[p]."""
    for sentence in range(len(counts)):
        count = 0
        for at in range(spans[sentence], spans[sentence + 1]):
            piece = pieces[unsigned(at)]
            count += offsets[piece + 1] - offsets[piece]
        counts[sentence] = count


@kernel
def write_tokens(pieces: Indices, offsets: Integers, words: Indices, tokens: IndicesOut) -> None:
    """Write the tokens words[offsets[p]:offsets[p + 1]] of each piece p in turn."""
    written = 0
    for piece in pieces:
        for at in range(offsets[piece], offsets[piece + 1]):
            tokens[unsigned(written)] = words[unsigned(at)]
            written += 1


@kernel
def hash_spans(tokens: Indices, starts: Integers, stops: Integers, word_hashes: Indices, hashes: IntegersOut) -> None:
    """Mix the hashes of each span's words, in their order."""
    for span in range(len(hashes)):
        mixed = unsigned(0)
        for at in range(starts[span], stops[span]):
            word = unsigned(word_hashes[tokens[unsigned(at)]])
            mixed = (mixed ^ (mixed >> unsigned(29)) ^ word) * unsigned(0x9E3779B97F4A7C15)
        hashes[span] = mixed >> unsigned(1)
