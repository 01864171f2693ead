"""How the table that `svmsle label` writes is told from other tables."""

import os
from collections.abc import Iterable

from svmsle.formats.files import FilePath
from svmsle.formats.tables.table import name_key

LABEL = "label"
RATIONALE = "rationale"
SELECTION = "selection"
# Names the row and the answer that its cells show, wherever a spreadsheet has moved them.
STAMP = "svmsle_row"
COLUMNS = (LABEL, RATIONALE, SELECTION, STAMP)
EXPLAINED_LABEL = "true_label"

RANDOM = "random"
CHOSEN = "chosen"

_LONGEST_HEADER = 1 << 20


def is_labels_header(names: Iterable[str]) -> bool:
    """`explain` copies these columns too, but there the labels are its own."""
    keys = set(map(name_key, names))
    return keys.issuperset(COLUMNS) and EXPLAINED_LABEL not in keys


def may_be_labels_file(path: FilePath) -> bool:
    """A quick look at the start of a file, which any encoding and separator will pass."""
    if not (os.fspath(path).lower().endswith(".csv") and os.path.isfile(path)):
        return False
    with open(path, "rb") as file:
        return STAMP.encode() in file.read(_LONGEST_HEADER).replace(b"\0", b"").lower()
