"""Turn a user's file into text."""

import math
import sys
from pathlib import Path

import charset_normalizer

from svmsle.errors import FileError
from svmsle.formats.files import FilePath

STANDARD_INPUT = "-"


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """Read UTF-8, UTF-16 with a byte order mark, or Windows-1252, unless told another encoding."""
    content = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise FileError(path, f"cannot be read as {encoding}: {error}") from error
    # Judging a sample for "mess" takes UTF-8 with emoji for Windows-1252. With no sample to speak of,
    # the first encoding that fits the whole file wins.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
    ).best()
    if match is None or "\0" in (text := str(match))[:8]:
        raise FileError(path, "is not text in UTF-8, UTF-16 or Windows-1252; if it is text, give its encoding")
    if match.encoding == "cp1252":
        # UTF-8 with a few bad bytes fits Windows-1252 too, and every accent in it would be garbled.
        lenient = content.decode(errors="replace")
        if len(content) - len(lenient) >= lenient.count("\ufffd") > 0:
            cause = "has a byte that is not UTF-8, as the rest of the file is; mend it, or give the encoding"
            raise FileError(path, cause, lenient.count("\n", 0, lenient.index("\ufffd")) + 1)
    return text
