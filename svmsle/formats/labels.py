"""Class names as people type them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmsle.engine.corpus import Labels
from svmsle.errors import FileError, abridged
from svmsle.formats.files import FilePath
from svmsle.formats.spelling import plain

_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*|,00?)?|\.\d+)(e[-+]?\d\d?)?")
# R, Excel and pandas write these for a missing value. Each can also be the name of a class.
_MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>"}


def label_key(label: Any) -> str | int | float | None:
    """What a label is compared by: `Pos` equals `pos `, and `1` equals `1.0`. None if it is blank."""
    if label is None or (isinstance(label, float) and math.isnan(label)):
        return None
    text = " ".join(plain(str(label)).casefold().split())
    if not _NUMBER.fullmatch(text):
        return text or None
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def find_classes(path: FilePath, labels: Sequence[Any]) -> tuple[Any, Any]:
    """The two classes in sorted order, each as a number, as a boolean or in its commonest spelling."""
    spellings: dict[Any, Counter[str]] = {}
    for spelling, count in Counter(str(label).strip() for label in labels if label_key(label) is not None).items():
        spellings.setdefault(label_key(spelling), Counter())[spelling] += count
    if len(named := {key: found for key, found in spellings.items() if key not in _MISSING_MARKS}) >= 2:
        spellings = named
    names = {key: max(found, key=lambda spelling: (found[spelling], spelling)) for key, found in spellings.items()}
    if len(names) != 2:
        listed = abridged([f"{names[key]!r} ({found.total():,})" for key, found in spellings.items()])
        advice = "; keep two (--classes A B, or data.classes), or use SVMsle in scikit-learn's OneVsRestClassifier" * (
            len(names) > 2
        )
        raise FileError(path, f"learning needs two classes, but the labels are: {listed or 'all blank'}{advice}")
    if names.keys() == {"false", "true"}:
        return False, True
    if any(isinstance(key, str) for key in names):
        first, second = sorted(names.values(), key=str.casefold)
    else:
        first, second = sorted(names)
    return first, second


def is_missing(label: Any) -> bool:
    return label_key(label) is None or label_key(label) in _MISSING_MARKS


def signs_of(labels: Sequence[Any], classes: Sequence[Any]) -> Labels:
    """-1 for the first class, 1 for the second, and 0 for anything else."""
    signs = {label_key(classes[0]): -1, label_key(classes[1]): 1}
    # Exact names come first, for a model whose classes differ only in case.
    exact = {str(classes[0]): -1, str(classes[1]): 1}
    return np.array([exact.get(str(label)) or signs.get(label_key(label), 0) for label in labels], np.int8)
