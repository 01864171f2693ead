"""Check the X and y that Python callers give."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.data import labels
from svmsle.data.labels import UNLABELLED, Classes, Targets
from svmsle.engine.corpus import Corpus
from svmsle.errors import DataWarning, InputError, abridged
from svmsle.runtime.arrays import Ids


def source_of(X: Any) -> Corpus | list[str | list[str]]:
    if isinstance(X, Corpus):
        return X
    if isinstance(X, str | bytes | Mapping):
        raise InputError(f"X must be a list of documents, not a {type(X).__name__}; put a single text in a list")
    if hasattr(X, "tocsr"):
        raise InputError("X is a sparse matrix, which does not say where sentences are; use Corpus.from_matrices")
    if hasattr(X, "columns"):
        if len(X.columns) != 1:
            raise InputError(f"X has the columns {abridged(list(X.columns))}; pass only the one that holds the text")
        X = np.asarray(X)
    if not np.iterable(X):
        X = np.asarray(X, object).reshape(-1)
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:
        X = X[:, 0]
    return [_text(document, number) for number, document in enumerate(X)]


def _text(document: Any, number: int) -> str | list[str]:
    if isinstance(document, str):
        return str(document)
    if isinstance(document, list | tuple | np.ndarray) and all(isinstance(part, str) for part in document):
        return [str(part) for part in document]
    raise InputError(
        f"document {number} is {repr(document)[:40]}, not a text or a list of sentences; "
        "drop missing texts, and pass numeric features as a Corpus"
    )


def labels_of(y: Any, documents: int) -> list[Any]:
    """Python's own objects, with None for a missing label."""
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise InputError("SVMsle requires y to be passed, but the target y is None")
    # As objects, since NumPy would turn a NaN among strings into the class "nan".
    table = np.asarray(y, object)
    has_collections = any(isinstance(cell, list | tuple | set | dict | np.ndarray) for cell in table.flat)
    if table.ndim == 0 or table.shape[1:] not in ((), (1,)) or has_collections:
        raise InputError("y should be a 1d array, with one label for each document")
    cells = column_or_1d(table, warn=True).tolist()
    if len(cells) != documents:
        raise InputError(f"there are {len(cells):,} labels for {documents:,} documents")
    return list(map(_plain, cells))


def groups_of(cells: NDArray[Any]) -> Ids:
    """A document with a missing value is a group of its own."""
    firsts: dict[str, int] = {}
    numbers = [row if _plain(cell) is None else firsts.setdefault(str(cell), row) for row, cell in enumerate(cells)]
    return np.array(numbers, np.int64)


def _plain(cell: Any) -> Any:
    own = cell.item() if isinstance(cell, np.generic) else cell
    return None if not isinstance(own, str) and str(own) in ("nan", "<NA>", "NaT") else own


def are_of_one_kind(cells: list[Any]) -> bool:
    """Whether the labels are all strings, or all numbers."""
    return len({isinstance(cell, str) for cell in cells if cell is not None}) <= 1


def classes_of(y: Any, cells: list[Any], counted: NDArray[np.bool_], ordinal: bool) -> Classes:
    """The classes of the counted documents. An ordered pandas Categorical gives ratings their order."""
    names = list(dict.fromkeys(cell for cell, counts in zip(cells, counted.tolist(), strict=True) if counts))
    names = [name for name in names if name is not None]
    if not are_of_one_kind(names):
        raise InputError("y mixes strings with numbers")
    if len(names) < 2:
        raise InputError(f"SVMsle needs two classes or more, but y has {len(names)} class: {abridged(names)}")
    if any(isinstance(name, complex) for name in names):
        raise InputError("y has complex numbers, which have no order; use strings or real numbers")
    if any(isinstance(name, float) and not np.isfinite(name) for name in names):
        raise InputError("y contains infinity")
    is_ordered = ordinal and getattr(getattr(y, "dtype", None), "ordered", False)
    if is_ordered:
        classes = Classes(tuple(sorted(names, key=list(y.dtype.categories).index)))
    else:
        classes = Classes(labels.in_order(names, ordinal))
    targets = targets_of(cells, classes, strict=False)[counted]
    labels.refuse_ids(classes.names, targets)
    for stray in labels.stray_classes(classes.names, targets, ordinal):
        rows = abridged([row for row, cell in enumerate(cells) if cell == classes.names[stray]])
        message = f"the class {classes.names[stray]!r} is so rare that it may be a slip: see the documents {rows}"
        warnings.warn(message, DataWarning, stacklevel=3)
    if labels.look_like_ratings(classes.names) and not ordinal:
        warnings.warn("the labels are numbers; if they are ratings, set ordinal=True", DataWarning, stacklevel=3)
    return classes


def targets_of(cells: list[Any], classes: Classes, strict: bool = True) -> Targets:
    """Labels are compared exactly, unless the model groups them. Unless `strict`, another label is no label."""
    if classes.members:
        return classes.targets(cells)
    numbers = {name: number for number, name in enumerate(classes.names)}
    if strict and (foreign := [cell for cell in cells if cell is not None and cell not in numbers]):
        raise InputError(f"the label {foreign[0]!r} is not one of {list(classes.names)}")
    return np.array([numbers.get(cell, UNLABELLED) for cell in cells], np.int64)
