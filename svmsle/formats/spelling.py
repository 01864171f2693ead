"""Compare text as a reader sees it."""

import unicodedata
from functools import cache
from typing import Any

_PLAIN_MARKS = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u200b\u2212", "'''\"\" -")


def plain(text: str) -> str:
    """One spelling for text that looks alike, whatever its quotation marks, hidden marks or Unicode form."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _invisible().sub("", text).translate(_PLAIN_MARKS))


@cache
def _invisible() -> Any:
    import regex  # Feature files need no text library.

    return regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]+", regex.VERSION1)
