"""Turn a user's bytes into text."""

import codecs
import re
import sys
import warnings
from pathlib import Path

from svmsle.errors import FileError
from svmsle.formats.detection import UTF_16_MARKS
from svmsle.formats.files import CHUNK, FilePath

STANDARD_INPUT = "-"
# The one encoding that is ever guessed. A choice among more goes wrong on small files.
GUESSED = "Windows-1252"

_NAME_IT = "name its encoding with --encoding"
_RUN = re.compile(rb"[\x80-\xff]{4,}")
# Central European letters, which Windows-1252 shows as symbols such as ³ and ¹.
_SYMBOL_IN_WORD = re.compile(rb"[a-z][\xb1\xb3\xb6\xb9\xba\xbc\xbe\xbf][a-z]")


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """Read UTF-8, UTF-16 with a byte order mark, or Windows-1252, unless told another encoding."""
    content = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    text, is_guess = decode(path, content, encoding)
    if is_guess:
        warn_of_guess(path)
    return text


def decode(path: FilePath, content: bytes, encoding: str | None) -> tuple[str, bool]:
    """The text, and whether its encoding is a guess."""
    chosen = encoding or encoding_of(path, content)
    try:
        text = content.decode(chosen).removeprefix("\ufeff")
    except LookupError as error:
        raise unknown_encoding(path, chosen) from error
    except UnicodeError as error:
        before = content[: getattr(error, "start", 0)].decode(chosen, errors="replace")
        raise undecodable(path, chosen, before.count("\n") + 1) from error
    return text, not encoding and chosen == GUESSED


def encoding_of(path: FilePath, sample: bytes) -> str:
    """The encoding of a file, from a part that has its byte order mark or its first bytes beyond ASCII."""
    if sample.startswith(UTF_16_MARKS):
        return "UTF-32" if sample.startswith(codecs.BOM_UTF32_LE) else "UTF-16"
    if b"\0" in sample[:8]:
        raise FileError(path, f"is not text in UTF-8, UTF-16 or {GUESSED}; if it is text, {_NAME_IT}")
    # A sample may end inside a character, which does not count as bad.
    lenient, read = codecs.utf_8_decode(sample, "ignore", len(sample) < CHUNK)
    good_bytes = len(lenient.encode())
    # UTF-8 with a few bad bytes fits Windows-1252 too, and every accent in it would be garbled.
    if good_bytes - len(lenient) >= read - good_bytes:
        return "UTF-8"
    if not _may_be_western(sample):
        raise FileError(
            path, f"is not UTF-8, and makes no sense as {GUESSED}; {_NAME_IT}, such as cp1250, cp1251 or gbk"
        )
    return GUESSED


def _may_be_western(sample: bytes) -> bool:
    """Western text has accents here and there. Other scripts have whole words of bytes beyond ASCII."""
    beyond_ascii = len(sample) - len(sample.decode("ascii", "ignore"))
    in_words = sum(len(run) for run in _RUN.findall(sample) if len(set(run)) > 2)
    return 3 * in_words < beyond_ascii and 25 * len(_SYMBOL_IN_WORD.findall(sample)) < beyond_ascii


def warn_of_guess(subject: object) -> None:
    warnings.warn(f"{subject}: not UTF-8, so read as {GUESSED}; if letters look wrong, {_NAME_IT}", stacklevel=2)


def unknown_encoding(path: FilePath, encoding: str) -> FileError:
    return FileError(path, f"cannot be read as {encoding}, which is not a known encoding; try cp1252, cp1251 or gbk")


def undecodable(path: FilePath, encoding: str, line: int | None) -> FileError:
    return FileError(path, f"has a byte that is not {encoding}; mend it, or {_NAME_IT}", line)


def whole_characters(text: str) -> str:
    """Escapes and file names can hold halves of characters, which no output could encode. Join or replace them."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
