"""Tell the line breaks that end a sentence from those that only wrap it."""

from svmsle.runtime.jit import Bytes, BytesOut, Indices, Integers, helper, kernel
from svmsle.text.characters import (
    BULLET,
    CLOSER,
    DASH,
    DIGIT,
    LETTER,
    LOWER,
    NEWLINE,
    OPENER,
    QUOTE,
    SPACE,
    STOP,
    SYMBOL,
    UPPER,
    WIDE,
    find_trait,
)
from svmsle.text.stops import PARAGRAPH, SENTENCE, UNFINISHED

# Text is wrapped at a width between these, in columns, and seldom above the middle one.
_NARROWEST, _USUAL, _WIDEST = 18, 100, 160
# A narrower line is as likely to be a title, so it takes two to show wrapping.
_CONVINCING = 36
_GREETING = 8  # A line as short as "Hello," stands alone, though it seems unfinished.
# The share of the width that a wrapped line and the next word fill. Print has letters of uneven width.
_FULL = 0.8
_RETURN, _PARAGRAPH_SEPARATOR, _PERIOD, _COLON, _REPLY = map(ord, "\r\u2029.:>")


@helper
def _line(traits: Indices, start: int, stop: int) -> tuple[int, int]:
    """Where the line at `start` ends, without its last spaces, and where the next one begins."""
    end = following = find_trait(traits, start, stop, NEWLINE)
    while traits[following] & SPACE:
        following += 1
    while traits[end - 1] & SPACE:
        end -= 1
    return end, following


@helper
def _has_blank_line(codes: Indices, traits: Indices, start: int, stop: int) -> bool:
    returns = others = 0
    for at in range(start, stop):
        if codes[at] == _RETURN:
            returns += 1
        elif traits[at] & NEWLINE:
            others += 2 if codes[at] == _PARAGRAPH_SEPARATOR else 1
    return (others or returns) > 1


@helper
def _columns(traits: Indices, start: int, stop: int) -> int:
    columns = stop - start
    for at in range(start, stop):
        if traits[at] & WIDE:
            columns += 1
    return columns


@helper
def _word_end(traits: Indices, at: int, stop: int) -> int:
    while at < stop and not traits[at] & (SPACE | WIDE):
        at += 1
    return at


@helper
def _runs_on(marks: Bytes, start: int, end: int) -> bool:
    """Whether a sentence begins inside a line."""
    found = False
    for at in range(start + 1, end):
        found |= marks[at] & SENTENCE != 0
    return found


@helper
def _is_item(codes: Indices, traits: Indices, at: int) -> bool:
    """Whether a line begins with a bullet, or a label such as 2. or (b)."""
    if traits[at] & (BULLET | SYMBOL | DASH):
        return True
    start = end = at + 1 if traits[at] & OPENER else at
    while end < start + 2 and traits[end] & DIGIT:
        end += 1
    if end == start and traits[end] & LETTER and not traits[end] & WIDE:
        end += 1
    if end == start or traits[end + 1] & DIGIT or (traits[start] & LETTER and not traits[end + 1] & SPACE):
        return False
    return codes[end] == _PERIOD or traits[end] & CLOSER != 0


@kernel
def _is_full(traits: Indices, start: int, end: int, following: int, stop: int, width: int) -> bool:
    """Whether the line from `start` to `end` could have been broken for want of room."""
    needed = _columns(traits, start, end) + 1 + _word_end(traits, following, stop) - following
    return needed > _FULL * width


