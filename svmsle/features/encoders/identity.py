"""What tells one pretrained model from another, and finding the same one again."""

import hashlib
import os
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Self

from svmsle.errors import FileError, InputError
from svmsle.features.encoders import hub
from svmsle.features.encoders.cache import Cache
from svmsle.features.encoders.folder import deciding_files
from svmsle.features.encoders.prefixes import prefix_for
from svmsle.features.encoders.safety import check_folder

LARGE_FILE_BYTES = 2**24


class Identity(NamedTuple):
    name: str  # A name on the hub, or a folder's absolute path.
    revision: str | None  # The hub's commit. A folder has none.
    fingerprint: str  # Of the weights, the tokeniser and the settings.
    prefix: str

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> Self:
        match description:
            case {"name": str(name), "revision": revision, "fingerprint": str(fingerprint), "prefix": str(prefix)}:
                if revision is None or re.fullmatch("[0-9a-f]{40}", str(revision)):
                    return cls(name, revision, fingerprint, prefix)
        raise InputError("the model's record of its encoder is damaged: train the model again")


def require_extra() -> None:
    if find_spec("sentence_transformers") is None:
        raise InputError('an encoder needs sentence-transformers: in svmsle\'s folder, run pip install ".[encoder]"')


def identify(name: str, revision: str | None, folder: Path, cache: Cache) -> Identity:
    check_folder(folder)
    return Identity(name, revision, _fingerprint(folder, cache), prefix_for(name, folder))


def locate(identity: Identity, cache: Cache | None) -> Path:
    """The folder that holds this very model."""
    require_extra()
    if identity.revision is not None:
        folder = hub.snapshot(identity.name, identity.revision)
    elif os.path.isdir(identity.name):
        folder = Path(identity.name)
    else:
        raise InputError(f"the model's encoder was in the folder {identity.name!r}, which is missing: put it there")
    check_folder(folder)
    if _fingerprint(folder, cache) != identity.fingerprint:
        raise InputError(
            f"the encoder {identity.name!r} has other weights or settings than the model was trained with: "
            "restore that encoder, or train the model again"
        )
    return folder


def _fingerprint(folder: Path, cache: Cache | None) -> str:
    digest = hashlib.sha256()
    for path in deciding_files(folder):
        digest.update(os.fsencode(path.relative_to(folder)))
        try:
            digest.update(_digest(path) if cache is None else _cached_digest(path, cache))
        except OSError as error:
            raise FileError(path, f"the encoder's file cannot be read ({error.strerror})") from error
    return digest.hexdigest()


def _cached_digest(path: Path, cache: Cache) -> bytes:
    """Read large weights only when they may have changed. No program can put a file's ctime back."""
    status = path.stat()
    if status.st_size < LARGE_FILE_BYTES:
        return _digest(path)
    stamp = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    key = hashlib.sha256(ascii(stamp).encode()).digest()
    for digest in cache.read([key]):
        if digest is not None:
            return digest
    digest = _digest(path)
    cache.write({key: digest})
    return digest


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
