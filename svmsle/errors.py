"""The failures and warnings that users are meant to read."""

from collections.abc import Sequence
from os import PathLike
from typing import SupportsIndex


class InputError(ValueError):
    """A file, argument or setting is wrong. The message names the cause in one line."""


class FileError(InputError):
    """An `InputError` in a file, at a line if one is known."""

    def __init__(self, path: str | PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)

    def __str__(self) -> str:
        path, cause, line = self.args
        return f"{path}: {cause}" if line is None else f"{path}: line {line}: {cause}"


class ConvergenceWarning(UserWarning):
    """A solve ended before it had certified the gap that was asked for."""


class DataWarning(UserWarning):
    """The data can be used, but a result may not be what it seems."""


def abridged(items: Sequence[object], most: int = 10) -> str:
    """List the first few items for a message."""
    shown = ", ".join(str(item)[:60] for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def plural(count: SupportsIndex, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cause_of(error: InputError | OSError) -> str:
    """One line for a user."""
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    return str(error)
