"""Start CTranslate2 on a model, which is converted once and then read from the cache."""

import io
import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import ctranslate2

from svmsle.features.encoders import cache, hardware
from svmsle.features.encoders.identity import Identity
from svmsle.features.encoders.networks.architectures import Layout
from svmsle.features.encoders.networks.weights import read_weights

# Change this whenever `convert` would give other files.
CONVERSION_VERSION = 1
FILES = ("model.bin", "config.json", "vocabulary.json")
_INSTRUCTIONS = "CT2_FORCE_CPU_ISA"


@lru_cache(maxsize=2)
def engine_for(place: Path, identity: Identity, layout: Layout, threads: int) -> Any:
    """It runs that many passes at once, on one thread each."""
    files = _converted(place, identity, layout)

    def start() -> Any:
        engine = ctranslate2.Encoder(identity.name, files=files, inter_threads=threads, intra_threads=1)
        engine.forward_batch([[0]])  # The instructions are chosen at the first kernel, for good.
        return engine

    # Starting limits OpenMP to one thread for its caller, which would slow the user's own PyTorch.
    with _widest_instructions(), ThreadPoolExecutor(1) as aside:
        return aside.submit(start).result()


# A child would lack an engine's threads, and wait for them. So engines end here, and each process starts its own.
os.register_at_fork(before=engine_for.cache_clear)


def _converted(place: Path, identity: Identity, layout: Layout) -> dict[str, bytes]:
    name = cache.name_for(
        CONVERSION_VERSION, ctranslate2.__version__, identity.weights_key, identity.precision, layout.layers
    )
    for entry in cache.entries(name):
        # Damage could crash the engine. It makes the archive fail first, in one of many ways, and is converted anew.
        with suppress(Exception), zipfile.ZipFile(entry.path) as archive:
            files = {member: archive.read(member) for member in FILES}
            cache.renew(entry)
            return files

    from svmsle.features.encoders.networks.conversion import convert

    files = convert(layout, read_weights(place), identity.precision, identity.changes)
    if not identity.is_worth_caching:
        return files
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member in FILES:
            archive.writestr(member, files[member])
    cache.store(f"{name}.network", content.getbuffer())
    return files


@contextmanager
def _widest_instructions() -> Iterator[None]:
    """CTranslate2's own kernels use AVX-512 only when told to. With VNNI, its products use it anyway."""
    if _INSTRUCTIONS in os.environ or not hardware.has_avx512_vnni():
        yield
        return
    os.environ[_INSTRUCTIONS] = "AVX512"
    try:
        yield
    finally:
        os.environ.pop(_INSTRUCTIONS, None)  # A child may run on another machine.
