"""An input file that can be read more than once, whether it is plain, compressed or a pipe."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import IO

from svmsle.errors import FileError
from svmsle.formats import decoding
from svmsle.formats.detection import UNPACKING_ERRORS, format_by_content, format_by_name, unpacked
from svmsle.formats.files import CHUNK, FilePath, check_expansion, damage_in

_BAD_BYTE = re.compile("[\udc80-\udcff]")


class InputFile:
    """One reading is under way at a time: each starts the file again."""

    def __init__(self, path: FilePath, file: IO[bytes], encoding: str | None) -> None:
        self.path = path
        self.file = file
        self.size = file.seek(0, os.SEEK_END)
        self.format = format_by_name(path) or format_by_content(file)
        self._named_encoding = encoding

    def progress(self) -> float:
        return min(self.file.tell() / max(self.size, 1), 1.0)

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """The content as text, without a byte order mark."""
        try:
            with self._decoded(newline, "strict") as text:
                yield text
        except UnicodeError as error:
            raise decoding.undecodable(self.path, self._encoding, self._first_bad_line()) from error

    @contextmanager
    def _decoded(self, newline: str | None, errors: str) -> Iterator[IO[str]]:
        encoding = self._encoding
        # A handle of its own, which the wrapper is free to close.
        with open(self.file.fileno(), "rb", closefd=False) as file:
            try:
                text = io.TextIOWrapper(unpacked(file), encoding, errors, newline)
            except LookupError as error:
                raise decoding.unknown_encoding(self.path, encoding) from error
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text

    def _first_bad_line(self) -> int | None:
        try:
            with self._decoded(None, "surrogateescape") as text:
                return next((number for number, line in enumerate(text, 1) if _BAD_BYTE.search(line)), None)
        except UnicodeError:  # In UTF-16 a bad byte cannot always be escaped.
            return None

    @cached_property
    def _encoding(self) -> str:
        sample = self._checked_sample()
        if self._named_encoding:
            return self._named_encoding
        encoding = decoding.encoding_of(self.path, sample)
        if encoding == decoding.GUESSED:
            decoding.warn_of_guess(self.path)
        return encoding

    def _checked_sample(self) -> bytes:
        """The first chunk beyond ASCII. A compressed file is read to its end, to find damage before any work."""
        content = unpacked(self.file)
        is_packed = content is not self.file
        try:
            sample = content.read(CHUNK)
            while (is_packed or sample.isascii()) and (chunk := content.read(CHUNK)):
                check_expansion(self.path, self.size, content.tell())
                if sample.isascii() and not chunk.isascii():
                    sample = chunk
            return sample
        except UNPACKING_ERRORS as error:
            if not is_packed:
                raise
            raise FileError(self.path, f"is a damaged compressed file ({damage_in(error)})") from error


@contextmanager
def open_input(path: FilePath, encoding: str | None) -> Iterator[InputFile]:
    with ExitStack() as stack:
        is_standard = path == decoding.STANDARD_INPUT
        file: IO[bytes] = sys.stdin.buffer if is_standard else stack.enter_context(open(path, "rb", buffering=0))
        if is_standard or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            shutil.copyfileobj(file, copy)
            file = copy
        yield InputFile(path, file, encoding)
