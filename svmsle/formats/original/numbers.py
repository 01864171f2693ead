"""Turn arrays of numbers into text and back, with no Python object for each."""

import re

import numpy as np
import orjson
from numpy.typing import NDArray

from svmsle.engine.corpus import Offsets
from svmsle.errors import FileError
from svmsle.formats.files import FilePath

NUMBER = rb"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"


def as_json(array: NDArray) -> bytes:
    """Nested lists in which each float has the fewest digits that read back exactly."""
    return orjson.dumps(np.ascontiguousarray(array), option=orjson.OPT_SERIALIZE_NUMPY)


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
