"""The console scripts."""

import gc
import os
import signal
import sys
from contextlib import nullcontext, suppress
from importlib import import_module
from typing import NoReturn

from svmsle.cli.arguments import parse
from svmsle.cli.messages import exit_status, noting_compilation

_MODULES = {"learn": "original", "classify": "original", "infer": "original"}


def _start_numba() -> None:
    """Numba starts by importing SciPy's BLAS for np.dot, which no kernel calls. Without it, it starts sooner."""
    if "scipy.linalg" not in sys.modules:
        sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
        try:
            import_module("svmsle.engine.kernels")
        finally:
            del sys.modules["scipy.linalg"]


def run(arguments: list[str], program: str = "svmsle", command: str | None = None) -> int:
    def action() -> None:
        options = parse(program, arguments, command)
        with noting_compilation(program) if getattr(options, "verbosity", 1) > 0 else nullcontext():
            _start_numba()
            module = import_module(f"svmsle.cli.{_MODULES.get(options.command, options.command)}")
            getattr(module, options.command)(options)

    return exit_status(program, action)


def _as_process(program: str, command: str | None = None) -> NoReturn:
    """Run a command without the start-up and shut-down costs that a short process has no use for."""
    gc.disable()  # Importing Numba makes many objects and no garbage, and the commands make no cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # BLAS is not used, and its idle threads spin.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a draft file is removed.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:], program, command)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # Every file is closed by now, and tearing down LLVM takes a quarter of a second.


def main() -> NoReturn:
    _as_process("svmsle")


def learn() -> NoReturn:
    _as_process("svm_sle_learn", "learn")


def classify() -> NoReturn:
    _as_process("svm_sle_classify", "classify")
