"""Kernels that turn the bytes of a data file into CSR arrays.

The text that they get must end with a line end: that is what stops every inner loop.
"""

from enum import IntEnum

import numpy as np

from svmsle.engine.corpus import LARGEST_ID
from svmsle.runtime.jit import Bytes, Floats32Out, Indices, IndicesOut, IntegersOut, helper, tight_kernel

unsigned = np.uint64

TAB, NEWLINE, RETURN, SPACE, HASH, PLUS, MINUS, POINT, DIGIT_0, COLON, LOWER_E, LOWER_S = b"\t\n\r #+-.0:es"
CASE_BIT = 32
LARGEST_VALUE = 3.4028235677973362e38  # Anything above rounds to infinity in float32.
MOST_SENTENCES = 10_000_000
POWERS_OF_TEN = 10.0 ** np.arange(309)


class Fault(IntEnum):
    NONE = 0
    HEADER = 1
    LABEL = 2
    COUNT = 3
    INDEX = 4
    PAIR = 5
    ID = 6
    VALUE = 7
    SUBJECTIVE_DOCUMENT = 8
    TOO_FEW_LINES = 9
    TOO_MANY_LINES = 10


# The slots of the array in which `scan` reports. ENTRIES is followed by one slot for each block.
FAULT, POSITION, HEADER_POSITION, DOCUMENTS, SENTENCES, UNSORTED, ENTRIES = range(7)
REPORT_SLOTS = ENTRIES + 3


@helper
def _ends_line(byte: int) -> bool:
    return (byte == NEWLINE) | (byte == RETURN) | (byte == HASH)


@helper
def _is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB)


@helper
def _skip_blanks(text: Bytes, at: int) -> int:
    while _is_blank(text[unsigned(at)]):
        at += 1
    return at


@helper
def _digits(text: Bytes, at: int, value: int) -> tuple[int, int, int]:
    """Append digits to a value while they fit. Give it, the number appended and the position after all."""
    taken = 0
    while True:
        digit = (int(text[unsigned(at)]) - DIGIT_0) & 255
        if digit > 9:
            return value, taken, at
        if value < 10**17:
            value, taken = value * 10 + digit, taken + 1
        at += 1


@helper
def _sign(text: Bytes, at: int) -> tuple[int, int]:
    byte = text[unsigned(at)]
    return 1 - 2 * (byte == MINUS), at + ((byte == MINUS) | (byte == PLUS))


@helper
def _number(text: Bytes, start: int) -> tuple[float, int]:
    """Read a decimal number, or NaN if there is none, and give the position after it."""
    sign, first = _sign(text, start)
    mantissa, taken, at = _digits(text, first, 0)
    exponent = at - first - taken
    complete = at > first
    if text[unsigned(at)] == POINT:
        mantissa, taken, end = _digits(text, at + 1, mantissa)
        exponent -= taken
        complete |= end > at + 1
        at = end
    if text[unsigned(at)] | CASE_BIT == LOWER_E:
        direction, first = _sign(text, at + 1)
        power, taken, at = _digits(text, first, 0)
        exponent += direction * power
        complete &= at > first
    value = float(sign * mantissa) if complete else np.nan
    if exponent < 0:
        return value / POWERS_OF_TEN[-exponent if exponent > -308 else 308], at
    return value * POWERS_OF_TEN[exponent if exponent < 308 else 308], at


@helper
def _field(text: Bytes, at: int) -> tuple[float, int]:
    """Read a number that stands alone, or NaN, and give the start of whatever follows it."""
    value, at = _number(text, at)
    byte = text[unsigned(at)]
    return (value if _is_blank(byte) | _ends_line(byte) else np.nan), _skip_blanks(text, at)


@helper
def _is_whole(value: float, largest: float) -> bool:
    return 0.0 <= value <= largest and value == int(value)


@tight_kernel
def count_marks(text: Bytes) -> tuple[int, int, int]:
    """Count colons, bytes that end a line, and line ends. The first two bound entries and rows."""
    colons = breaks = pairs = 0
    for at in range(len(text)):
        colons += text[at] == COLON
        breaks += (text[at] == NEWLINE) | (text[at] == RETURN)
    for at in range(len(text) - 1):
        pairs += (text[at] == RETURN) & (text[unsigned(at + 1)] == NEWLINE)
    return colons, breaks, breaks - pairs


