"""Names for rows that do not depend on the rows' order.

A key is a digest of the text, then one of what tells rows with that text apart, then a count of rows alike in both.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b

_TEXT_BYTES = 8
_DETAIL_BYTES = 3
# The letter keeps a spreadsheet from taking a key for a number.
_PREFIX = "r"
KEY = re.compile(rf"{_PREFIX}[0-9a-f]{{{2 * _TEXT_BYTES}}}-[0-9a-f]{{{2 * _DETAIL_BYTES}}}-[0-9]+")


def digest(text: str, size: int) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()


def keys_of(texts: Iterable[str], details: Iterable[str]) -> list[str]:
    keys = []
    earlier: Counter[str] = Counter()
    for text, detail in zip(texts, details, strict=True):
        stem = f"{_text_part(text)}-{digest(detail, _DETAIL_BYTES)}"
        keys.append(f"{stem}-{earlier[stem]}")
        earlier[stem] += 1
    return keys


def _text_part(text: str) -> str:
    """Saving a table again can change its white space, and how its accents are encoded."""
    return _PREFIX + digest(unicodedata.normalize("NFC", " ".join(text.split())), _TEXT_BYTES)


def text_part_of(key: str) -> str:
    return key.partition("-")[0]


_EMPTY = _text_part("")


def has_text(key: str) -> bool:
    return not key.startswith(_EMPTY)


def relocated(old_keys: Collection[str], keys: Sequence[str]) -> dict[str, str | None]:
    """For each old key that is gone, a row with its text that no other old key has, or None."""
    gone = sorted(set(old_keys).difference(keys))
    free = defaultdict(list)
    for key in sorted(keys, reverse=True) if gone else ():
        if key not in old_keys:
            free[text_part_of(key)].append(key)
    return {key: rows.pop() if (rows := free[text_part_of(key)]) else None for key in gone}
