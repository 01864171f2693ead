"""Read the text that a command's options describe."""

import re
import warnings
from argparse import Namespace
from typing import Any

import numpy as np

from svmsle.cli.arguments import named_columns
from svmsle.engine.corpus import Labels
from svmsle.errors import FileError, abridged
from svmsle.formats.documents import Layout, read_documents, read_labelled
from svmsle.formats.labels import is_missing, signs_of
from svmsle.learning.classifier import Classifier
from svmsle.learning.examples import Examples
from svmsle.text.tokens import Texts

_FEATURE_FILE = re.compile(r"\s*[-+]?[01] \d+\s+\d+\s+S?\d+:[-\d.]")
_TABLE = re.compile(r"(\w+[\t,;])*(text[\t,;]label|label[\t,;]text)([\t,;]\w+)*\r?\n", re.IGNORECASE)


def _layout(options: Namespace, **more: Any) -> Layout:
    return Layout(options.text_column, options.label_column, options.encoding, **more)


def read_examples(
    path: str, options: Namespace, language: str, classes: tuple[Any, Any] | None = None
) -> tuple[Examples, tuple[Any, Any]]:
    documents, labels, classes = read_labelled(path, _layout(options, only_classes=options.classes), classes)
    return Examples(Texts.of(documents.texts, language), labels), classes


def read_unlabelled(options: Namespace, classifier: Classifier) -> tuple[list[int | str], Texts, Labels]:
    """Every document, with the label 0 where it has none of the model's."""
    recorded = (classifier.parameters or {}).get("columns", {})
    aliases = {role: name for role, name in recorded.items() if role not in named_columns(options)}
    documents = read_documents(options.data, _layout(options, aliases=aliases))
    if isinstance(first := documents.texts[0], str) and _FEATURE_FILE.match(first):
        raise FileError(options.data, "is a feature file, but the model or vocabulary is for text")
    if isinstance(first, str) and len(documents.ids) == 1 and _TABLE.match(first):
        raise FileError(options.data, "looks like a table, but would be read as one document; name it .tsv or .csv")
    truth = signs_of(documents.labels, classifier.classes)
    if foreign := [label for row in np.flatnonzero(truth == 0) if not is_missing(label := documents.labels[row])]:
        warnings.warn(
            f"{options.data}: {len(foreign):,} documents count as unlabelled, because their labels "
            f"({abridged(list(dict.fromkeys(map(str, foreign))))}) are not {' or '.join(map(str, classifier.classes))}",
            stacklevel=2,
        )
    return documents.ids, Texts.of(documents.texts, classifier.language), truth
