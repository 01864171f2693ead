"""From a user's file to examples, saying aloud whatever is left out."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svmsle.data import labels, rationales
from svmsle.data.examples import SIGNS, Examples
from svmsle.data.labels import FOREIGN, UNLABELLED, Classes, Targets
from svmsle.errors import DataWarning, FileError, InputError, abridged
from svmsle.features.featuriser import Featuriser, Progress
from svmsle.formats.files import FilePath, is_text
from svmsle.formats.original.data import read_corpus, read_training_corpus
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.runtime.arrays import Ids, Mask
from svmsle.training import splits
from svmsle.training.plans import featuriser_for

if TYPE_CHECKING:
    from svmsle.formats.documents import RawDocuments


@dataclass(frozen=True)
class Columns:
    """Where a table keeps things, and which `classes` to use: each a label, or a group such as neg=1,2."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None
    group_column: str | None = None
    rationale_column: str | None = None
    other_columns: tuple[str, ...] = ()
    keep_all_columns: bool = False
    classes: Sequence[str] | None = None
    encoding: str | None = None


class LabelledFile(NamedTuple):
    """`table` has the rows that became the examples, and is None for a feature file."""

    examples: Examples
    classes: Classes
    featuriser: Featuriser
    table: RawDocuments | None
    columns: Columns = Columns()

    def remembered_by(self, classifier: Classifier) -> Classifier:
        """The classifier with the names of our columns, so that they need not be given again."""
        origin = classifier.origin._replace(
            text_columns=self.columns.text_columns, label_column=self.columns.label_column
        )
        return replace(classifier, origin=origin)


def read_examples(
    path: FilePath,
    columns: Columns,
    recipe: Recipe,
    like: LabelledFile | None = None,
    on_progress: Progress | None = None,
    spread: Any = None,
) -> LabelledFile:
    """Read text or a feature file to learn from or, `like` the training data, to check a model on."""
    if like is not None and like.featuriser.is_text != is_text(path):
        raise FileError(path, "and the training data must both be text, or both be feature files")
    if not is_text(path):
        if columns != Columns():
            raise FileError(path, "is a feature file, so it has no columns, classes or encoding to choose")
        featuriser = featuriser_for(recipe, is_text=False)
        corpus = read_corpus(path, labelled=True) if like else read_training_corpus(path)
        return LabelledFile(Examples.of(corpus), SIGNS, featuriser, None)

    table = _read_table(path, columns, is_training=like is None)
    has_text = np.array([any(map(str.strip, [text] if isinstance(text, str) else text)) for text in table.texts])
    if not has_text.any():
        raise FileError(path, "has no document with any text")
    classes = like.classes if like else _classes(path, table, has_text, columns.classes, recipe.ordinal)
    targets = classes.targets(table.labels)
    kept = np.flatnonzero(_usable(path, table, has_text, targets, classes, recipe, is_training=like is None))
    table, targets = table.pick(kept.tolist()), targets[kept]

    featuriser = like.featuriser if like else featuriser_for(recipe, is_text=True)
    examples = Examples(featuriser.read(table.texts, on_progress, spread), targets)
    _note_repeats(path, featuriser, examples, like)
    if columns.group_column in table.others:
        examples = replace(examples, groups=_groups(table.others[columns.group_column]))
    if columns.rationale_column in table.others:
        entries = list(map(rationales.from_cell, table.others[columns.rationale_column]))
        if len(columns.text_columns) > 1 and any(map(rationales.has_numbers, entries)):
            cause = "the rationales are indexes, which with several text columns could count from any of them"
            raise FileError(path, f"{cause}; quote the passages, or give one text column")
        examples = replace(examples, rationales=_rationales(path, table, entries, examples, featuriser))
    return LabelledFile(examples, classes, featuriser, table, columns)


def counted(table: RawDocuments, rows: Mask) -> str:
    """Such as "2 rows (7, 12)"."""
    places = [table.places[row] for row in np.flatnonzero(rows)]
    return f"{len(places):,} {table.unit}{'' if len(places) == 1 else 's'} ({abridged(places)})"


def _note(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)


