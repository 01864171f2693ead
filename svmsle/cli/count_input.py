"""From the DATA of `svmsle count` to its rows and their predictions."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmsle.analysis.counting import predicting
from svmsle.analysis.counting.estimating import advice_to_label, check_against
from svmsle.analysis.counting.predicting import Predicted
from svmsle.analysis.counting.records import CountedRows
from svmsle.analysis.cross_validation import DEFAULT_FOLDS
from svmsle.analysis.grouping import Grouping
from svmsle.cli.arguments import UsageError, columns_of, refuse
from svmsle.cli.model_input import BatchProgress, read_rows
from svmsle.cli.training_options import latent_file, training_recipe
from svmsle.data.classes import FOREIGN, Classes, Targets, labels_listed
from svmsle.data.documents import Documents
from svmsle.data.from_files import counted, with_every_row
from svmsle.data.labels import groups_of
from svmsle.data.partly_labelled import (
    SELECTION_COLUMN,
    Sampling,
    as_read,
    with_unread_as_none,
    without_exported_blanks,
)
from svmsle.errors import FileError, InputError, abridged
from svmsle.formats.documents import RawDocuments, read_documents
from svmsle.formats.files import is_text
from svmsle.model import storage
from svmsle.model.recipe import OPTIONS
from svmsle.reports.progress import ENCODING, ProgressBar
from svmsle.reports.training_progress import Display
from svmsle.training.plans import featuriser_for, read_by

_FOR_TRAINING = (*OPTIONS, "classes", "rationale_columns", "folds")
_ADVICE = (
    "write [], or in tick columns 0, in the rows that were read and have none, or give --blanks unread or --blanks none"
)


def by_folds(options: Namespace) -> tuple[CountedRows, Predicted]:
    if not is_text(options.data):
        raise FileError(options.data, "is not a table; count needs one with texts, and labels for some of them")
    if latent_file(options):
        raise UsageError("--init takes no latent file in count; name one of its guesses")
    recipe = training_recipe(options)
    columns = replace(
        columns_of(options).for_labels(recipe.multi_label),
        other_columns=(*_named_columns(options), *(options.rationale_columns or ())),
        optional_columns=(SELECTION_COLUMN,),
    )
    _check_blanks(options, recipe.multi_label)

    with ProgressBar(is_eager=True) as bar:
        bar.show("reading")
        table = read_documents(options.data, columns)
        table, rows = _read(options, table, recipe.multi_label, labels_listed(options.classes))
        if all(label is None for label in table.labels):
            raise FileError(
                options.data,
                f"has no labels under {columns.label_choices[0]!r}; name their column with --label-column, "
                f"{advice_to_label()}",
            )
        examples = with_every_row(options.data, table, columns, recipe, options.classes)
        featuriser = featuriser_for(recipe, examples)
        examples = read_by(featuriser, examples, bar.counting(ENCODING))
        predicted = predicting.by_folds(examples, featuriser, recipe, options.folds or DEFAULT_FOLDS, Display(bar))
    return rows._replace(targets=examples.targets, exact_scores=examples.exact_scores), predicted


def by_model(options: Namespace) -> tuple[CountedRows, Predicted]:
    refuse(options, _FOR_TRAINING, "is for training, so it does not go with a MODEL")
    classifier = storage.load(options.model)
    classifier.text_featuriser("count")
    classes = as_read(classifier.classes)
    _check_blanks(options, classes.are_codes)
    tables = []

    def batches(progress: BatchProgress) -> Iterator[Documents]:
        for batch in read_rows(options, classifier, _named_columns(options), optional_columns=[SELECTION_COLUMN]):
            tables.append(replace(batch.table, texts=[""] * len(batch.table)))  # They would fill the memory.
            yield classifier.featuriser.read(batch.source, progress.begin(batch.table))

    with ProgressBar() as bar:
        predicted = predicting.by_model(classifier, batches(BatchProgress(bar)))
    table, rows = _read(options, _joined(tables), classes.are_codes, classes.known_labels())
    return rows._replace(
        targets=_targets(options, table, classes), exact_scores=classes.exact_scores(table.labels)
    ), predicted


def _named_columns(options: Namespace) -> tuple[str, ...]:
    return tuple(filter(None, (options.by, options.group_column)))


def _check_blanks(options: Namespace, has_codes: bool) -> None:
    if not has_codes:
        refuse(options, ["blanks"], "is for several labels (--multi-label); with one, a blank is always unread")


def _read(
    options: Namespace, table: RawDocuments, has_codes: bool, meant: Sequence[Any]
) -> tuple[RawDocuments, CountedRows]:
    """The table with None for the label of each unread row, and its rows with no targets yet."""
    rows = CountedRows(np.zeros(0, np.int64))
    try:
        rows = rows._replace(selection=Sampling.in_column(table.others.get(SELECTION_COLUMN)))
        labels = without_exported_blanks(table.labels, meant)
        if has_codes and options.blanks != "none":
            labels = with_unread_as_none(labels, meant, rows.selection, None if options.blanks else _ADVICE)
        if options.by:
            grouping = Grouping.of(table.others[options.by], options.period, f"the column {options.by!r}")
            check_against(options.against, grouping)
            rows = rows._replace(grouping=grouping)
    except InputError as error:
        raise FileError(options.data, str(error)) from error
    if options.group_column:
        rows = rows._replace(units=groups_of(table.others[options.group_column]))
    return replace(table, labels=labels), rows


def _joined(tables: list[RawDocuments]) -> RawDocuments:
    return replace(
        tables[0],
        ids=[given for table in tables for given in table.ids],
        places=[place for table in tables for place in table.places],
        texts=[text for table in tables for text in table.texts],
        labels=[label for table in tables for label in table.labels],
        others={name: [cell for table in tables for cell in table.others[name]] for name in tables[0].others},
    )


def _targets(options: Namespace, table: RawDocuments, classes: Classes) -> Targets:
    """A model that was trained on chosen classes expects other labels. To any other, they are slips."""
    targets = classes.targets(table.labels)
    foreign = classes.foreign(table.labels, targets)
    is_foreign = np.array([label is not None for label in foreign])
    has_only_others = FOREIGN in targets and not np.any(targets >= 0)
    if is_foreign.any() and (has_only_others or not classes.members):
        others = abridged(list(dict.fromkeys(repr(label) for label in foreign if label is not None)))
        raise FileError(
            options.data,
            f"has the label {others} in {counted(table, is_foreign)}, but the model's classes are "
            f"{abridged(classes.described())}; correct it, or count without MODEL",
        )
    return targets
