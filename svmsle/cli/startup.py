"""Shortcuts for the commands on feature files, whose time goes mostly to starting and stopping.

Each saves a tenth or more of the CPU time of classifying a small file. SVMSLE_PLAIN_START=1 turns
them off, so that the benchmark can show their gain.
"""

import atexit
import gc
import os
from argparse import Namespace

from svmsle.formats.files import is_text


def take_shortcuts(options: Namespace) -> None:
    """Call this in a process that runs one command, before NumPy is imported."""
    if os.environ.get("SVMSLE_PLAIN_START") == "1" or not _is_on_features(options):
        return
    gc.disable()  # Importing Numba makes many objects and no garbage, and the commands make no cycles.
    atexit.register(gc.freeze)  # The interpreter's last collections would visit all those objects.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # BLAS is not used, and its idle threads spin.

    from svmsle.runtime.kernel_cache import KernelCache

    KernelCache.imports_compiler = False


def _is_on_features(options: Namespace) -> bool:
    if options.command == "train":
        return os.path.exists(options.data) and not is_text(options.data)
    return options.command in ("learn", "classify", "infer")
