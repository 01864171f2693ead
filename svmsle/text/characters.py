"""What a token is, and the traits of each character, by which kernels read text of any script."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from svmsle.formats.spelling import plain
from svmsle.runtime.arrays import Offsets
from svmsle.runtime.jit import Indices, IndicesOut, helper, kernel
from svmsle.runtime.ranges import offsets_of

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Yi}\p{Line_Break=Complex_Context}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"
# A word with its apostrophes, or else any one character: of an unspaced script, punctuation or an emoji.
TOKEN = regex.compile(rf"{_LETTER}+(?:'{_LETTER}+)*|[^\s\p{{Cc}}]", regex.VERSION1)

KNOWN = 1 << 0
SPACE = 1 << 1
ALONE = 1 << 2  # Never part of a word.
JOINS = 1 << 3  # May change or vanish into the character before it, as an accent does.
NEWLINE = 1 << 4
LETTER = 1 << 5
UPPER = 1 << 6
LOWER = 1 << 7
DIGIT = 1 << 8
WIDE = 1 << 9  # Takes two columns.
THAI = 1 << 10
STOP = 1 << 11  # May end a sentence.
DOT = 1 << 12
OPENER = 1 << 13
CLOSER = 1 << 14
QUOTE = 1 << 15  # Opens in one place or language, and closes in another.
COMMA = 1 << 16
BULLET = 1 << 17
DASH = 1 << 18  # Marks an item at the start of a line.
SYMBOL = 1 << 19
PLAIN = 1 << 20  # A piece of such characters is one token.

_MEMBERS = {
    NEWLINE: r"[\n\r\v\f\x85\u2028\u2029]",
    LETTER: r"[[\p{L}\p{M}]--\p{Default_Ignorable_Code_Point}]",
    UPPER: r"[\p{Lu}\p{Lt}]",
    LOWER: r"[\p{Ll}--\p{Georgian}]",  # Georgian sentences begin with no capital.
    DIGIT: r"\p{Nd}",
    WIDE: r"[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]",
    THAI: r"[[\p{Thai}\p{Lao}]&&[\p{L}\p{M}]]",
    STOP: r"[\p{Sentence_Terminal}…\u037e།។]",
    DOT: r"[.．…]",
    OPENER: r"[\p{Ps}¿¡]",
    CLOSER: r"[\p{Pe}\p{Default_Ignorable_Code_Point}]",
    QUOTE: r"""[\p{Pi}\p{Pf}"']""",
    COMMA: r"[,;:，、；：،؛]",
    BULLET: r"[•‣⁃▪●◦■►▶➤\uf0b7\uf0a7]",  # The last two are Word's.
    DASH: r"[\p{Pd}*+·#|]",
    SYMBOL: r"[\p{So}\p{Emoji_Modifier}]",
}
_PATTERNS = {trait: regex.compile(members, regex.VERSION1) for trait, members in _MEMBERS.items()}
_IN_WORD = regex.compile(rf"{_LETTER}|'", regex.VERSION1)
_LETTERS = regex.compile(rf"{_LETTER}+", regex.VERSION1)
_COMBINING = regex.compile(r"[\p{M}\p{NFC_Quick_Check=Maybe}]")

# Filled as characters are met, since all of Unicode would take seconds. Threads can only write equal values.
_TABLE = np.zeros(0x110000, np.uint32)
_MARGIN = "\0\0\0"
_STRIDE = 8


def folded(text: str) -> str:
    return plain(text).casefold()


@lru_cache(maxsize=1 << 14)
def traits_of(character: str) -> int:
    traits = KNOWN + sum(trait for trait, pattern in _PATTERNS.items() if pattern.match(character))
    decomposed = unicodedata.normalize("NFKD", plain(character))
    if character.isspace():
        return traits | SPACE
    if not decomposed or _COMBINING.match(decomposed):
        return traits | JOINS
    spelling = folded(character)
    if _IN_WORD.search(spelling):
        return traits | PLAIN if _LETTERS.fullmatch(spelling) else traits
    return traits | ALONE | (PLAIN if TOKEN.fullmatch(spelling) else 0)


@kernel
def _look_up(codes: Indices, table: Indices, traits: IndicesOut) -> bool:
    """Returns whether every character was in the table."""
    shared = KNOWN
    for at in range(len(codes)):
        traits[at] = table[codes[at]]
        shared &= int(traits[at])
    return shared != 0


@helper
def find_trait(traits: Indices, start: int, stop: int, wanted: int) -> int:
    """The place of the first character that has any of the wanted traits, or `stop`."""
    at = start
    while at + _STRIDE <= stop:  # Such characters are rare, so several are tested at once.
        found = np.uint32(0)
        for step in range(_STRIDE):
            found |= traits[np.uint64(at + step)]
        if found & wanted:
            break
        at += _STRIDE
    while at < stop and not traits[np.uint64(at)] & wanted:
        at += 1
    return at


class Characters(NamedTuple):
    """Texts end to end: text i is codes[starts[i]:stops[i]].

    A margin of NULs lies around each, so that kernels can look a little past its ends and see no other text.
    """

    codes: NDArray[np.uint32]
    traits: NDArray[np.uint32]
    starts: Offsets
    stops: Offsets

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Characters":
        codes = np.frombuffer(_MARGIN.join(["", *texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
        traits = np.empty(len(codes), np.uint32)
        if not _look_up(codes, _TABLE, traits):
            for code in np.unique(codes[traits == 0]).tolist():
                _TABLE[code] = traits_of(chr(code))
            _look_up(codes, _TABLE, traits)
        margins = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)) + len(_MARGIN))
        return cls(codes, traits, margins[:-1] + len(_MARGIN), margins[1:])
