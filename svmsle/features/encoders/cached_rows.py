"""Rows of bytes, all of one width, in the cache under the hashes of their keys.

Each write adds a file: a count and a width, the sorted first 8 bytes of the hashes, and then a record for each.
A record is a row after the checksum of its whole hash and itself, so damage of any kind is only a miss.
"""

import hashlib
import os
import struct
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from svmsle.features.encoders import cache

# Every file costs each reader a look, so small ones are merged, this many at a time.
MERGED_FILES = 16
SMALL_FILE_BYTES = 2**22

_HEADER = struct.Struct("<QQ")
_MARK = np.dtype("<u8")
_CHECKSUM_BYTES = 4


class CachedRows:
    """The rows that follow from the given settings."""

    def __init__(self, *settings: object) -> None:
        self._name = cache.name_for(*settings)
        self._indexes: dict[cache.Entry, tuple[NDArray[np.uint64], int]] = {}

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        """The rows that there are."""
        hashes = list(map(_hash, keys))
        marks = _marks(hashes)
        order = np.argsort(marks)
        wanted = marks[order]
        rows = {}
        for entry in cache.entries(self._name):
            with suppress(OSError):
                held, width = self._index(entry)
                places = np.searchsorted(held, wanted).clip(max=len(held) - 1)
                is_held = held[places] == wanted
                records = _records_at(entry.path, _HEADER.size + held.nbytes + width * places[is_held], width)
                for number, record in zip(order[is_held].tolist(), records, strict=True):
                    if record == _record(hashes[number], record[_CHECKSUM_BYTES:]):
                        rows[keys[number]] = record[_CHECKSUM_BYTES:]
        return rows

    def write(self, rows: Mapping[str, bytes]) -> None:
        hashes = list(map(_hash, rows))
        records = np.frombuffer(b"".join(map(_record, hashes, rows.values())), np.uint8).reshape(len(rows), -1)
        if self._store(_marks(hashes), records):
            self._merge(records.shape[1])

    def _store(self, marks: NDArray[np.uint64], records: NDArray[np.uint8]) -> bool:
        """Of the records with one mark, the first is kept."""
        marks, firsts = np.unique(marks, return_index=True)
        content = _HEADER.pack(len(marks), records.shape[1]) + marks.tobytes() + records[firsts].tobytes()
        return cache.store(f"{self._name}-{os.urandom(8).hex()}.rows", content)

    def _merge(self, width: int) -> None:
        # A file is evicted whole, so even a merged one must be a small part of the cache.
        small_bytes = min(SMALL_FILE_BYTES, cache.size_limit() // MERGED_FILES**2)
        small = [entry for entry in cache.entries(self._name) if entry.size < small_bytes]
        if len(small) < 2 * MERGED_FILES:
            return
        smallest = sorted(small, key=lambda entry: entry.size)[:MERGED_FILES]
        marks = [np.empty(0, _MARK)]
        records = [np.empty((0, width), np.uint8)]
        for entry in sorted(smallest, reverse=True):
            with suppress(OSError, ValueError):
                held, _ = self._index(entry)
                content = np.fromfile(entry.path, np.uint8, offset=_HEADER.size + held.nbytes)
                records.append(content.reshape(len(held), width))
                marks.append(held)
        if self._store(np.concatenate(marks), np.concatenate(records)):
            for entry in smallest:
                cache.discard(entry)
                self._indexes.pop(entry, None)

    def _index(self, entry: cache.Entry) -> tuple[NDArray[np.uint64], int]:
        """A file's marks, and the width of its records."""
        if (index := self._indexes.get(entry)) is None:
            with entry.path.open("rb") as file:
                count, width = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
                if not count or entry.size != _HEADER.size + count * (_MARK.itemsize + width):
                    raise OSError("the file is damaged")
                index = self._indexes[entry] = np.fromfile(file, _MARK, count), width
        return index


def _hash(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


def _marks(hashes: list[bytes]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join([hashed[: _MARK.itemsize] for hashed in hashes]), _MARK)


def _record(hashed: bytes, row: bytes) -> bytes:
    return zlib.crc32(hashed + row).to_bytes(_CHECKSUM_BYTES) + row


def _records_at(path: Path, offsets: NDArray[np.int64], width: int) -> list[bytes]:
    if not len(offsets):
        return []
    # A memory map would kill the process if another machine deleted the file meanwhile.
    with path.open("rb", buffering=0) as file:
        return [os.pread(file.fileno(), width, offset) for offset in offsets.tolist()]
