"""What tells one pretrained model from another, and finding the same one again."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from svmsle.errors import FileError, InputError
from svmsle.features.encoders import hardware, hub
from svmsle.features.encoders.cached_rows import CachedRows
from svmsle.features.encoders.changes import Changes
from svmsle.features.encoders.folder import deciding_files
from svmsle.features.encoders.safety import check_folder

LARGE_FILE_BYTES = 2**24

INT8 = "int8"
FLOAT32 = "float32"
# The weights are rounded to it. Only PyTorch also computes in it, on a processor with instructions for it.
BFLOAT16 = "bfloat16"
PRECISIONS = (INT8, FLOAT32, BFLOAT16)


class Identity(NamedTuple):
    name: str  # A name on the hub, or a folder's absolute path.
    revision: str | None  # The hub's commit. A folder has none.
    fingerprint: str  # Of the weights, the tokeniser and the settings.
    prefix: str
    precision: str  # One of PRECISIONS.
    depth: int | None  # The layers that are run. None is all that the model has.
    changes: Changes | None = None  # What tuning added to the weights that the fingerprint is of.

    @property
    def is_worth_caching(self) -> bool:
        return self.changes is None or self.changes.worth_caching

    @property
    def weights_key(self) -> str:
        """It differs wherever the weights do."""
        return self.fingerprint + (self.changes.digest if self.changes else "")

    def description(self) -> dict[str, Any]:
        """As JSON, in which a digest stands for any changes."""
        description = self._asdict()
        changes = description.pop("changes")
        return description | ({"tuned": changes.digest} if changes else {})

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> Self:
        # Version 0.2.0 recorded neither of these, and took bfloat16 wherever the machine had it.
        unrecorded = {
            "precision": BFLOAT16 if hardware.has_bfloat16() or hardware.has_cuda() else FLOAT32,
            "depth": None,
        }
        match {**unrecorded, **description} if isinstance(description, Mapping) else None:
            case {
                "name": str(name),
                "revision": revision,
                "fingerprint": str(fingerprint),
                "prefix": str(prefix),
                "precision": precision,
                "depth": int() | None as depth,
            }:
                is_commit = revision is None or re.fullmatch("[0-9a-f]{40}", str(revision))
                if is_commit and precision in PRECISIONS and (depth is None or depth > 0):
                    return cls(name, revision, fingerprint, prefix, precision, depth)
        raise InputError("the model's record of its encoder is damaged: train the model again")


def locate(identity: Identity) -> Path:
    """The folder that holds this very model."""
    if identity.revision is not None:
        folder = hub.snapshot(identity.name, identity.revision)
    elif os.path.isdir(identity.name):
        folder = Path(identity.name)
    else:
        raise InputError(f"the model's encoder was in the folder {identity.name!r}, which is missing: put it there")
    check_folder(folder)
    if fingerprint_of(folder) != identity.fingerprint:
        raise InputError(
            f"the encoder {identity.name!r} has other weights or settings than the model was trained with: "
            "restore that encoder, or train the model again"
        )
    return folder


def fingerprint_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in deciding_files(folder):
        digest.update(os.fsencode(path.relative_to(folder)))
        try:
            digest.update(_cached_digest(path))
        except OSError as error:
            raise FileError(path, f"the encoder's file cannot be read ({error.strerror})") from error
    return digest.hexdigest()


def _cached_digest(path: Path) -> bytes:
    """Read large weights only when they may have changed. No program can put a file's ctime back."""
    status = path.stat()
    if status.st_size < LARGE_FILE_BYTES:
        return _digest(path)
    stamp = ascii((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    digests = CachedRows("digests")
    digest = digests.read([stamp]).get(stamp)
    if digest is None:
        digest = _digest(path)
        digests.write({stamp: digest})
    return digest


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
