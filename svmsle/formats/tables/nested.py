"""Reach into nested records by dotted names."""

from collections.abc import Iterator
from typing import Any

from svmsle.formats.tables.table import name_key

_DEEPEST = 12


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


def without_numbers(name: str) -> str:
    """A dotted name as a schema has it, where a list's items are all alike."""
    first, *steps = name_key(name).split(".")
    return ".".join([first, *(step for step in steps if not step.isdecimal())])


def lists_in(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, list[Any]]]:
    """The lists that are in no other list, each after its path, such as `feed.entry.`."""
    for key, inner in record.items():
        if isinstance(inner, list):
            yield f"{path}{name_key(key)}.", inner
        elif isinstance(inner, dict) and path.count(".") < _DEEPEST:
            yield from lists_in(inner, f"{path}{name_key(key)}.")


def leaves(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """What is nested in a column's cell, by dotted name. A list is known by its first item."""
    if isinstance(value, list) and value and depth < _DEEPEST:
        yield from leaves(value[0], name, depth + 1)
    elif isinstance(value, dict) and depth < _DEEPEST:
        for key, inner in value.items():
            yield from leaves(inner, f"{name}.{key}", depth + 1)
    else:
        yield name, value
