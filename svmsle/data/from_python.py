"""From the X and y that Python callers give to examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.data.classes import FOREIGN, UNLABELLED, Classes, Targets, commonest_spellings
from svmsle.data.codes import Codes
from svmsle.data.documents import documents_of
from svmsle.data.examples import Examples
from svmsle.data.label_checks import Wording, check_labels, check_scores
from svmsle.data.labels import groups_of
from svmsle.data.options import DataOptions
from svmsle.data.partly_labelled import with_evident_unread_as_none
from svmsle.data.rationales import rationales_of
from svmsle.data.steps import classes_in
from svmsle.engine.corpus import Corpus
from svmsle.errors import InputError, abridged
from svmsle.formats.blanks import is_blank

_WORDING = Wording(
    subject="",
    documents=lambda rows: f"the documents {abridged(np.flatnonzero(rows).tolist())}",
    listing_classes="pass y as a pandas Categorical",
    leaving_out="drop those documents",
    as_ratings="set ordinal=True",
    as_codes="set multi_label=True",
)


def examples_of(
    X: Any, y: Any, options: DataOptions, sample_weight: Any = None, rationales: Any = None, groups: Any = None
) -> Examples:
    given = documents_in(X)
    weights = None if sample_weight is None else _weights(sample_weight, len(given))
    classes: Classes
    scores = None
    if is_matrix := is_label_matrix(y, options.multi_label):
        classes, targets = _codes_of_matrix(y, len(given))
    elif options.multi_label:
        cells = _code_cells(y, len(given))
        classes = Codes.in_cells(cells, None, blanks_are_unlabelled=False)
        targets = classes.targets(cells)
    else:
        labels = labels_in(y, len(given))
        # A document of weight 0 counts for nothing, and so brings no class.
        classes = _classes(
            y, [label for row, label in enumerate(labels) if weights is None or weights[row]], options.ordinal
        )
        targets = classes.targets(labels)
        scores = classes.exact_scores(labels)
    if UNLABELLED in targets and not options.self_train:
        raise InputError("y has missing labels (None, NaN or blank); drop those documents, or set self_train=True")
    targets[targets == FOREIGN] = UNLABELLED
    if scores is None:
        are_listed = is_matrix or hasattr(_dtype_of(y), "categories")
        check_labels(classes, targets, options.ordinal, _WORDING, are_listed)
    else:
        check_scores(scores, _WORDING)

    documents = documents_of(given, options.language_code)
    examples = Examples.of(documents, classes, targets, weights=weights, exact_scores=scores)
    if groups is not None:
        examples = replace(examples, groups=groups_of(column("groups", groups, len(given)).tolist()))
    if rationales is not None:
        if isinstance(rationales, str | Mapping) or not np.iterable(rationales):
            raise InputError("rationales must be a list with an entry for each document, and None where there is none")
        sources = None if isinstance(given, Corpus) else given
        examples = replace(examples, rationales=rationales_of(list(rationales), examples, sources))
    return examples


def partly_labelled(X: Any, y: Any, options: DataOptions, known: Classes | None = None) -> Examples:
    """Any number of the labels may be missing, so there may be one class or none. `known` are a model's classes."""
    documents = documents_of(documents_in(X), options.language_code)
    count = len(documents)
    multi_label = options.multi_label or bool(known and known.are_codes)
    if y is None:
        return Examples.of(documents, Classes(()), np.full(count, UNLABELLED))
    classes: Classes
    if is_label_matrix(y, multi_label):
        classes, targets = _codes_of_matrix(y, count)
    elif multi_label:
        cells = _code_cells(y, count)
        has_codes = any(Codes(()).listed_in(cells))
        classes = Codes.in_cells(cells, None, blanks_are_unlabelled=False) if has_codes else Codes(("",))
        targets = classes.targets(cells)
    else:
        labels = labels_in(y, count)
        names = tuple(commonest_spellings(labels).values())
        classes = _classes(y, labels, options.ordinal and not known) if len(names) > 1 else Classes(names)
        return Examples.of(documents, classes, classes.targets(labels), exact_scores=classes.exact_scores(labels))
    return Examples.of(documents, classes, targets)


def validation_of(pair: Any, classes: Classes, language: str) -> Examples:
    if not isinstance(pair, tuple | list) or len(pair) != 2 or any(isinstance(part, str) for part in pair):
        raise InputError("validation must be a pair of documents and their labels: validation=(X, y)")
    documents = documents_of(documents_in(pair[0]), language)
    examples = Examples.of(documents, classes, targets_in(pair[1], len(documents), classes))
    if not examples.is_labelled.any():
        raise InputError("validation has no labelled document")
    return replace(examples, exact_scores=scores_of(pair[1], len(documents), classes))


def scores_of(y: Any, documents: int, classes: Classes) -> NDArray[np.float64] | None:
    return classes.exact_scores(labels_in(y, documents)) if classes.are_scores else None


def documents_in(X: Any) -> Corpus | list[str | list[str]]:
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
    documents = X.tolist() if hasattr(X, "tolist") else list(X)
    if set(map(type, documents)) == {str}:
        return documents
    return [_text(document, number) for number, document in enumerate(documents)]


def _text(document: Any, number: int) -> str | list[str]:
    if isinstance(document, str):
        return str(document)
    if isinstance(document, list | tuple | np.ndarray) and all(isinstance(part, str) for part in document):
        return [str(part) for part in document]
    raise InputError(
        f"document {number} is {repr(document)[:40]}, not a text or a list of sentences; "
        "drop missing texts, and pass numeric features as a Corpus"
    )


