"""The loops over every token of a text.

A piece is a run of word characters, or one other character with its accents. No token reaches across two pieces,
and pieces repeat, so Python needs to tokenise each distinct piece only once.
"""

import numpy as np

from svmsle.runtime.jit import Indices, IndicesOut, Integers, IntegersOut, MaskOut, helper, kernel, tight_kernel
from svmsle.runtime.key_table import GOLDEN_RATIO, slot_of
from svmsle.text.characters import ALONE, JOINS, PLAIN, SPACE

unsigned = np.uint64  # An index that cannot be negative is quicker.
_NEWLINE = ord("\n")


@helper
def _parts(trait: int, following: int) -> bool:
    """Whether no piece reaches across two characters."""
    stands_alone = (trait & ALONE != 0) & (following & JOINS == 0)
    return (trait & SPACE != 0) | (following & (SPACE | ALONE) != 0) | stands_alone


@tight_kernel
def cut_pieces(
    codes: Indices,
    traits: Indices,
    starts: Integers,
    stops: Integers,
    hashes: IntegersOut,
    ends: IndicesOut,
    spans: IntegersOut,
) -> None:
    """Sentence i is codes[starts[i]:stops[i]], and gets the pieces spans[i]:spans[i + 1], with a hash and an end each.

    Every character writes both, and only a piece's last moves on, since a branch at each word's end would be missed.
    """
    count = spans[0] = 0
    for sentence in range(len(starts)):
        mixed = unsigned(0)
        is_last = True
        for at in range(unsigned(starts[sentence]), unsigned(stops[sentence])):
            mixed = (((mixed << unsigned(23)) | (mixed >> unsigned(41))) ^ codes[at]) * GOLDEN_RATIO
            hashes[unsigned(count)] = np.int64(mixed)
            ends[unsigned(count)] = at + unsigned(1)
            is_last = _parts(traits[at], traits[at + unsigned(1)])
            count += is_last & (traits[at] & SPACE == 0)
            mixed &= unsigned(is_last) - unsigned(1)
        count += not is_last  # The sentence stops inside a piece.
        spans[sentence + 1] = count


@tight_kernel
def number_pieces(
    traits: Indices,
    starts: Integers,
    hashes: Integers,
    ends: Indices,
    spans: Integers,
    distinct: int,
    slots: IndicesOut,
    keys: IntegersOut,
    known: int,
    places: IndicesOut,
    uses: IndicesOut,
) -> int:
    """Give `uses` each piece's number, adding those that are not among the `distinct` so far. Returns their new count.

    `places` gets the start and the stop of each piece from the `known` ones on. It gives up as soon as `keys` is full.
    """
    for sentence in range(len(starts)):
        for piece in range(unsigned(spans[sentence]), unsigned(spans[sentence + 1])):
            slot = unsigned(slot_of(hashes[piece], slots, keys))
            if not slots[slot]:
                start = np.int64(ends[piece - unsigned(1)]) if piece > spans[sentence] else starts[sentence]
                while traits[start] & SPACE:
                    start += 1
                keys[distinct] = hashes[piece]
                places[2 * (distinct - known)] = start
                places[2 * (distinct - known) + 1] = ends[piece]
                distinct += 1
                slots[slot] = distinct
                if distinct == len(keys):
                    return distinct
            uses[piece] = slots[slot] - 1
    return distinct


@tight_kernel
def spell_pieces(codes: Indices, traits: Indices, places: Indices, spelled: IndicesOut, are_plain: MaskOut) -> int:
    """Write a line for each piece that `number_pieces` placed, and return the length of them all."""
    written = 0
    for piece in range(len(are_plain)):
        shared = PLAIN
        for at in range(places[2 * piece], places[2 * piece + 1]):
            shared &= int(traits[at])
            spelled[written] = codes[at]
            written += 1
        spelled[written] = _NEWLINE
        written += 1
        are_plain[piece] = shared != 0
    return written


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
            mixed = (mixed ^ (mixed >> unsigned(29)) ^ word) * GOLDEN_RATIO
        hashes[span] = mixed >> unsigned(1)
