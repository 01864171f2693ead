"""Checks of the options for text. They import no text library, so feature files do not wait for one."""

import re

from svmsle.engine.settings import check_whole
from svmsle.errors import InputError

KINDS = ("bigrams", "words")


def check_language(language: object) -> str:
    """sentencex treats any name that it does not know as English, so catch names such as 'German'."""
    if not isinstance(language, str) or not (code := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", language.lower())):
        raise InputError(f"the language must be a code such as en, de or zh, not {language!r}")
    return code[1]


def check_features(kind: object, min_count: object) -> None:
    if kind not in KINDS:
        raise InputError(f"features must be one of {', '.join(KINDS)}, not {kind!r}")
    if min_count is not None:
        check_whole("min_count", min_count, 1, 10**9)
