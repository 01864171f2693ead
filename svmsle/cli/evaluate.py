"""`svmsle evaluate`."""

import sys
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from svmsle.analysis import metrics
from svmsle.analysis.cross_validation import DEFAULT_FOLDS, cross_validate
from svmsle.analysis.metrics import Evaluation
from svmsle.cli.arguments import UsageError, refuse
from svmsle.cli.training_options import Display, latent_file, training_data, training_recipe, warn_of_prior
from svmsle.data.classes import are_right, has_label
from svmsle.data.documents import fingerprints_of
from svmsle.data.examples import units_of
from svmsle.errors import DataWarning, FileError, abridged
from svmsle.formats.files import check_writable
from svmsle.model import storage
from svmsle.model.kinds import kind_of
from svmsle.model.recipe import OPTIONS
from svmsle.reports import evaluation as report
from svmsle.reports import predictions
from svmsle.reports.progress import ProgressBar
from svmsle.reports.safety import json_line, printable

_FOR_CROSS_VALIDATION = (*OPTIONS, "classes", "group_column", "rationale_columns", "folds")


def evaluate(options: Namespace) -> None:
    if options.model is None:
        _cross_validate(options)
    else:
        _score(options)


def _score(options: Namespace) -> None:
    from svmsle.cli.model_input import judged_batches

    refuse(options, _FOR_CROSS_VALIDATION, "is for cross-validation, so it does not go with a MODEL")
    refuse(
        options, ["predictions", "id_column"], "is for cross-validation; svmsle explain writes a model's predictions"
    )
    classifier = storage.load(options.model)
    batches = []
    for _, truth, judgement in judged_batches(options, classifier):
        found = judgement.predictions
        fingerprints = fingerprints_of(judgement.documents)
        is_seen = classifier.seen.among(judgement.documents, fingerprints)
        copies = np.arange(len(truth)) if fingerprints is None else fingerprints
        batches.append((truth, found.answers, found.stated, copies, is_seen))
    columns = [np.concatenate(column) for column in zip(*batches, strict=True)]
    is_labelled = has_label(columns[0])
    if not is_labelled.any():
        raise FileError(
            options.data,
            f"has no document with one of the model's classes ({abridged(classifier.classes.names)}); "
            "name the column of labels (--label-column), or use svmsle explain to label the documents",
        )
    truth, answers, stated, copies, is_seen = (column[is_labelled] for column in columns)
    evaluation = metrics.evaluate(truth, answers, classifier.kind, stated, units_of(copies))
    left_out = len(is_labelled) - len(truth)
    title = f"Scored {options.model} on {report.described(truth, classifier.classes)}."
    if left_out:
        title += f" Left out {left_out:,} with no label, or none of these classes."
    is_right = are_right(answers, truth)
    seen = report.SeenInTraining(len(truth), int(is_seen.sum()), int(np.sum(is_right & ~is_seen)))
    if seen.documents:
        title += f" {seen}."
    _show(options, title, evaluation, None, {"left_out": left_out, "seen_in_training": seen.documents})
    if seen.documents and options.format == "json":
        warnings.warn(str(seen), DataWarning, stacklevel=1)


def _cross_validate(options: Namespace) -> None:
    recipe = training_recipe(options)
    _check_predictions(options)
    with ProgressBar(is_eager=True) as bar:
        data, featuriser = training_data(options, recipe, bar)
        examples = data.examples
        validation = cross_validate(examples, featuriser, recipe, options.folds or DEFAULT_FOLDS, Display(bar))
    if options.predictions:
        predictions.write(options.predictions, validation, data)
    kind = kind_of(examples.classes, recipe.ordinal)
    rows = validation.found.rows
    baseline = None
    if validation.baseline is not None:
        baseline = metrics.evaluate(
            examples.targets[rows], validation.baseline, kind, units=examples.units()[rows], crosses=True
        )
    folds = int(validation.folds.max()) + 1
    title = f"Cross-validated in {folds} folds on {report.described(examples.targets[rows], kind.classes)}."
    facts = {"left_out": int(np.count_nonzero(examples.is_labelled)) - len(rows), "folds": folds}
    _show(options, title, metrics.evaluate_out_of_fold(examples, validation.found, kind, crosses=True), baseline, facts)
    warn_of_prior(recipe, data, is_cross_validation=True)


def _check_predictions(options: Namespace) -> None:
    if options.predictions is None:
        refuse(options, ["id_column"], "is only for --predictions")
        return
    if Path(options.predictions).suffix.lower() not in predictions.SUFFIXES:
        raise UsageError(
            f"--predictions {options.predictions} does not end in one of {', '.join(predictions.SUFFIXES)}"
        )
    check_writable(options.predictions, options.data, options.lexicon, latent_file(options), options.prior)


def _show(
    options: Namespace, title: str, evaluation: Evaluation, baseline: Evaluation | None, facts: dict[str, Any]
) -> None:
    if options.format == "json":
        record = report.as_json(evaluation) | facts | {"baseline": report.as_json(baseline) if baseline else None}
        sys.stdout.buffer.write(json_line(record))
    else:
        print(printable(title), end="\n\n")
        report.print_evaluation(evaluation, baseline)
    report.warn_of_doubts(evaluation)
