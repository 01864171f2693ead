"""Files kept on disk between runs. The cache only saves time, so its failures never stop a run.

A file appears whole, by a rename, and never changes. So nothing is locked, and machines can share the folder over NFS.
"""

import hashlib
import os
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from svmsle.errors import InputError
from svmsle.formats.files import whole_file

DEFAULT_MEGABYTES = 2000

# The user names the folder, so only what `store` wrote, or left as a draft when it was killed, may be deleted.
_OUR_NAME = re.compile(r"\.?[0-9a-f]{16}[-.0-9a-f]*\.(rows|network)(\.[0-9a-f]+\.part)?")


class Entry(NamedTuple):
    modified: int
    size: int
    path: Path


def name_for(*settings: object) -> str:
    """How the name of a file begins whose content follows from these plain values."""
    return hashlib.sha256(ascii(settings).encode()).hexdigest()[:24]


def size_limit() -> int:
    """In bytes. At 0, nothing is read or written."""
    megabytes = os.environ.get("SVMSLE_CACHE_MB", "").strip() or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise InputError(f"SVMSLE_CACHE_MB must be a whole number of megabytes (0 for no cache), but is {megabytes!r}")
    return int(megabytes) * 10**6


def entries(start: str = "") -> list[Entry]:
    """The files whose names begin so, newest first."""
    names = []
    if size_limit():
        with suppress(OSError):
            names = os.listdir(_folder())
    found = []
    for name in names:
        if name.startswith(start) and _OUR_NAME.fullmatch(name):
            path = _folder() / name
            with suppress(OSError):  # Another process may have just deleted it.
                status = path.stat()
                found.append(Entry(status.st_mtime_ns, status.st_size, path))
    return sorted(found, reverse=True)


def store(name: str, content: bytes | memoryview) -> bool:
    """Write a file, delete the oldest ones that are over the bound, and say whether it was written."""
    if len(content) > size_limit():
        return False
    try:
        # A vector says much about its sentence.
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with whole_file(_folder() / name) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(content)
    except OSError as error:
        warnings.warn(
            f"vectors are not being cached, as {_folder()} cannot be used ({error.strerror}): "
            "delete it, or set SVMSLE_CACHE to another folder",
            stacklevel=1,
        )
        return False
    room = size_limit()
    for entry in entries():
        room -= entry.size
        if room < 0:
            discard(entry)
    return True


def renew(entry: Entry) -> None:
    """Make it the last to be deleted."""
    with suppress(OSError):
        os.utime(entry.path)


def discard(entry: Entry) -> None:
    with suppress(OSError):
        entry.path.unlink()


def _folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("SVMSLE_CACHE") or platformdirs.user_cache_dir("svmsle")), "vectors")