def _note_repeats(path: FilePath, featuriser: Featuriser, examples: Examples, like: LabelledFile | None) -> None:
    own = featuriser.fingerprints(examples.documents)
    if like is None:
        if repeats := splits.repeats_in(own):
            _note(f"{path}: {repeats:,} of {len(own):,} texts repeat an earlier one; equal texts are held out together")
    elif shared := np.count_nonzero(np.isin(own, featuriser.fingerprints(like.examples.documents))):
        _note(f"{path}: {shared:,} of {len(own):,} texts are in the training data too, which flatters the model")


def _read_table(path: FilePath, columns: Columns, is_training: bool) -> RawDocuments:
    from svmsle.formats.documents import ColumnNames, read_documents  # Feature files need none of its libraries.

    hints = tuple(filter(None, (columns.group_column, columns.rationale_column)))
    layout = ColumnNames(
        tuple(columns.text_columns),
        columns.label_column,
        columns.id_column,
        columns.encoding,
        other_columns=columns.other_columns + (hints if is_training else ()),
        optional_columns=() if is_training else hints,
        keep_all_columns=columns.keep_all_columns,
    )
    return read_documents(path, layout, labelled=True)


def _classes(
    path: FilePath, table: RawDocuments, has_text: Mask, listed: Sequence[str] | None, ordinal: bool
) -> Classes:
    present = [table.labels[row] for row in np.flatnonzero(has_text)]
    try:
        if listed:
            return Classes.listed(listed, present, ordinal)
        classes = Classes.found_in(present, ordinal)
        targets = np.where(has_text, classes.targets(table.labels), UNLABELLED)
        labels.refuse_ids(classes.names, targets)
    except InputError as error:
        raise FileError(path, str(error)) from error
    if strays := labels.stray_classes(classes.names, targets, ordinal):
        found = "; ".join(f"{classes.names[own]!r} in {counted(table, targets == own)}" for own in strays[:5])
        advice = ", or treat the labels as ratings (--ordinal)" if labels.look_like_ratings(classes.names) else ""
        raise FileError(
            path,
            f"a label looks like a slip and not like a class: {found}; correct it, or list the classes to use "
            f"(--classes, or data.classes){'' if ordinal else advice}",
        )
    if labels.look_like_ratings(classes.names) and not ordinal:
        advice = "add --ordinal, or in an experiment training.ordinal=true"
        _note(f"{path}: the labels are {len(classes)} numbers; if they are ratings, {advice}")
    return classes


def _usable(
    path: FilePath,
    table: RawDocuments,
    has_text: Mask,
    targets: Targets,
    classes: Classes,
    recipe: Recipe,
    is_training: bool,
) -> Mask:
    foreign, unlabelled = has_text & (targets == FOREIGN), has_text & (targets == UNLABELLED)
    if foreign.any():
        others = abridged(list(dict.fromkeys(repr(table.labels[row]) for row in np.flatnonzero(foreign))))
        if not classes.members:
            raise FileError(
                path, f"has the label {others} in {counted(table, foreign)}, but the classes are {classes.names}"
            )
        _note(f"{path}: left out {counted(table, foreign)} with a label that is in none of the classes: {others}")
    if not np.any(has_text & (targets >= 0)):
        raise FileError(path, "has no document with both a text and a label")
    if not has_text.all():
        _note(f"{path}: skipped {counted(table, ~has_text)} with no text")
    if is_training and recipe.self_train:
        if not unlabelled.any():
            _note(f"{path}: every {table.unit} has a label, so self-training has nothing to add")
        return has_text & ~foreign
    if unlabelled.any():
        advice = "; train --self-train would learn from them too" if is_training else ""
        _note(f"{path}: skipped {counted(table, unlabelled)} with no label{advice}")
    return has_text & (targets >= 0)


def _groups(cells: list[Any]) -> Ids:
    """A row with nothing, or NA, in the column is a group of its own."""
    numbers: dict[Any, int] = {}
    keys = [None if labels.is_missing(cell) else labels.label_key(cell) for cell in cells]
    return np.array([numbers.setdefault((row,) if key is None else key, row) for row, key in enumerate(keys)])


def _rationales(
    path: FilePath, table: RawDocuments, entries: list[Any], examples: Examples, featuriser: Featuriser
) -> Mask:
    documents = examples.documents
    try:
        return rationales.rationale_mask(entries, documents.offsets, featuriser.sentences(documents), table.texts)
    except rationales.RationaleError as error:
        raise FileError(path, f"{table.unit} {table.places[error.document]}: {error.cause}") from error
