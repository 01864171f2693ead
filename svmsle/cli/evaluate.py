"""`svmsle evaluate`."""

import sys
import warnings
from argparse import Namespace
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.assessment import Assessed
from svmsle.analysis.cross_validation import DEFAULT_FOLDS, cross_validate
from svmsle.analysis.grouping import Grouping
from svmsle.analysis.metrics import Truth
from svmsle.analysis.wrong_labels import Doubt, doubts_of
from svmsle.cli.arguments import UsageError, refuse
from svmsle.cli.ray_option import spread_for
from svmsle.cli.training_options import latent_file, training_data, training_recipe, warn_of_prior
from svmsle.data.classes import are_right, has_label
from svmsle.data.documents import fingerprints_of
from svmsle.data.examples import units_of
from svmsle.errors import DataWarning, FileError, abridged
from svmsle.formats.files import check_writable
from svmsle.model import storage
from svmsle.model.kinds import kind_of
from svmsle.model.recipe import OPTIONS
from svmsle.model.rule import Predictions
from svmsle.reports import evaluation as report
from svmsle.reports import predictions
from svmsle.reports.caveats import warn_of_caveats
from svmsle.reports.progress import ProgressBar
from svmsle.reports.safety import json_line, printable
from svmsle.reports.training_progress import Display

_FOR_CROSS_VALIDATION = (*OPTIONS, "classes", "group_column", "rationale_columns", "folds", "ray")
_MOST_GROUPS = 200


class _Finding(NamedTuple):
    """`cells` are those of the --by column, and `facts` are added to the JSON."""

    assessed: Assessed
    cells: list[Any]
    title: str
    facts: dict[str, Any]


def evaluate(options: Namespace) -> None:
    _check_options(options)
    assessed, cells, title, facts = _cross_validated(options) if options.model is None else _scored(options)
    if options.predictions:
        predictions.write(options.predictions, assessed)
    evaluation = assessed.evaluation()
    baseline = assessed.baseline_evaluation()
    groups = assessed.by_group(_grouping(options, cells)) if options.by else []
    if options.format == "json":
        record = report.as_json(evaluation) | facts | {"baseline": report.as_json(baseline) if baseline else None}
        if groups:
            record["groups"] = [{"group": value, **report.as_json(figures)} for value, figures in groups]
        sys.stdout.buffer.write(json_line(record))
    else:
        print(printable(title), end="\n\n")
        report.print_evaluation(evaluation, baseline)
        if groups:
            report.print_groups(options.by, groups)
    warn_of_caveats(evaluation)


def _check_options(options: Namespace) -> None:
    if options.model is not None:
        refuse(options, _FOR_CROSS_VALIDATION, "is for cross-validation, so it does not go with a MODEL")
    if options.by is None:
        refuse(options, ["period"], "is only for --by")
    if options.predictions is None:
        refuse(options, ["id_column"], "is only for --predictions")
        return
    if Path(options.predictions).suffix.lower() not in predictions.SUFFIXES:
        raise UsageError(
            f"--predictions {options.predictions} does not end in one of {', '.join(predictions.SUFFIXES)}"
        )
    inputs = options.data, options.model, options.lexicon, latent_file(options), options.prior
    check_writable(options.predictions, *inputs)


def _grouping(options: Namespace, cells: list[Any]) -> Grouping:
    grouping = Grouping.of(cells, options.period, options.by)
    if len(grouping.values) > _MOST_GROUPS:
        cause = f"has {len(grouping.values):,} values, and evaluate compares {_MOST_GROUPS} at most"
        raise UsageError(f"--by {options.by} {cause}; choose another column, or group dates with --period")
    return grouping


def _scored(options: Namespace) -> _Finding:
    from svmsle.cli.model_input import judged_batches

    classifier = storage.load(options.model)
    classes = classifier.classes
    tables = []
    found = []
    arrays = []
    doubts: list[Doubt] = []
    for table, targets, judgement in judged_batches(options, classifier, [options.by] if options.by else []):
        fingerprints = fingerprints_of(judgement.documents)
        is_seen = classifier.seen.among(judgement.documents, fingerprints)
        rows = np.flatnonzero(has_label(targets))
        copies = rows if fingerprints is None else fingerprints[rows]
        texts = table.texts if options.predictions else [None] * len(targets)
        tables.append((table.ids, texts, table.labels, table.others.get(options.by, table.ids), has_label(targets)))
        found.append(judgement.predictions.pick(rows))
        if options.predictions and len(rows):
            doubts += doubts_of(classifier, classifier.judge(judgement.documents[rows]), targets[rows])
        arrays.append((targets[rows], copies, is_seen[rows]))
    *columns, is_labelled = (list(chain(*column)) for column in zip(*tables, strict=True))
    if not any(is_labelled):
        raise FileError(
            options.data,
            f"has no document with one of the model's classes ({abridged(classes.described())}); "
            "name the column of labels (--label-column), or use svmsle explain to label the documents",
        )
    ids, texts, labels, cells = (list(compress(column, is_labelled)) for column in columns)
    targets, copies, is_seen = map(np.concatenate, zip(*arrays, strict=True))
    assessed = Assessed(
        kind=classifier.kind,
        truth=Truth(targets, units_of(copies), classes.exact_scores(labels)),
        predictions=Predictions.joined(found),
        ids=ids,
        texts=texts if classifier.featuriser.is_text else None,
        doubts=doubts,
    )

    title = f"Scored {options.model} on {report.described(targets, classes)}."
    if left_out := len(is_labelled) - len(targets):
        title += f" Left out {left_out:,} with no label, or none of these classes."
    others_right = int(np.sum(are_right(assessed.predictions.answers, targets) & ~is_seen))
    seen = report.SeenInTraining(len(targets), int(is_seen.sum()), None if classes.are_scores else others_right)
    if seen.documents:
        title += f" {seen}."
        if options.format == "json":
            warnings.warn(str(seen), DataWarning, stacklevel=1)
    return _Finding(assessed, cells, title, {"left_out": left_out, "seen_in_training": seen.documents})


def _cross_validated(options: Namespace) -> _Finding:
    recipe = training_recipe(options)
    with ProgressBar(is_eager=True) as bar, spread_for(options.ray) as spread:
        data, featuriser = training_data(options, recipe, bar, [options.by] if options.by else [], spread)
        examples = data.examples
        if options.by and data.table:
            _grouping(options, data.table.others[options.by])  # A mistake in it must not cost the training.
        fold_count = options.folds or DEFAULT_FOLDS
        validation = cross_validate(
            examples, featuriser, recipe, fold_count, Display(bar), spread, weighs_labels=bool(options.predictions)
        )
    warn_of_prior(recipe, data, is_cross_validation=True)
    rows = validation.found.rows
    table = data.table and data.table.pick(rows.tolist())
    assessed = Assessed(
        kind=kind_of(examples.classes, recipe.ordinal),
        truth=Truth.of(examples).pick(rows),
        predictions=validation.found.predictions,
        ids=table.ids if table else (rows + 1).tolist(),
        texts=table.texts if table else None,
        folds=validation.folds,
        baseline=validation.baseline,
        doubts=validation.doubts,
    )
    folds = int(validation.folds.max()) + 1
    title = f"Cross-validated in {folds} folds on {report.described(examples.targets[rows], examples.classes)}."
    facts = {"left_out": int(np.count_nonzero(examples.is_labelled)) - len(rows), "folds": folds}
    return _Finding(assessed, table.others[options.by] if table and options.by else [], title, facts)
