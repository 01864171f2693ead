"""Bytes kept on disk between runs. The cache only saves time, so its failures never stop a run."""

import os
import sqlite3
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import diskcache
import platformdirs

from svmsle.errors import InputError

DEFAULT_MEGABYTES = 2000
LOCK_PATIENCE_SECONDS = 10


class _CheckedBytes(diskcache.Disk):
    """Keeps bytes and their checksum in the database itself. Whatever a row says, no pickle or file is opened."""

    def store(self, value: bytes, read: bool, key: Any = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, zlib.crc32(value).to_bytes(4) + value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes | None:
        if not isinstance(value, bytes):
            return None
        content = value[4:]
        return content if content and value[:4] == zlib.crc32(content).to_bytes(4) else None

    def remove(self, file_path: str) -> None:
        """No value has a file, so a row that names one is damaged."""


class Cache:
    """Opens on first use, in the folder `SVMSLE_CACHE` and with the bound `SVMSLE_CACHE_MB`."""

    def __init__(self) -> None:
        self._store: diskcache.Cache | None = None
        self._has_failed = False

    def read(self, keys: Iterable[bytes]) -> list[bytes | None]:
        """The value of each key, or None. The list is empty if the cache is off or has failed."""
        size_limit = _size_limit()
        if size_limit and not self._has_failed:
            with self._forgiving():
                store = self._open(size_limit)
                return [store.get(key) for key in keys]
        return []

    def write(self, values: Mapping[bytes, bytes]) -> None:
        size_limit = _size_limit()
        if size_limit and not self._has_failed:
            with self._forgiving():
                store = self._open(size_limit)
                with store.transact():
                    for key, value in values.items():
                        store.set(key, value)
                # Not row by row: the file shrinks only after a transaction, so each row would evict ten more.
                store.cull()

    def _open(self, size_limit: int) -> diskcache.Cache:
        if self._store is None:
            folder = _folder()
            # A vector says much about its sentence. SQLite gives its other files the database's permissions.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            database = folder / diskcache.core.DBNAME
            if not database.exists():
                database.touch(mode=0o600)
            self._store = diskcache.Cache(
                folder, LOCK_PATIENCE_SECONDS, _CheckedBytes, size_limit=size_limit, cull_limit=0
            )
        return self._store

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except diskcache.Timeout:
            pass  # Another process is writing, and the next batch may have better luck.
        except Exception as error:  # A damaged database can make the library fail in any way.
            self._store = None
            self._has_failed = True
            if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._discard()
            if self._has_failed:
                warnings.warn(
                    f"vectors are not being cached, as {_folder()} cannot be used ({error}): "
                    "delete it, or set SVMSLE_CACHE to another folder",
                    stacklevel=1,
                )

    def _discard(self) -> None:
        """Delete a damaged database, so that the next write starts a sound one."""
        with suppress(OSError):
            for path in _folder().glob(f"{diskcache.core.DBNAME}*"):
                path.unlink()
            self._has_failed = False


def _folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("SVMSLE_CACHE") or platformdirs.user_cache_dir("svmsle")), "vectors")


def _size_limit() -> int:
    megabytes = os.environ.get("SVMSLE_CACHE_MB", "").strip() or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise InputError(f"SVMSLE_CACHE_MB must be a whole number of megabytes (0 for no cache), but is {megabytes!r}")
    return int(megabytes) * 10**6