@kernel
def _wrapping_width(codes: Indices, traits: Indices, marks: Bytes, first: int, stop: int) -> int:
    """The width at which a paragraph is wrapped, or 0 if it is a list, has a sentence to a line, or is one line.

    Each line that stops inside a sentence votes, by how clearly the next one continues it.
    """
    width = 0
    start = first
    while start < stop:
        end, following = _line(traits, start, stop)
        if _word_end(traits, start, end) < end:  # A long address overflows any width.
            width = max(width, _columns(traits, start, end))
        start = following
    if not _NARROWEST <= width <= _WIDEST:
        return 0

    votes_for = votes_against = 0
    is_prose = False
    start = first
    while start < stop:
        end, following = _line(traits, start, stop)
        runs_on = _runs_on(marks, start, end)
        is_prose |= runs_on or traits[end - 2 if traits[end - 1] & (QUOTE | CLOSER) else end - 1] & STOP != 0
        is_open = following < stop and not marks[following] & SENTENCE
        if is_open and (runs_on or not _is_item(codes, traits, following)):
            letter = following
            while letter < following + 8 and (codes[letter] == _REPLY or traits[letter] & (SPACE | OPENER | QUOTE)):
                letter += 1
            if not _is_full(traits, start, end, following, stop, width):
                if start > first:  # The first line may be a title or a greeting.
                    votes_against += 1
            elif marks[end - 1] & UNFINISHED or (runs_on and traits[letter] & LOWER):
                votes_for += 3
            elif runs_on or traits[letter] & WIDE or traits[letter] & (LETTER | UPPER) == LETTER:
                votes_for += 2 if _columns(traits, start, end) >= _CONVINCING else 1
            elif not traits[letter] & UPPER:
                votes_for += 1
            else:
                votes_against += 1
        start = following
    # Without any stop, only a capital that lower-case lines follow tells a sentence from a list.
    is_prose |= traits[first] & UPPER != 0 and votes_against == 0 and width >= _CONVINCING
    needed = 2 if width <= _USUAL else 3
    return width if is_prose and votes_for >= max(needed, votes_against) else 0


@kernel
def _mark_paragraph(codes: Indices, traits: Indices, first: int, stop: int, marks: BytesOut) -> None:
    width = _wrapping_width(codes, traits, marks, first, stop)
    start = first
    in_list = _is_item(codes, traits, first)
    end, following = _line(traits, start, stop)
    while following < stop:
        is_item = _is_item(codes, traits, following)
        if width and _is_full(traits, start, end, following, stop, width):
            # In the middle of a sentence, a dash or a number may begin a line by chance.
            is_list = in_list or codes[end - 1] == _COLON or marks[following] & SENTENCE != 0
            is_wrapped = not (is_item and is_list)
        else:
            is_cut_short = marks[end - 1] & UNFINISHED != 0 and end - start > _GREETING
            is_wrapped = is_cut_short and traits[following] & LOWER != 0 and not is_item
        if not is_wrapped:
            marks[following] |= SENTENCE | PARAGRAPH
            in_list = is_item
        start = following
        end, following = _line(traits, start, stop)


@kernel
def _is_double_spaced(codes: Indices, traits: Indices, marks: Bytes, start: int, stop: int) -> bool:
    """Whether blank lines only wrap a text, as in some PDF extracts and in mail with <br> at each line's end.

    Notes in lower case look much the same, so it takes three that cut a sentence, two of them plainly.
    """
    cuts = plain_cuts = 0
    while start < stop:
        end, following = _line(traits, start, min(stop, start + 2 * _USUAL))
        width = _columns(traits, start, end)
        if width > _USUAL:
            return False
        is_cut = following < stop and not marks[following] & SENTENCE and traits[following] & LOWER != 0
        if is_cut and width >= _CONVINCING and _has_blank_line(codes, traits, end, following):
            cuts += 1
            plain_cuts += marks[end - 1] & UNFINISHED != 0 or _runs_on(marks, start, end)
        start = following
    return cuts >= 3 and plain_cuts >= 2


@kernel
def mark_lines(codes: Indices, traits: Indices, starts: Integers, stops: Integers, marks: BytesOut) -> None:
    """Add to the marks of punctuation the start of each paragraph, and of each line that does not wrap another."""
    for text in range(len(starts)):
        first, stop = starts[text], stops[text]
        while traits[first] & SPACE:
            first += 1
        start = first
        is_double_spaced = _is_double_spaced(codes, traits, marks, first, stop)
        while start < stop:
            end, following = _line(traits, start, stop)
            may_part = following < stop and (not is_double_spaced or marks[following] & SENTENCE != 0)
            if following >= stop or (may_part and _has_blank_line(codes, traits, end, following)):
                marks[first] |= SENTENCE | PARAGRAPH
                if start > first:
                    _mark_paragraph(codes, traits, first, end, marks)
                first = following
            start = following
