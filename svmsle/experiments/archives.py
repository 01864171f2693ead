"""Find, download and open the public corpora's archives. Nothing is ever unpacked to disk."""

import hashlib
import http.client
import io
import os
import tarfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeVar

import platformdirs

from svmsle.errors import FileError, InputError
from svmsle.formats.files import check_expansion, check_zip, write_bytes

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
    except (ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        cause = str(error).partition("\n")[0]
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
            for name in filter(wanted, zipped.namelist()):
                yield PurePosixPath(name), zipped.read(name).decode("latin-1")
        return
    with tarfile.open(fileobj=io.BytesIO(content)) as tarred:
        unpacked = 0
        for member in tarred:
            check_expansion(source, len(content), unpacked := unpacked + member.size + tarfile.BLOCKSIZE)
            if member.isfile() and wanted(member.name) and (file := tarred.extractfile(member)):
                yield PurePosixPath(member.name), file.read().decode("latin-1")
