"""Keep users' text inert where it is shown."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

# Control codes, and the marks that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]")


def printable(text: object) -> str:
    """One line with nothing in it that a terminal would act on."""
    return _CONTROLS.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", str(text))


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[Any]], encoding: str = "utf-8") -> bytes:
    """A table in which no text cell is a formula: one that could be gets an apostrophe in front."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(header)
    writer.writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return buffer.getvalue().encode(encoding)
