"""Find where punctuation ends a sentence.

Every decision reads only the few words around a mark. Brackets and quotation marks are never paired, so a stray
one cannot affect the rest of a text, and the time is linear.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from svmsle.runtime.jit import Bytes, BytesOut, Indices, Integers, helper, kernel, tight_kernel
from svmsle.text.characters import (
    BULLET,
    CLOSER,
    COMMA,
    DASH,
    DIGIT,
    DOT,
    JOINS,
    LETTER,
    LOWER,
    NEWLINE,
    OPENER,
    QUOTE,
    SPACE,
    STOP,
    SYMBOL,
    THAI,
    UPPER,
    WIDE,
    Characters,
    find_trait,
)
from svmsle.text.languages import (
    BEGINS,
    CAPITAL_NOUNS,
    COUNTS,
    DOMAIN,
    EITHER,
    LEADS,
    LINKS,
    ORDINAL_DOT,
    TRAILS,
    habits_of,
    roles_of_words,
)

# The marks that a character can get.
SENTENCE = 1  # A sentence begins here.
PARAGRAPH = 2
UNFINISHED = 4  # A line ends here with a comma, or a word such as "the".

# The traits of every character at which something may end. The semicolon is a comma, and the bar a dash.
_NOTABLE = STOP | NEWLINE | BULLET | THAI | QUOTE | CLOSER | COMMA | DASH | SYMBOL
_ROLE_BITS = 8
_LONGEST_WORD = 24
_LONGEST_ADDRESS = 60
_RAMBLING = 80  # After so many characters an ellipsis ends a sentence, whatever follows.
_CLAUSE = 8  # The fewest characters in a sentence that only a space, or an ellipsis in a caseless script, ends.
_FIRST_EMOJI = 0x2600  # The symbols before it are such as ™ and °.
_PERIOD, _COLON, _SEMICOLON, _SLASH, _AT, _W, _I, _ONE = map(ord, ".:;/@wI1")
_APOSTROPHE, _CURLY_APOSTROPHE, _DOUBLE_QUOTE, _ELLIPSIS, _HEART = map(ord, "'’\"…3")
_LESS, _HYPHEN, _EQUALS, _LEFT_QUOTE = map(ord, "<-=“")
_STAR, _UNDERSCORE, _BAR = map(ord, "*_|")
_SPACED_CLOSERS = tuple(map(ord, "»”’'"))  # French and tokenised text set them apart.
_JAPANESE_TO, _JAPANESE_TTE, _THAI_REPEAT, _THAI_ETC, _IDEOGRAPHIC_STOP = map(ord, "とっๆฯ。")


@kernel
def _key(codes: Indices, start: int, stop: int) -> int:
    key = 0
    for at in range(start, stop):
        code = _APOSTROPHE if codes[at] == _CURLY_APOSTROPHE else int(codes[at])
        key = (key * 65_599 + code) & (2**44 - 1)
    return key


@cache
def _word_table(language: str) -> Integers:
    """Sorted numbers, each a word's key with its roles in the lowest bits."""
    roles = roles_of_words(language)
    codes, _, starts, stops = Characters.of(list(roles))
    keys = [_key(codes, start, stop) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
    return np.sort(np.array(keys) << _ROLE_BITS | list(roles.values()))


@helper
def _roles(codes: Indices, start: int, stop: int, table: Integers) -> int:
    key = _key(codes, start, stop)
    low, high = 0, len(table) - 1
    while low < high:
        middle = (low + high) // 2
        if table[middle] >> _ROLE_BITS < key:
            low = middle + 1
        else:
            high = middle
    return int(table[low]) & (2**_ROLE_BITS - 1) if table[low] >> _ROLE_BITS == key else 0


@helper
def _skip(traits: Indices, at: int, wanted: int) -> int:
    while traits[at] & wanted:
        at += 1
    return at


@helper
def _word_edge(codes: Indices, traits: Indices, at: int, step: int) -> int:
    """The first place outside the word at `at`, going by `step`. Inner apostrophes and dots belong to the word."""
    for _ in range(_LONGEST_WORD):
        is_inner = codes[at] == _PERIOD or codes[at] == _APOSTROPHE or codes[at] == _CURLY_APOSTROPHE
        if not traits[at + step if is_inner else at] & (LETTER | DIGIT):
            break
        at += step
    return at


@helper
def _in_address(codes: Indices, at: int) -> bool:
    """Whether a mark lies inside a web or mail address."""
    start = at
    while at - start < _LONGEST_ADDRESS * 3 and 32 < codes[start - 1] < 127:
        start -= 1
    for place in range(start, at + _LONGEST_ADDRESS):
        code, following = codes[place], codes[place + 1]
        if not 32 < code < 127:
            break
        if code == _AT and place > start:
            return True
        if place < at and code == following and (code == _SLASH or code == _W == codes[place + 2]):
            return True
    return False


@helper
def _closes_emphasis(codes: Indices, traits: Indices, at: int) -> bool:
    """Whether up to three of Markdown's marks stand at `at`, with no word after them."""
    if codes[at] != _STAR and codes[at] != _UNDERSCORE:
        return False
    end = at + 1
    while end < at + 3 and codes[end] == codes[at]:
        end += 1
    return not traits[end] & (LETTER | DIGIT)


@helper
def _closes_quotation(codes: Indices, traits: Indices, at: int, is_spaced: bool, is_quoting: bool) -> bool:
    """Whether the quotation mark at `at`, after a stop, belongs to the sentence before it."""
    code = codes[at]
    stands_alone = not traits[at + 1] & (LETTER | DIGIT)
    if is_spaced:
        return stands_alone and (is_quoting if code == _DOUBLE_QUOTE else code in _SPACED_CLOSERS)
    return stands_alone or (is_quoting if code == _DOUBLE_QUOTE else code != _LEFT_QUOTE)


@helper
def _smiley_end(codes: Indices, traits: Indices, at: int) -> int:
    """The place after a smiley such as :-) or <3, or 0 if none is at `at`."""
    mouth = at + 2 if codes[at + 1] == _HYPHEN else at + 1
    is_face = codes[at] in (_COLON, _SEMICOLON, _EQUALS) and traits[mouth] & (OPENER | CLOSER | UPPER) != 0
    is_heart = codes[at] == _LESS and codes[mouth] == _HEART
    return mouth + 1 if (is_face or is_heart) and not traits[mouth + 1] & (LETTER | DIGIT) else 0


@helper
def _past_ending(codes: Indices, traits: Indices, at: int, is_quoting: bool) -> int:
    """Pass the marks that stay with a sentence after its stop: more stops, closing marks, emoji and smileys."""
    while True:
        following = _skip(traits, at, SPACE)
        for place in range(at, following):
            if traits[place] & NEWLINE:
                return at
        trait = traits[following]
        is_spaced = following > at
        begins_word = is_spaced and traits[following + 1] & (LETTER | DIGIT) != 0
        is_emphasis = not is_spaced and _closes_emphasis(codes, traits, following)
        if trait & CLOSER or is_emphasis or (trait & STOP and not begins_word):
            at = following + 1
        elif trait & QUOTE and _closes_quotation(codes, traits, following, is_spaced, is_quoting):
            at = following + 1
            is_quoting = False
        elif trait & SYMBOL and not trait & BULLET:
            at = following + 1
        else:
            end = _smiley_end(codes, traits, following)
            if not end:
                return at
            at = end


@helper
def _is_item_number(codes: Indices, traits: Indices, first: int, at: int) -> bool:
    """Whether the mark at `at` follows a number that begins a sentence, a line, or a list after a colon."""
    start = at
    while start > at - 2 and traits[start - 1] & DIGIT:
        start -= 1
    if start == at:
        return False
    if start == first or traits[start - 1] & NEWLINE:
        return True
    colon = start - 2 if traits[start - 1] & SPACE else start - 1
    return codes[colon] == _COLON and not traits[colon - 1] & DIGIT and at - start == 1 and codes[start] == _ONE


class _BeforeDot(NamedTuple):
    """The word before a dot, from `start`. `last` has the traits of its last character.

    Its part after any inner dot, from `part`, tells U.S. and 1.2. from Hotels.com. A dot `is_detached` in tokenised
    text, whose case says nothing.
    """

    start: int
    part: int
    last: int
    roles: int
    is_detached: bool
    is_number: bool
    is_short_number: bool
    is_initial: bool


class _NextWord(NamedTuple):
    """The word after a dot, from `start`. `is_common` and `is_capital` hint at a new sentence, and `begins` is sure."""

    start: int
    roles: int
    is_short: bool
    is_common: bool
    is_capital: bool
    begins: bool


@helper
def _word_before(codes: Indices, traits: Indices, first: int, dot: int, table: Integers) -> _BeforeDot:
    is_detached = traits[dot - 1] & SPACE != 0
    stop = dot - 1 if is_detached else dot
    start = max(first, _word_edge(codes, traits, stop - 1, -1) + 1)
    part = stop
    is_number = start < stop
    while part > start and codes[part - 1] != _PERIOD:
        part -= 1
        is_number &= traits[part] & DIGIT != 0
    last = traits[stop - 1]
    return _BeforeDot(
        start=start,
        part=part,
        last=last,
        roles=_roles(codes, start, stop, table),
        is_detached=is_detached,
        is_number=is_number,
        is_short_number=is_number and stop - part <= 2 and not is_detached,
        is_initial=stop - part == 1 and last & LETTER != 0 and not last & WIDE,
    )


@helper
def _next_word(
    codes: Indices, traits: Indices, start: int, is_detached: bool, table: Integers, habits: int
) -> _NextWord:
    stop = _word_edge(codes, traits, start, 1)
    roles = _roles(codes, start, stop, table)
    is_short = stop == start + 1
    is_common = roles & BEGINS != 0 and not (is_short and traits[stop] & DOT)
    is_upper = traits[start] & UPPER != 0
    return _NextWord(
        start=start,
        roles=roles,
        is_short=is_short,
        is_common=is_common,
        is_capital=is_upper and (is_common or not habits & CAPITAL_NOUNS),
        begins=is_common and (is_upper or (is_detached and not is_short)),
    )


@helper
def _unspaced_dot_ends(codes: Indices, traits: Indices, word: _BeforeDot, next_word: _NextWord) -> bool:
    upcoming = traits[next_word.start]
    if (word.last | upcoming) & WIDE:
        return not (word.is_short_number and (upcoming & DIGIT != 0 or traits[word.start - 1] & COMMA != 0))
    if not upcoming & LETTER or word.is_initial or next_word.roles & DOMAIN or _in_address(codes, next_word.start - 1):
        return False
    if word.roles & EITHER:
        return next_word.begins
    is_caseless = not (word.last | upcoming) & (UPPER | LOWER | DIGIT) and not next_word.is_short
    is_capitalised = upcoming & UPPER != 0 and traits[next_word.start + 1] & LOWER != 0
    return is_caseless or next_word.is_common or is_capitalised


@helper
def _letter_ends(codes: Indices, letter: _BeforeDot, next_word: _NextWord) -> bool:
    """These are no one's initials: "than I.", "a D/C.", "an A ." and "plan b."."""
    if codes[letter.start] == _I or codes[letter.start - 1] == _SLASH or (letter.is_detached and letter.last & UPPER):
        return True
    return next_word.begins or (letter.last & LOWER != 0 and next_word.is_capital)


@helper
def _dot_ends(
    codes: Indices, traits: Indices, first: int, at: int, following: int, table: Integers, habits: int
) -> bool:
    """Whether the single dot at `at` ends the sentence that began at `first`. The next word is at `following`."""
    word = _word_before(codes, traits, first, at, table)
    leads_digits = word.roles & COUNTS != 0 or (word.is_detached and word.is_number)
    if word.roles & LEADS or word.last & THAI or (leads_digits and traits[following] & DIGIT):
        return False
    next_word = _next_word(codes, traits, following, word.is_detached, table, habits)
    if following == at + 1:
        return _unspaced_dot_ends(codes, traits, word, next_word)
    may_be_ordinal = word.is_short_number and habits & ORDINAL_DOT != 0 and not traits[word.start - 1] & COMMA
    if word.roles & TRAILS or may_be_ordinal:
        is_uncapitalised = traits[first] & LOWER != 0
        return next_word.is_capital or next_word.begins or (word.is_number and next_word.is_common and is_uncapitalised)
    if word.roles & EITHER:
        return next_word.begins
    if word.is_initial and word.part == word.start:
        return _letter_ends(codes, word, next_word)
    return next_word.begins or not word.is_initial


@helper
def _last_before(traits: Indices, at: int) -> int:
    """The place of the character before a mark, which tokenised text sets apart by a space."""
    return at - 2 if traits[at - 1] & SPACE else at - 1


@helper
def _goes_on_after_closing(codes: Indices, traits: Indices, first: int, following: int) -> bool:
    """As in: "Why?" he asked."""
    if codes[following] == _JAPANESE_TO or codes[following] == _JAPANESE_TTE:
        return True
    return traits[following] & LOWER != 0 and not traits[first] & (LOWER | OPENER)


@helper
def _other_stop_ends(codes: Indices, traits: Indices, first: int, at: int, end: int, following: int) -> bool:
    """For a stop that is no dot, such as ! or 。"""
    last, upcoming = traits[_last_before(traits, at)], traits[following]
    if traits[at - 1] & SPACE and traits[end - 1] & CLOSER and upcoming & LOWER and not traits[first] & OPENER:
        return False
    if traits[end] & SPACE or codes[at] > 127 or last & WIDE:
        return True
    is_word_next = upcoming & LETTER != 0 and (upcoming & UPPER != 0 or traits[following + 1] & LETTER != 0)
    return last & (LETTER | DIGIT | CLOSER | QUOTE) != 0 and is_word_next and not _in_address(codes, at)


@helper
def _ellipsis_ends(codes: Indices, traits: Indices, first: int, at: int, end: int, following: int) -> bool:
    if not traits[end - 1] & (DOT | CLOSER | QUOTE):
        return True
    upcoming = traits[following]
    is_long = at - first > (_CLAUSE if upcoming & LETTER and not upcoming & LOWER else _RAMBLING)
    return (upcoming & UPPER != 0 or is_long) and (traits[end] & SPACE != 0 or not _in_address(codes, at))


@helper
def _stop_ends(codes: Indices, traits: Indices, first: int, at: int, end: int, table: Integers, habits: int) -> bool:
    """Whether the marks codes[at:end] end the sentence that began at `first`."""
    beginning = _skip(traits, end, SPACE)
    following = _skip(traits, beginning, OPENER | QUOTE)
    if at == first or traits[_last_before(traits, at)] & OPENER or traits[beginning] & COMMA:
        return False
    if (traits[at] & DOT or codes[at] == _IDEOGRAPHIC_STOP) and _is_item_number(codes, traits, first, at):
        return False
    is_closed = traits[end - 1] & (CLOSER | QUOTE) != 0 and not traits[at + 1] & (SPACE | COMMA | JOINS)
    if is_closed and _goes_on_after_closing(codes, traits, first, following):
        return False
    if not traits[at] & DOT:
        return _other_stop_ends(codes, traits, first, at, end, following)
    if codes[at] == _ELLIPSIS or traits[at + 1] & DOT or (end > at + 2 and traits[at + 2] & DOT):
        return _ellipsis_ends(codes, traits, first, at, end, following)
    if end > at + 1 and not is_closed:
        return True
    return _dot_ends(codes, traits, first, at, following, table, habits)


@helper
def _is_next_item(codes: Indices, traits: Indices, first: int, at: int) -> bool:
    """Whether the bracket at `at` is the second in "1) Slow 2) Loud"."""
    is_numbered = traits[first] & DIGIT != 0 and codes[first + 1] == codes[at]
    return is_numbered and codes[at - 1] == codes[first] + 1 and traits[at - 2] & SPACE != 0


@helper
def _thai_space_ends(codes: Indices, traits: Indices, first: int, at: int, following: int) -> bool:
    """Thai puts spaces between sentences, but also around names, numbers and the signs for "again" and "etc."."""
    if at - first < _CLAUSE or codes[following] == _THAI_REPEAT or codes[following] == _THAI_ETC:
        return False
    return _skip(traits, following, THAI) - following >= _CLAUSE


@helper
def _is_local_stop(codes: Indices, traits: Indices, at: int) -> bool:
    """Greek asks with ";", and Hindi and Bengali are often typed with "|" for their full stop."""
    last = codes[_last_before(traits, at)]
    return (codes[at] == _SEMICOLON and 0x370 <= codes[at - 1] < 0x400) or (codes[at] == _BAR and 0x900 <= last < 0xA00)


@helper
def _emoji_ends(codes: Indices, traits: Indices, first: int, at: int, table: Integers) -> bool:
    """People type an emoji for a stop. Only a common word with a capital shows that, unlike "I ❤ Rome"."""
    following = _skip(traits, at + 1, JOINS)
    if at - first < _CLAUSE or codes[at] < _FIRST_EMOJI or not traits[following] & SPACE:
        return False
    following = _skip(traits, following, SPACE)
    is_i = codes[following] == _I and not traits[following + 1] & LETTER  # It has a capital anywhere.
    after = _word_edge(codes, traits, following, 1)
    is_title = traits[_skip(traits, after, SPACE)] & UPPER != 0
    is_common = _roles(codes, following, after, table) & BEGINS != 0
    return traits[following] & UPPER != 0 and is_common and not (is_i or is_title)


@helper
def _mark_if_unfinished(codes: Indices, traits: Indices, newline: int, table: Integers, marks: BytesOut) -> None:
    """Mark the last character of a line that asks for more."""
    last = newline - 1
    while traits[last] & SPACE:
        last -= 1
    if traits[last] & COMMA:
        is_unfinished = codes[last] != _COLON
    else:
        stop = last if codes[last] == _PERIOD else last + 1
        roles = _roles(codes, _word_edge(codes, traits, stop - 1, -1) + 1, stop, table)
        is_unfinished = roles & (LEADS | EITHER if stop == last else LINKS) != 0
    if is_unfinished:
        marks[last] |= UNFINISHED


@tight_kernel
def _mark_stops(
    codes: Indices, traits: Indices, starts: Integers, stops: Integers, table: Integers, habits: int, marks: BytesOut
) -> None:
    for text in range(len(starts)):
        first = at = _skip(traits, starts[text], SPACE)
        stop = stops[text]
        is_quoting = False
        while at < stop:
            at = find_trait(traits, at, stop, _NOTABLE)
            if at == stop:
                break
            trait = traits[np.uint64(at)]
            end = at + 1
            ends = False
            if trait & STOP or _is_local_stop(codes, traits, at):
                end = _past_ending(codes, traits, end, is_quoting)
                ends = _stop_ends(codes, traits, first, at, end, table, habits)
            elif trait & NEWLINE:
                end = _skip(traits, at, SPACE)
                _mark_if_unfinished(codes, traits, at, table, marks)
            elif trait & BULLET and traits[at - 1] & SPACE:
                first = at
                marks[first] |= SENTENCE
            elif trait & CLOSER and _is_next_item(codes, traits, first, at):
                first = at - 1
                marks[first] |= SENTENCE
            elif trait & THAI and traits[end] & SPACE:
                ends = _thai_space_ends(codes, traits, first, end, _skip(traits, end, SPACE))
            elif trait & SYMBOL and _emoji_ends(codes, traits, first, at, table):
                end = _skip(traits, end, JOINS)
                ends = True
            for place in range(at, end):
                is_quoting ^= codes[place] == _DOUBLE_QUOTE
            if ends:
                first = _skip(traits, end, SPACE)
                marks[first] |= SENTENCE
            at = end


def mark_stops(characters: Characters, language: str) -> Bytes:
    """Mark each character that begins a sentence by the punctuation before it."""
    marks = np.zeros(len(characters.codes), np.uint8)
    _mark_stops(*characters, _word_table(language), habits_of(language), marks)
    return marks
