"""A file of JSON lines that only grows, and that one process writes at a time."""

import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from svmsle.errors import FileError
from svmsle.formats.files import FilePath
from svmsle.reports.safety import json_line

JournalEntry = dict[str, Any]


class InUseError(FileError):
    """Another process has the journal."""


def journal_path(labels: FilePath) -> Path:
    return Path(f"{os.path.realpath(labels)}.journal")


def read_entries(path: Path) -> list[JournalEntry]:
    """A last line that has no end was cut off by a crash, so its answer was never reported as saved."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entries.append(json.loads(line))
        except ValueError:
            raise damaged(path, number) from None
    return entries


def damaged(path: Path, line: int) -> FileError:
    return FileError(path, "is damaged; move the file away to go on from the labels in the table alone", line)


class Journal:
    """The system ends the lock with the process, however that ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._descriptor)
            raise InUseError(path, "is in use by another svmsle label; open its page, or stop it first") from None
        self._size = path.read_bytes().rfind(b"\n") + 1
        _sync_folder(path.parent)

    def append(self, entry: JournalEntry) -> None:
        """When this returns, the entry is on disk. When it raises, the entry is not in the journal."""
        if not os.path.samestat(os.fstat(self._descriptor), os.stat(self.path)):
            raise FileError(self.path, "was replaced by another program; stop svmsle label and run it again")
        line = json_line(entry)
        try:
            os.ftruncate(self._descriptor, self._size)  # An earlier failure may have left part of a line.
            written = 0
            while written < len(line):
                written += os.pwrite(self._descriptor, line[written:], self._size + written)
            os.fsync(self._descriptor)
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._descriptor, self._size)
            raise
        self._size += len(line)

    def close(self) -> None:
        """A start that failed leaves nothing behind."""
        if not self._size:
            self.path.unlink(missing_ok=True)
        os.close(self._descriptor)


def _sync_folder(folder: Path) -> None:
    """A new file's name is on disk only when its folder is. Some file systems cannot be asked."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
