"""Find, download and open the public corpora's archives. Nothing is ever unpacked to disk."""

import hashlib
import http.client
import io
import os
import tarfile
import urllib.request
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeVar

import platformdirs

from svmsle.errors import FileError, InputError
from svmsle.formats.detection import UNPACKING_ERRORS, unpacked
from svmsle.formats.files import CHUNK, check_expansion, check_zip, damage_in, write_bytes

Content = TypeVar("Content")
Members = Iterator[tuple[PurePosixPath, str]]

_SECONDS = 5
_LARGEST_DOWNLOAD = 200 << 20


class Archive(NamedTuple):
    address: str
    sha256: str | None = None

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]


def data_folder() -> Path:
    return Path(os.environ.get("SVMSLE_DATA") or platformdirs.user_cache_dir("svmsle")).expanduser()


def load(archive: Archive, parse: Callable[[Members], Content]) -> Content:
    """Parse an archive's text files. `parse` raises `InputError` if they are not the corpus."""
    path = data_folder() / archive.name
    is_present = path.exists()
    content, source = (path.read_bytes(), str(path)) if is_present else (_download(archive, path), archive.address)
    try:
        parsed = parse(_members(source, content))
    except FileError:
        raise
    except (ValueError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, *UNPACKING_ERRORS) as error:
        cause = damage_in(error)
        raise FileError(
            source, f"is damaged or is not the expected corpus ({cause}); {_remedy(archive, path)}"
        ) from error
    if not is_present:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, content)
    return parsed


def _remedy(archive: Archive, path: Path) -> str:
    return (
        f"put {archive.name} from {archive.address} in {path.parent} (SVMSLE_DATA sets that folder), "
        "or run +experiment=sample, which needs no download"
    )


def _download(archive: Archive, path: Path) -> bytes:
    try:
        with urllib.request.urlopen(archive.address, timeout=_SECONDS) as response:
            content: bytes = response.read(_LARGEST_DOWNLOAD)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {archive.name} ({error}); {_remedy(archive, path)}") from error
    if archive.sha256 and hashlib.sha256(content).hexdigest() != archive.sha256:
        raise InputError(f"the download of {archive.name} has the wrong checksum; {_remedy(archive, path)}")
    return content


def _members(source: str, content: bytes) -> Members:
    def wanted(name: str) -> bool:
        return name.endswith(".txt") and not PurePosixPath(name).name.startswith(".")

    # The corpora are ASCII but for a few stray bytes, and Latin-1 takes any.
    if source.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            check_zip(source, io.BytesIO(content))
            if damaged := zipped.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
            for name in filter(wanted, zipped.namelist()):
                yield PurePosixPath(name), zipped.read(name).decode("latin-1")
        return
    # The checksum is at the end of the compressed stream, and tarfile stops short of it.
    stream = unpacked(io.BytesIO(content))
    while stream.read(CHUNK):
        check_expansion(source, len(content), stream.tell())
    with tarfile.open(fileobj=io.BytesIO(content)) as tarred:
        declared = 0  # A sparse member is larger than its share of the stream.
        for member in tarred:
            declared += member.size
            check_expansion(source, len(content), declared)
            if member.isfile() and wanted(member.name) and (file := tarred.extractfile(member)):
                yield PurePosixPath(member.name), file.read().decode("latin-1")
