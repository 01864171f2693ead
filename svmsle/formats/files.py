"""Open inputs, and write outputs whole or not at all."""

import codecs
import errno
import glob
import gzip
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, TextIO

from svmsle.errors import FileError
from svmsle.formats.detection import UNREAD_SUFFIXES, FileFormat, format_by_content, format_by_name, suffix_of

FilePath = str | os.PathLike[str]

STANDARD_OUTPUT = "/dev/stdout"

CHUNK = 2 << 20
# Real data packs 5 to 30 times, and files made to exhaust memory about 1,000 times.
MOST_EXPANSION = 100
ALWAYS_UNPACKED = 128 << 20

_DRAFT_SUFFIX = ".part"
_DRAFT_STEM = 50
# How the system, expat, orjson and Arrow say it, under other kinds of error.
_OUT_OF_MEMORY = re.compile("cannot allocate memory|out of memory|not enough memory|bad_alloc", re.IGNORECASE)


def is_text(path: FilePath) -> bool:
    """Whether training data is text, as against a feature file. A missing one is an error."""
    mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode) or format_by_name(path) or suffix_of(path) in UNREAD_SUFFIXES:
        return True
    if not stat.S_ISREG(mode):  # Looking into a pipe would use up its first bytes.
        return False
    with open(path, "rb") as file:
        file_format = format_by_content(file)
        file.seek(0)  # On macOS, /dev/stdin shares its position with whoever opens it next.
    return file_format is not FileFormat.OTHER


def check_expansion(path: FilePath, packed: int, unpacked: int) -> None:
    if unpacked > ALWAYS_UNPACKED + MOST_EXPANSION * packed:
        raise FileError(
            path, f"unpacks to more than {ALWAYS_UNPACKED >> 20} MB plus {MOST_EXPANSION} times its size, the limit"
        )


def damage_in(error: Exception) -> str:
    """What a library found wrong with a file, in one line. If it only ran out of memory, that is raised instead."""
    cause = str(error).strip().partition("\n")[0]
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(cause):
        raise MemoryError from error
    return cause or type(error).__name__


def check_zip(path: FilePath, file: IO[bytes]) -> None:
    """A member never gives more bytes than the archive's index says, so the index is enough."""
    from zipfile import ZipFile

    check_expansion(path, file.seek(0, os.SEEK_END), sum(member.file_size for member in ZipFile(file).infolist()))


def read_chunks(path: FilePath) -> Iterator[bytes]:
    """The content of a plain or gzipped file, without a UTF-8 byte order mark."""
    with open(path, "rb") as raw:
        zipped = raw.peek(2).startswith(b"\x1f\x8b")
        content = gzip.GzipFile(fileobj=raw) if zipped else raw
        try:
            chunk = content.read(CHUNK).removeprefix(codecs.BOM_UTF8)
            if chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise FileError(path, "is UTF-16; save it as UTF-8 or plain text")
            while chunk:
                if zipped:
                    check_expansion(path, raw.tell() if raw.seekable() else 0, content.tell())
                yield chunk
                chunk = content.read(CHUNK)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise FileError(path, f"is a damaged gzip file ({damage_in(error)})") from error


def read_whole(path: FilePath, limit: int) -> bytes:
    """The content of a file, with every kind of line end turned into a newline."""
    content = bytearray()
    for chunk in read_chunks(path):
        content += chunk
        if len(content) > limit:
            raise FileError(path, f"is larger than the {limit >> 20:,} MB that such a file can need")
    return bytes(content).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _standard_stream(path: FilePath) -> int | None:
    return {STANDARD_OUTPUT: 1, "/dev/stderr": 2, "/dev/fd/1": 1, "/dev/fd/2": 2}.get(os.fspath(path))


def status_stream(output: FilePath) -> TextIO:
    """Where to print messages so that they do not end up inside the output."""
    return sys.stderr if _standard_stream(output) == 1 else sys.stdout


def is_stream(path: FilePath) -> bool:
    """Devices and pipes are written in place, since a rename would replace them."""
    return _standard_stream(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.filename not in (None, os.fspath(path)) and not str(error.filename).endswith(_DRAFT_SUFFIX):
            raise  # It is about an input that was being read meanwhile.
        raise OSError(error.errno, f"cannot be written: {error.strerror}", os.fspath(path)) from error


@contextmanager
def _draft(path: FilePath) -> Iterator[tuple[BinaryIO, Path]]:
    """A new file beside the target, or beside what it links to. It is removed unless renamed."""
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".{target.name[:_DRAFT_STEM]}.{os.urandom(4).hex()}{_DRAFT_SUFFIX}")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file, target
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: FilePath) -> None:
    """Those that killed processes left. No other process may be writing the file."""
    target = Path(os.path.realpath(path))
    if len(target.name) < _DRAFT_STEM:  # A longer name's drafts could be another file's.
        for draft in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}{_DRAFT_SUFFIX}"):
            draft.unlink(missing_ok=True)


def check_writable(path: FilePath, *inputs: FilePath | None) -> None:
    """Fail now, not after the work, if the path cannot be written, or would destroy or join an input."""
    if os.path.isdir(path) or os.fspath(path).endswith(os.sep):
        raise FileError(path, "is a folder; give a file name")
    check_apart(path, *inputs)
    if not is_stream(path):
        with _blaming(path), _draft(path):
            pass


def check_apart(output: FilePath, *inputs: FilePath | None) -> None:
    """Refuse a file or folder that is an input or lies in one, by whatever name or link. It need not exist yet."""
    places = [Path(os.path.realpath(output)), Path(os.path.realpath(os.path.dirname(output)), "link")]
    around = {_identity(place) for within in places for place in within.parents} | {_identity(output)}
    for name in filter(None, inputs):
        path = "/dev/stdin" if name == "-" else name
        if os.path.isfile(path) and _identity(path) in around:
            raise FileError(output, "is also an input, and would be overwritten; give another output")
        if os.path.isdir(path) and not around.isdisjoint(filter(None, map(_identity, _with_links(path)))):
            raise FileError(
                output, f"is inside the input {path}, and would be read as a part of it; give another output"
            )


def _identity(path: FilePath) -> tuple[int, int] | None:
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _with_links(folder: FilePath) -> Iterator[FilePath]:
    """A folder, and the folders and links within it."""
    yield folder
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir() and not entry.name.startswith("."):
                yield from _with_links(entry.path)
            elif entry.is_symlink():
                yield entry.path


@contextmanager
def whole_file(path: FilePath) -> Iterator[BinaryIO]:
    """Open for writing. An existing file stays as it was until the new one is complete on disk."""
    with _blaming(path):
        if is_stream(path):
            sys.stdout.flush()
            descriptor = _standard_stream(path)
            with open(os.dup(descriptor) if descriptor else path, "wb") as file:
                yield file
            return
        with _draft(path) as (file, target):
            yield file
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, target)


def write_bytes(path: FilePath, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)
