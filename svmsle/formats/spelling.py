"""Compare text as a reader sees it."""

import unicodedata

import regex

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]+", regex.VERSION1)
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u200b\u2212", "'''\"\" -")


def plain(text: str) -> str:
    """One spelling for text that looks alike, whatever its quotation marks, hidden marks or Unicode form."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_PLAIN_MARKS))
