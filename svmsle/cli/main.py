"""The console scripts."""

import os
import signal
import sys
from contextlib import nullcontext
from importlib import import_module
from typing import NoReturn

from svmsle.cli.arguments import parse
from svmsle.cli.labels_input import prepare_labels_files
from svmsle.cli.messages import exit_status, noting_compilation
from svmsle.cli.startup import take_shortcuts

_MODULES = {"learn": "original", "classify": "original", "infer": "original"}


def run(arguments: list[str], program: str = "svmsle", command: str | None = None, own_process: bool = False) -> int:
    def action() -> None:
        options = parse(program, arguments, command)
        if own_process:
            take_shortcuts(options)
        with noting_compilation(program) if getattr(options, "verbosity", 1) > 0 else nullcontext():
            prepare_labels_files(options)
            module = import_module(f"svmsle.cli.{_MODULES.get(options.command, options.command)}")
            getattr(module, options.command)(options)

    return exit_status(program, action)


def _as_process(program: str, command: str | None = None) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a draft file is removed.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:], program, command, own_process=True)
    try:
        sys.stdout.flush()
    except OSError:  # The status already tells of it, and Python would try again on exit and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def main() -> NoReturn:
    _as_process("svmsle")


def learn() -> NoReturn:
    _as_process("svm_sle_learn", "learn")


def classify() -> NoReturn:
    _as_process("svm_sle_classify", "classify")
