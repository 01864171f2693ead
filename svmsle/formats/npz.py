"""Named arrays and a JSON record in one versioned `.npz` file, which loads without pickle."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from svmsle.errors import FileError
from svmsle.formats.files import FilePath, check_zip, damage_in

Arrays = dict[str, NDArray[Any]]

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # From the archive.
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, TokenError, OverflowError),  # From its content.
)
# A zip's checksums leave out its index, so the archive's comment holds one of everything before it.
_SEAL = b"crc32 %08x"
_SEAL_BYTES = len(_SEAL % 0)
# How a zip with no comment ends: a mark, and then 18 bytes that have the count of members.
_END_MARK = b"PK\x05\x06"
_END_BYTES = 22


def is_npz(path: FilePath) -> bool:
    """A pipe is never one, and looking would use up its first bytes."""
    with open(path, "rb") as file:
        return file.seekable() and file.read(2) == b"PK"


def pack(file_format: str, version: int, record: dict[str, Any], arrays: Arrays) -> bytes:
    header = orjson.dumps({"format": file_format, "version": version, **record}, option=orjson.OPT_SERIALIZE_NUMPY)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in {"header": np.frombuffer(header, np.uint8), **arrays}.items():
            member = io.BytesIO()
            np.lib.format.write_array(member, array, allow_pickle=False)
            # Weights in whole steps are mostly near 0. Other arrays would hardly shrink.
            packing = zipfile.ZIP_DEFLATED if array.dtype == np.int8 else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getbuffer(), packing, 1)
        archive.comment = _SEAL % 0
    with buffer.getbuffer() as content:
        content[-_SEAL_BYTES:] = _seal_of(content)
    return buffer.getvalue()


@contextmanager
def unpack(path: FilePath, file_format: str, version: int) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Give the record and the arrays. Whatever the caller finds wrong in them is reported as damage."""
    content = Path(path).read_bytes()
    try:
        check_zip(path, io.BytesIO(content))
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_whole(content, archive)
            names = archive.namelist()
            record = orjson.loads(bytes(_array(archive.read("header.npy")))) if "header.npy" in names else None
            if not isinstance(record, dict) or record.get("format") != file_format:
                raise FileError(path, f"is not an {file_format} file")
            if record["version"] > version:
                cause = f"has format version {record['version']}, and this svmsle reads up to {version}; upgrade it"
                raise FileError(path, cause)
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in names if name != "header.npy"}
        yield record, arrays
    except FileError:
        raise
    except _DAMAGE as error:
        cause = f"{type(error).__name__}: {damage_in(error)}"
        raise FileError(path, f"is a damaged {file_format} file ({cause})") from error


def _seal_of(content: bytes | memoryview) -> bytes:
    return _SEAL % zlib.crc32(memoryview(content)[:-_SEAL_BYTES])


def _check_whole(content: bytes, archive: zipfile.ZipFile) -> None:
    """A file with no seal, such as NumPy saves, has its members' checksums, and must at least list them all."""
    end = content[-_END_BYTES:]
    if end.startswith(_END_MARK):
        if int.from_bytes(end[10:12], "little") != len(archive.namelist()):
            raise zipfile.BadZipFile("its index is incomplete")
    elif not content.endswith(_seal_of(content)):
        raise zipfile.BadZipFile("it fails its checksum")


def _array(member: bytes) -> NDArray[Any]:
    """Unlike `np.load`, this allocates what the member holds, whatever shape its header claims."""
    stream = io.BytesIO(member)
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, is_by_column, dtype = read_header(stream)
    values = np.frombuffer(member, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if is_by_column else "C").copy(order="K")
