"""Hashes of everything that a trial's result depends on."""

import dataclasses
import hashlib
import json
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

import svmsle
from svmsle.engine.blocks import Block


def digest(*values: Any) -> str:
    """A SHA-256 over arrays, dataclasses, blocks, tuples and plain data."""
    hashed = hashlib.sha256()

    def feed(value: Any) -> None:
        if dataclasses.is_dataclass(value):
            feed(tuple(getattr(value, field.name) for field in dataclasses.fields(value)))
        elif isinstance(value, Block):
            feed(value.parts)
        elif isinstance(value, np.ndarray):
            hashed.update(f"{value.dtype}{value.shape}".encode())
            hashed.update(np.ascontiguousarray(value).data)
        elif isinstance(value, tuple):
            hashed.update(b"(%d" % len(value))
            for member in value:
                feed(member)
        else:
            hashed.update(json.dumps([value]).encode())

    feed(values)
    return hashed.hexdigest()


@cache
def versions() -> dict[str, str]:
    found = {"svmsle": svmsle.__version__, "python": platform.python_version()}
    for name in "numpy", "scipy", "numba", "highspy", "scikit-learn", "regex", "hydra-core", "ray":
        with suppress(PackageNotFoundError):  # Ray is not made for every platform.
            found[name] = version(name)
    return found


@cache
def source_digest() -> str:
    return digest(*(path.read_text("utf-8") for path in sorted(Path(svmsle.__file__).parent.rglob("*.py"))))
