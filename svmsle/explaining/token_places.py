"""Where tokens stand in their sentences, found without tokenising those again.

A sentence's tokens, end to end, spell its characters as they are folded, less the spaces. So counting letters on
both sides leads from a token to its characters. A sentence whose two counts differ is tokenised after all.
"""

from functools import lru_cache
from itertools import chain

import numpy as np

from svmsle.runtime.arrays import Ids, Offsets
from svmsle.runtime.ranges import offsets_of
from svmsle.text.characters import JOINS, traits_of
from svmsle.text.shapes import ADDRESS, NUMBER
from svmsle.text.tokens import Texts, word_places, words_of

# The length of what cannot be counted, which makes the two counts of its sentence differ.
_UNCOUNTABLE_CHARACTER = 1 << 30
_UNCOUNTABLE_WORD = 0


def token_places(texts: Texts, wanted: Ids) -> tuple[Ids, Ids]:
    """What `word_places` gives for some tokens, which are in order: their starts and their stops."""
    sentences = list(chain.from_iterable(texts.sentences))
    bounds = offsets_of(np.fromiter(map(len, sentences), np.int64, len(sentences)))
    before_character = _letters_before_characters("".join(sentences))
    before_token = _letters_before_tokens(texts)

    owners = texts.spans.searchsorted(wanted, side="right") - 1
    shifts = (before_character[bounds] - before_token[texts.spans])[owners]
    starts = before_character.searchsorted(before_token[wanted] + shifts, side="right") - 1 - bounds[owners]
    stops = before_character.searchsorted(before_token[wanted + 1] + shifts) - bounds[owners]

    counts_differ = np.diff(before_character[bounds]) != np.diff(before_token[texts.spans])
    for sentence in np.unique(owners[counts_differ[owners]]).tolist():
        rows = slice(*owners.searchsorted([sentence, sentence + 1]))
        places = np.array(word_places(sentences[sentence]))
        starts[rows], stops[rows] = places[wanted[rows] - texts.spans[sentence]].T
    return starts, stops


def _letters_before_characters(text: str) -> Offsets:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.zeros(max(int(codes.max(initial=0)) + 1, 128), np.int64)
    lengths[:128] = 1
    lengths[codes[codes >= 128]] = 1
    used = np.flatnonzero(lengths)
    lengths[used] = list(map(_folded_length, map(chr, used.tolist())))
    return offsets_of(lengths.take(codes))


@lru_cache(maxsize=1 << 14)
def _folded_length(character: str) -> int:
    """An invisible mark has no letter, and yet belongs to the token before it."""
    length = sum(map(len, words_of(character)))
    return _UNCOUNTABLE_CHARACTER if not length and traits_of(character) & JOINS else length


def _letters_before_tokens(texts: Texts) -> Offsets:
    lengths = [_UNCOUNTABLE_WORD if word in (NUMBER, ADDRESS) else len(word) for word in texts.words]
    return offsets_of(np.array(lengths, np.int64).take(texts.tokens))
