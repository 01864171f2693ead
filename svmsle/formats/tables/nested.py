"""Reach into nested records by dotted names."""

from collections.abc import Iterator
from typing import Any

from svmsle.formats.tables.table import name_key

_DEEPEST_LISTED = 6


def reach(value: Any, name: str) -> Any:
    """The value that a name leads to, or None. In a list, a number picks an item and a key is sought in each."""
    if isinstance(value, list):
        first, _, rest = name.partition(".")
        if first.isdecimal():
            item = value[int(first)] if int(first) < len(value) else None
            return reach(item, rest) if rest else item
        found = []
        for item in value:
            reached = reach(item, name)
            if reached is not None:
                found += reached if isinstance(reached, list) else [reached]
        return found or None
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    sought = name_key(name)
    for key, inner in value.items():
        if name_key(key) == sought:
            return inner
        if sought.startswith(name_key(key) + "."):
            reached = reach(inner, sought.removeprefix(name_key(key) + "."))
            if reached is not None:
                return reached
    return None


def dotted_names(value: Any, prefix: str = "", depth: int = 0) -> Iterator[str]:
    """The names of what is nested in a record, for a message."""
    if depth > 2 * _DEEPEST_LISTED:
        return
    if isinstance(value, list) and value:
        yield from dotted_names(value[0], prefix, depth + 1)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from dotted_names(inner, f"{prefix}.{key}" if prefix else key, depth + 1)
    elif depth > 1 and "." in prefix:
        yield prefix
