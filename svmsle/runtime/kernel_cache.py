"""Numba's cache of compiled kernels, made safe against damage and against edits.

Numba runs whatever machine code its files hold. Here each file ends with a checksum, which pickle
ignores, and a file that fails it counts as missing.

Numba watches only a kernel's own file, though it bakes in constants and helpers from others. Here
the cache also depends on every file of the package that the kernel's file imports, directly or not.
"""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_CHECKSUM_BYTES = 4
# Parsing the files would slow the start of every command.
_IMPORT = re.compile(r"\n(?:from ([\w.]+) import (\([^)]*|.*)|import ([\w.]+))")


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _is_intact(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return len(content) > _CHECKSUM_BYTES and content.endswith(_checksum(content[:-_CHECKSUM_BYTES]))


@cache
def _imports_of(file: Path, package: Path) -> set[Path]:
    modules = []
    for parent, names, module in _IMPORT.findall("\n" + file.read_text("utf-8")):
        modules += [module or parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    stems = [f"{package.parent}/{name.replace('.', '/')}" for name in modules if name.split(".")[0] == package.name]
    return {Path(f"{stem}.py") for stem in stems if os.path.isfile(f"{stem}.py")}


@cache
def _checksums_of_imports(module: str, file: str) -> tuple[bytes, ...]:
    files = [Path(file)]
    package = files[0].parents[max(module.count(".") - 1, 0)]
    for importer in files:  # The list grows until every import is followed.
        files += sorted(_imports_of(importer, package).difference(files))
    return tuple(_checksum(path.read_bytes()) for path in files)


class _CheckedFiles(IndexDataCacheFile):
    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[BytesIO]:
        buffer = BytesIO()
        yield buffer
        with super()._open_for_write(filepath) as file:
            file.write(buffer.getvalue() + _checksum(buffer.getvalue()))


class KernelCache(FunctionCache):
    # Numba imports all that it can compile, and SciPy's BLAS, before it loads a kernel. A kernel
    # that uses only arrays and arithmetic needs none of that.
    imports_compiler = True

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = _checksums_of_imports(function.__module__, function.__code__.co_filename)
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if self.imports_compiler:
            return super().load_overload(sig, target_context)
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # Such as a full disk. The next process compiles again.
            super().save_overload(sig, data)
