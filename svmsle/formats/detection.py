"""Tell an input's format, by its name or else by how it starts."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from contextlib import suppress
from enum import Enum, auto
from os import PathLike
from pathlib import PurePath
from typing import IO, Any


class FileFormat(Enum):
    DELIMITED = auto()
    JSON = auto()
    JSON_LINES = auto()
    FASTTEXT = auto()
    EXCEL = auto()
    PARQUET = auto()
    WORDS = auto()  # One document, or a delimited table under another name.
    OTHER = auto()  # Features, or not text at all.


UNPACKING_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError)
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Tables that svmsle cannot read. They are no feature files, so the reader of text says what it takes.
UNREAD_SUFFIXES = (".zip", ".feather", ".arrow", ".xls", ".ods", ".numbers", ".sav", ".dta", ".rds", ".pkl")

_PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz")
_TABLE_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), FileFormat.DELIMITED),
    **dict.fromkeys((".jsonl", ".jsonlines", ".ndjson"), FileFormat.JSON_LINES),
    **dict.fromkeys((".xlsx", ".xlsm"), FileFormat.EXCEL),
    **dict.fromkeys((".parquet", ".pq"), FileFormat.PARQUET),
    ".json": FileFormat.JSON,
}
_SAMPLE_BYTES = 1 << 16
_SAMPLE_LINES = 20
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_FASTTEXT_LINE = re.compile(r"^\s*__label__\S|\s__label__\S+\s*$")
# The letters of a feature file, as in `S1:nan` or `qid:3`, touch a digit or a colon. Bytes that are not
# UTF-8 are letters in some other encoding.
_WORD = re.compile(r"(?<![:\w])[^\W\d_]{2,}+(?![:\w])|\ufffd{2}")


def suffix_of(path: str | PathLike[str]) -> str:
    """The suffix in lower case, under any that stands for compression."""
    name = PurePath(PurePath(path).name.lower())
    if name.suffix in _PACKED_SUFFIXES:
        return PurePath(name.stem).suffix
    return name.suffix


def format_by_name(path: str | PathLike[str]) -> FileFormat | None:
    return _TABLE_SUFFIXES.get(suffix_of(path))


def unpacked(file: IO[bytes]) -> Any:
    """A seekable file's content from its start. That is the file itself unless it is compressed."""
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file, mode="rb")
    if start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        return bz2.BZ2File(file)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    return file


def format_by_content(file: IO[bytes]) -> FileFormat:
    start = b""
    with suppress(*UNPACKING_ERRORS):  # Whoever reads the file reports the damage.
        start = unpacked(file).read(_SAMPLE_BYTES)
    if start.startswith(b"PAR1\x15"):
        return FileFormat.PARQUET
    text = start.decode("utf-16" if start.startswith(UTF_16_MARKS) else "utf-8-sig", errors="replace")
    if "\0" in text[:16]:
        return FileFormat.OTHER
    if _JSON_START.match(text):
        return FileFormat.JSON_LINES
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    lines = lines[:_SAMPLE_LINES]
    if 2 * sum(bool(_FASTTEXT_LINE.search(line)) for line in lines) >= len(lines) > 0:
        return FileFormat.FASTTEXT
    if 2 * sum(bool(_WORD.search(line.partition("#")[0])) for line in lines) > len(lines):
        return FileFormat.WORDS
    return FileFormat.OTHER
