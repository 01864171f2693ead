"""Language codes."""

import re

from svmsle.errors import InputError


def check_language(language: object) -> str:
    """sentencex treats any name that it does not know as English, so catch names such as 'German'."""
    if not isinstance(language, str) or not (code := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", language.lower())):
        raise InputError(f"the language must be a code such as en, de or zh, not {language!r}")
    return code[1]
