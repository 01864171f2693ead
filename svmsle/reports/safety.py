"""Keep users' text inert where it is shown."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

import orjson

from svmsle.formats.formulas import without_formula

# Control codes, the marks that reorder the text around them, and what XML or UTF-8 cannot hold.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The same in UTF-8, less those that JSON escapes anyway. Each has its first byte, which is quick to look for.
_ENCODED_CONTROLS = {
    b"\x7f": re.compile(b"\x7f"),
    b"\xc2": re.compile(b"\xc2[\x80-\x9f]"),
    b"\xe2": re.compile(b"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])"),
}
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_JSON_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


def printable(text: object) -> str:
    """One line with nothing in it that a terminal would act on."""
    line = str(text)
    if line.isprintable():
        return line
    return _CONTROLS.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", line)


def readable(text: object) -> str:
    """The same for a page, which sets each text's direction itself and so drops the marks for it."""
    return printable(_DIRECTION_MARKS.sub("", str(text)))


def inert(text: str) -> str:
    """Text that keeps its lines and tabs, with nothing else in it that a terminal would act on."""
    if text.isprintable():
        return text
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    if lines.replace("\n", " ").isprintable():
        return lines
    return _CONTROLS.sub(lambda found: found[0] if found[0] in "\t\n" else "\ufffd", lines)


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[Any]], encoding: str = "utf-8") -> bytes:
    """A table in which no text cell is a formula."""
    buffer = io.StringIO()
    safe = (
        [without_formula(inert(cell)) if isinstance(cell, str) else cell for cell in row] for row in [header, *rows]
    )
    csv.writer(buffer).writerows(safe)
    return buffer.getvalue().encode(encoding)


def json_line(record: Any) -> bytes:
    return json_lines([record])


def json_lines(records: Iterable[Any]) -> bytes:
    """Lines of JSON in which everything that a terminal would act on is escaped."""
    buffer = io.BytesIO()  # Not a list: each of orjson's results holds kilobytes, however short it is.
    for record in records:
        try:
            buffer.write(orjson.dumps(record, default=str, option=_JSON_OPTIONS))
        except orjson.JSONEncodeError:  # An integer beyond 64 bits, or half a character.
            buffer.write(json.dumps(record, default=_plain_value, separators=(",", ":")).encode() + b"\n")
    lines = buffer.getvalue()
    for first_byte, pattern in _ENCODED_CONTROLS.items():
        if first_byte in lines:
            lines = pattern.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), lines)
    return lines


def _plain_value(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
