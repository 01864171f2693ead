"""Turn arrays of numbers into text and back, with no Python object for each."""

import re

import numpy as np
import orjson
from numpy.typing import NDArray

from svmsle.errors import FileError
from svmsle.formats.files import FilePath
from svmsle.runtime.arrays import Offsets
from svmsle.runtime.jit import Bytes, BytesOut, IntegersOut, helper, tight_kernel

NUMBER = rb"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"

_COMMA, _COLON = b",:"

unsigned = np.uint64


def as_json(array: NDArray) -> bytes:
    """Nested lists in which each float has the fewest digits that read back exactly."""
    return orjson.dumps(np.ascontiguousarray(array), option=orjson.OPT_SERIALIZE_NUMPY)


@helper
def _copy_number(numbers: Bytes, start: int, text: BytesOut, at: int) -> tuple[int, int]:
    """Copy the item that starts here in a JSON list. Give the next one's start, and the end of the text."""
    while start < len(numbers) - 1 and numbers[unsigned(start)] != _COMMA:
        text[unsigned(at)] = numbers[unsigned(start)]
        start, at = start + 1, at + 1
    return start + 1, at


@helper
def _copy_all(piece: Bytes, text: BytesOut, at: int) -> int:
    for place in range(len(piece)):
        text[unsigned(at + place)] = piece[place]
    return at + len(piece)


@tight_kernel
def _pair_up(ids: Bytes, values: Bytes, before: Bytes, after: Bytes, text: BytesOut, offsets: IntegersOut) -> None:
    id_at = value_at = 1
    at = offsets[0] = 0
    for pair in range(1, len(offsets)):
        id_at, at = _copy_number(ids, id_at, text, _copy_all(before, text, at))
        text[unsigned(at)] = _COLON
        value_at, at = _copy_number(values, value_at, text, at + 1)
        at = offsets[pair] = _copy_all(after, text, at)


def pairs(ids: NDArray[np.integer], values: NDArray[np.floating], before: bytes, after: bytes) -> tuple[bytes, Offsets]:
    """`id:value` for each id, between two marks, and where each such pair starts in the text."""
    pieces = [np.frombuffer(piece, np.uint8) for piece in (as_json(ids), as_json(values), before, after)]
    text = np.empty(len(pieces[0]) + len(pieces[1]) + len(ids) * len(before + after), np.uint8)
    offsets = np.empty(len(ids) + 1, np.int64)
    _pair_up(pieces[0], pieces[1], pieces[2], pieces[3], text, offsets)
    return text[: offsets[-1]].tobytes(), offsets


def integer_lines(heads: NDArray[np.integer], bodies: NDArray[np.integer], offsets: Offsets) -> bytes:
    """A line for each head and its range of the bodies, all from -1 up, each followed by a space."""
    line_end = -2
    marks = np.column_stack([np.full(len(heads), line_end), heads]).ravel()
    numbers = np.append(np.insert(bodies.astype(np.int64), np.repeat(offsets[:-1], 2), marks)[1:], line_end)
    return (as_json(numbers)[1:-1] + b" ").replace(b",", b" ").replace(b"%d " % line_end, b"\n")


def check_lines(path: FilePath, content: bytes, line_pattern: bytes, expected: str, start: int = 0) -> None:
    """Require every line from `start` on to be blank or to match. The content ends with a newline."""
    matched = re.compile(rb"(?:[ \t]*+(?:%b)?+[ \t]*+\n)*+" % line_pattern).match(content, start)
    if matched and (end := matched.end()) < len(content):
        found = content[end : end + 40].partition(b"\n")[0].decode(errors="replace")
        raise FileError(path, f"expected {expected}, but found {found!r}", content.count(b"\n", 0, end) + 1)
