"""Turn a table's cells into texts, labels and ids."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from svmsle.errors import InputError, abridged
from svmsle.formats.blanks import is_blank
from svmsle.formats.tables.table import name_key

# A text, or its sentences.
Text = str | Sequence[str]

# Digits that say nothing more than their number does, and that no spreadsheet or JSON reader rounds.
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


class CellError(InputError):
    """What is wrong with a cell, for the caller to say where it is."""


def text_of(*cells: Any) -> Text:
    """Several cells are paragraphs of one text."""
    if len(cells) == 1:
        return _text(cells[0])
    texts = [text for text in map(_text, cells) if not is_blank(text)]
    if all(isinstance(text, str) for text in texts):
        return "\n\n".join(map(str, texts))
    return [sentence for text in texts for sentence in ([text] if isinstance(text, str) else text)]


def _text(cell: Any) -> Text:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list) and all(isinstance(part, str) for part in cell):
        return cell
    if isinstance(cell, list | dict):
        raise CellError("is neither a string nor a list of sentences; a dotted name such as data.text reaches inside")
    if isinstance(cell, bytes):
        raise CellError("is binary; store the column as strings")
    return "" if is_blank(cell) else str(cell)


def label_of(cell: Any, class_names: Sequence[str] | None = None) -> Any:
    """Where a column's numbers stand for `class_names`, -1 is no label."""
    if isinstance(cell, list):
        labels = [label_of(item, class_names) for item in cell]
        distinct = {name_key(label) if isinstance(label, str) else label: label for label in labels}
        distinct.pop(None, None)
        if len(distinct) > 1:
            raise CellError(f"is a list of {len(cell)} ({abridged(labels, 3)}), which needs --multi-label")
        return next(iter(distinct.values()), None)
    if isinstance(cell, dict):
        raise CellError(f"has parts ({abridged(list(cell), 5)}); choose one with a dotted name, as in ratings.overall")
    if class_names and isinstance(cell, int):
        if not -1 <= cell < len(class_names):
            raise CellError(f"is {cell}, but the file names only {len(class_names)} classes")
        return None if cell == -1 else class_names[cell]
    return None if is_blank(cell) else cell


def labels_of(cell: Any, class_names: Sequence[str] | None = None) -> Any:
    """The same, where a list may have several."""
    return [label_of(item, class_names) for item in cell] if isinstance(cell, list) else label_of(cell, class_names)


def are_integers(ids: Iterable[Any]) -> bool:
    """Whether ids lose nothing as 64-bit integers."""
    return all(is_blank(cell) or _is_integer(cell) for cell in ids)


def _is_integer(cell: Any) -> bool:
    if isinstance(cell, float | Decimal):
        return -(2**53) < cell < 2**53 and cell == int(cell)
    if isinstance(cell, str):
        return _PLAIN_INTEGER.fullmatch(cell) is not None
    return type(cell) is int and abs(cell) < 2**63


def ids_of(cells: Iterable[Any], as_integers: bool) -> list[Any]:
    id_type = int if as_integers else str
    return [None if is_blank(cell) else id_type(cell) for cell in cells]
