"""Compare text as a reader sees it."""

import unicodedata
from functools import cache
from typing import Any

_PLAIN_MARKS = tuple(zip("\u2018\u2019\u02bc\u201c\u201d\u200b\u2212", "'''\"\" -", strict=True))


def plain(text: str) -> str:
    """One spelling for text that looks alike, whatever its quotation marks, hidden marks or Unicode form."""
    if text.isascii():
        return text
    for mark, plain_mark in _PLAIN_MARKS:  # Far quicker than `translate` on a long text.
        text = text.replace(mark, plain_mark)
    return unicodedata.normalize("NFKC", _invisible().sub("", text))


@cache
def _invisible() -> Any:
    import regex  # Feature files need no text library.

    return regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]+", regex.VERSION1)