@tight_kernel
def scan(
    text: Bytes,
    labels: IntegersOut,
    counts: IntegersOut,
    ends: IntegersOut,
    ids: IndicesOut,
    values: Floats32Out,
    report: IntegersOut,
) -> None:
    """Read whole documents, and stop at the first fault.

    `ends`, `ids` and `values` each have three equal parts, for the polarity, subjectivity and document
    blocks. `ends` gets the number of entries up to the end of each row.
    """
    room, rows = len(ids) // 3, len(ends) // 3
    at = documents = sentences = lines_due = 0
    fault = Fault.NONE
    while fault == Fault.NONE and at < len(text):
        at = _skip_blanks(text, at)
        if _ends_line(text[at]):
            while text[at] != NEWLINE and text[at] != RETURN:
                at += 1
            at += 1
            continue
        report[POSITION] = at
        first, at = _field(text, at)
        second, after = _field(text, at)
        if not np.isnan(second) and _ends_line(text[after]):
            if lines_due:
                fault = Fault.TOO_FEW_LINES
            elif not _is_whole(abs(first), 1.0):
                fault = Fault.LABEL
            elif not _is_whole(second, float(MOST_SENTENCES)):
                fault, report[POSITION] = Fault.COUNT, at
            else:
                labels[documents], counts[documents] = int(first), int(second)
                report[HEADER_POSITION] = report[POSITION]
                lines_due = int(second) + 1
                at = after
            continue
        if np.isnan(first):
            fault = Fault.INDEX if lines_due else Fault.HEADER
            continue
        if not lines_due:
            fault = Fault.TOO_MANY_LINES if documents else Fault.HEADER
            continue

        lines_due -= 1
        plain_block = 0 if lines_due else 2
        plain, subjective = report[ENTRIES + plain_block], report[ENTRIES + 1]
        last_plain = last_subjective = -1.0
        unsorted = False
        magnitude = 0.0
        while not _ends_line(text[unsigned(at)]):
            start = at
            is_subjective = text[unsigned(at)] | CASE_BIT == LOWER_S
            feature, at = _number(text, at + is_subjective)
            if text[unsigned(at)] != COLON or not _is_whole(feature, float(LARGEST_ID)):
                fault = Fault.PAIR if text[unsigned(at)] != COLON else Fault.ID
            elif is_subjective and not lines_due:
                fault = Fault.SUBJECTIVE_DOCUMENT
            else:
                value, at = _field(text, at + 1)
                magnitude += abs(value)
                # An id can only come twice, and its values add, on an unsorted line.
                if not abs(value) <= LARGEST_VALUE:
                    fault = Fault.VALUE
                elif np.float32(value) != 0.0:
                    if is_subjective:
                        unsorted |= feature <= last_subjective
                        slot = room + subjective
                        subjective += 1
                        last_subjective = feature
                    else:
                        unsorted |= feature <= last_plain
                        slot = plain_block * room + plain
                        plain += 1
                        last_plain = feature
                    ids[unsigned(slot)], values[unsigned(slot)] = int(feature), value
                    if unsorted and magnitude > LARGEST_VALUE:
                        fault = Fault.VALUE
            if fault != Fault.NONE:
                report[POSITION] = start
                break
        report[ENTRIES + plain_block], report[ENTRIES + 1] = plain, subjective
        report[UNSORTED] |= unsorted
        if lines_due:
            ends[sentences], ends[rows + sentences] = plain, subjective
            sentences += 1
        else:
            ends[2 * rows + documents] = plain
            documents += 1
    if fault == Fault.NONE and lines_due:
        fault = Fault.TOO_FEW_LINES
    report[FAULT], report[DOCUMENTS], report[SENTENCES] = fault.value, documents, sentences


@tight_kernel
def number_ids(entries: IndicesOut, table: IndicesOut, distinct: IndicesOut) -> int:
    """Replace each id by its place in `distinct`, which is filled in order of first sight.

    `table` is a zeroed hash table whose length is a power of two. An id below that length is its own
    slot, so ordinary ids never collide.
    """
    mask = len(table) - 1
    found = 0
    for entry in range(len(entries)):
        feature = np.int64(entries[entry])
        slot = feature & mask
        while True:
            number = table[unsigned(slot)]
            if number == 0 or distinct[unsigned(number - 1)] == feature:
                break
            slot = (slot + ((feature * 0x4F1BBCDD) >> 28 | 1)) & mask
        if number == 0:
            distinct[found] = feature
            found += 1
            table[slot] = found
        entries[entry] = table[unsigned(slot)] - 1
    return found


@tight_kernel
def renumber(entries: IndicesOut, numbers: Indices) -> None:
    for entry in range(len(entries)):
        entries[entry] = numbers[entries[entry]]
