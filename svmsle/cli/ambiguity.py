"""Options with no fixed number of values, which would swallow a DATA or MODEL that follows them."""

import os
from collections.abc import Iterator
from itertools import pairwise, takewhile

_FEWEST_CLASSES, _MOST_POSITIONALS = 2, 2


def readings(arguments: list[str]) -> Iterator[list[str]]:
    """The ways to read a command line, likeliest first. An option that is moved to the end takes no more words."""
    arguments = [
        "-v2" if word == "-v" and not following.isdecimal() else word for word, following in pairwise([*arguments, ""])
    ]
    for own in _encoder_readings(arguments):
        yield from _class_readings(own)


def _encoder_readings(arguments: list[str]) -> Iterator[list[str]]:
    if "--encoder" in arguments[:-1]:
        at = arguments.index("--encoder")
        if _is_data_or_model(arguments[at + 1]):
            yield [*arguments[:at], *arguments[at + 1 :], "--encoder"]
    yield arguments


def _is_data_or_model(word: str) -> bool:
    if os.path.isdir(word):
        return not any(os.path.exists(os.path.join(word, name)) for name in ("modules.json", "config.json"))
    return os.path.exists(word) or word.endswith(".npz")


def _class_readings(arguments: list[str]) -> Iterator[list[str]]:
    yield arguments
    if "--classes" in arguments:
        at = arguments.index("--classes")
        count = len(list(takewhile(_is_value, arguments[at + 1 :])))
        for kept in range(count - 1, max(count - _MOST_POSITIONALS, _FEWEST_CLASSES) - 1, -1):
            stop = at + 1 + kept
            if "=" in arguments[stop] and not os.path.exists(arguments[stop]):  # A group, so MODEL was forgotten.
                return
            yield [*arguments[:at], *arguments[stop:], *arguments[at:stop]]


def _is_value(word: str) -> bool:
    """A negative number is a label and not an option."""
    return not word.startswith("-") or word[1:].replace(".", "").isdecimal()
