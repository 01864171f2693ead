"""Named arrays and a JSON record in one versioned `.npz` file, which loads without pickle."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from svmsle.errors import FileError
from svmsle.formats.files import FilePath, check_zip

Arrays = dict[str, NDArray[Any]]

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # From the archive.
    *(ValueError, LookupError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError),  # From its content.
)


def is_npz(path: FilePath) -> bool:
    """A pipe is never one, and looking would use up its first bytes."""
    with open(path, "rb") as file:
        return file.seekable() and file.read(2) == b"PK"


def pack(kind: str, version: int, record: dict[str, Any], arrays: Arrays) -> bytes:
    header = orjson.dumps({"format": kind, "version": version, **record}, option=orjson.OPT_SERIALIZE_NUMPY)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, header=np.frombuffer(header, np.uint8), **arrays)
    return buffer.getvalue()


@contextmanager
def unpack(path: FilePath, kind: str, version: int) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Give the record and the arrays. Whatever the caller finds wrong in them is reported as damage."""
    with open(path, "rb") as file:
        try:
            check_zip(path, file)
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                record = orjson.loads(bytes(archive["header"])) if "header" in archive else None
                if not isinstance(record, dict) or record.get("format") != kind:
                    raise FileError(path, f"is not an {kind} file")
                if record["version"] > version:
                    cause = f"has format version {record['version']}, and this svmsle reads up to {version}; upgrade it"
                    raise FileError(path, cause)
                yield record, {name: np.asarray(archive[name]) for name in archive if name != "header"}
        except FileError:
            raise
        except _DAMAGE as error:
            raise FileError(path, f"is a damaged {kind} file ({type(error).__name__}: {error})") from error