def labels_in(y: Any, documents: int) -> list[Any]:
    """Python's own objects, with None for a blank."""
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise InputError("SVMsle requires y to be passed, but the target y is None")
    # As objects, since NumPy would turn a NaN among strings into the class "nan".
    table = np.asarray(y, object)
    has_collections = any(isinstance(cell, list | tuple | set | dict | np.ndarray) for cell in table.flat)
    if table.ndim == 0 or table.shape[1:] not in ((), (1,)) or has_collections:
        raise InputError(
            "y should be a 1d array, with one label for each document; for lists of them, set multi_label=True"
        )
    cells = column_or_1d(table, warn=True).tolist()
    if len(cells) != documents:
        raise InputError(f"there are {len(cells):,} labels for {documents:,} documents")
    return [None if is_blank(cell) else cell.item() if isinstance(cell, np.generic) else cell for cell in cells]


def targets_in(y: Any, documents: int, classes: Classes, is_strict: bool = True) -> Targets:
    """If `is_strict`, a label of another class is an error, unless the user listed the classes."""
    if not classes.are_codes:
        labels = labels_in(y, documents)
    elif is_label_matrix(y, multi_label=True):
        return _matrix_for(y, documents, classes)
    else:
        labels = _code_cells(y, documents, classes.known_labels())
    targets = classes.targets(labels)
    if is_strict and not classes.members:
        for label in classes.foreign(labels, targets):
            if label is not None:
                raise InputError(f"the label {label!r} is not one of {list(classes.names)}")
    return targets


def is_label_matrix(y: Any, multi_label: bool) -> bool:
    """By scikit-learn's conventions, one column is a single label. With `multi_label`, lists may list labels."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, object).shape
    if len(shape) != 2 or not multi_label:
        return len(shape) == 2 and shape[1] > 1
    return hasattr(y, "shape") or all(is_blank(cell) or cell in (0, 1) for row in y for cell in row)


def _codes_of_matrix(y: Any, documents: int) -> tuple[Codes, Targets]:
    targets = _matrix(y, documents)
    codes = Codes(tuple(y.columns.tolist() if hasattr(y, "columns") else range(targets.shape[1])))
    if len(set(codes.names)) < len(codes):
        raise InputError("each column of y needs a name of its own")
    return codes, targets


def _matrix_for(y: Any, documents: int, codes: Classes) -> Targets:
    """Columns go by their names if y has them all, and else by their places."""
    has_our_columns = set(codes.names) <= set(getattr(y, "columns", ()))
    targets = _matrix(y[list(codes.names)] if has_our_columns else y, documents)
    if targets.shape[1] != len(codes):
        raise InputError(f"y has {targets.shape[1]} columns, but the model has {len(codes)} labels")
    return targets


def _code_cells(y: Any, documents: int, meant: Sequence[Any] = ()) -> list[Any]:
    return with_evident_unread_as_none(lists_in(y, documents), meant)


def _matrix(y: Any, documents: int) -> Targets:
    """A row that is all NaN has no labels."""
    cells = np.asarray(y.toarray() if hasattr(y, "toarray") else y, object)
    if len(cells) != documents:
        raise InputError(f"there are {len(cells):,} rows of labels for {documents:,} documents")
    is_missing = np.vectorize(is_blank, [np.bool_])(cells)
    cells = np.where(is_missing, 0, cells)
    if not np.all((cells == 0) | (cells == 1)):
        raise InputError("y has several columns, so it must hold 0 and 1; for lists of labels, set multi_label=True")
    if len(partly := np.flatnonzero(is_missing.any(axis=1) & ~is_missing.all(axis=1))):
        raise InputError(f"y has missing cells beside others in the rows {abridged(partly.tolist())}; write 0 for a no")
    return np.where(is_missing, UNLABELLED, cells.astype(np.int64))


def lists_in(y: Any, documents: int) -> list[Any]:
    """None is an unread document. NaN and blanks, as pandas reads an empty cell, may be that or have no code."""
    if y is None or isinstance(y, str) or len(y) != documents:
        raise InputError(f"y must list the labels of each of the {documents:,} documents")
    return list(y)


def column(name: str, values: Any, documents: int, element: type = object) -> NDArray[Any]:
    try:
        cells: NDArray[Any] = np.asarray(values, element)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must have one number for each document ({error})") from error
    if cells.shape != (documents,):
        raise InputError(f"{name} has shape {cells.shape}, but there are {documents:,} documents")
    return cells


def _weights(sample_weight: Any, documents: int) -> NDArray[np.float64]:
    weights = column("sample_weight", sample_weight, documents, np.float64)
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise InputError("weights must be finite, at least 0, and one for each document")
    if not weights.any():
        raise InputError("every sample_weight is zero")
    return weights


def _classes(y: Any, labels: list[Any], ordinal: bool) -> Classes:
    """An ordered pandas Categorical gives ratings their order."""
    types = set(map(type, labels))
    if any(issubclass(label_type, complex) for label_type in types):
        raise InputError("y has complex numbers, which have no order; use strings or real numbers")
    if types != {str} and any(isinstance(label, float) and np.isinf(label) for label in labels):
        raise InputError("y contains infinity")
    if not (ordinal and getattr(_dtype_of(y), "ordered", False)):
        return classes_in(labels, ordinal, keeps_types=True)
    names = Classes.found_in(labels, keeps_types=True).names
    return Classes(tuple(sorted(names, key=list(y.dtype.categories).index)))


def _dtype_of(y: Any) -> Any:
    return getattr(y, "dtype", None)
