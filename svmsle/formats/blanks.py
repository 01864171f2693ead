"""The one test for a cell with nothing in it."""

from typing import Any


def is_blank(cell: Any) -> bool:
    """White space, or a real null: None, NaN, or pandas' NA or NaT."""
    if isinstance(cell, str):
        return not cell or cell.isspace()
    if isinstance(cell, list | tuple | dict):
        return False
    return cell is None or str(cell).lower() in ("nan", "<na>", "nat")
