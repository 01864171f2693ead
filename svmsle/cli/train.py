"""`svmsle train`."""

import os
import warnings
from argparse import Namespace
from pathlib import Path

from svmsle.analysis.metrics import Evaluation, evaluate_verdicts
from svmsle.cli.arguments import UsageError
from svmsle.cli.training_options import columns_of, displaying, training_data, training_recipe, warn_of_prior
from svmsle.data.from_files import LabelledFile, read_examples
from svmsle.engine.settings import Mode
from svmsle.errors import DataWarning
from svmsle.formats.files import check_writable, is_text, status_stream, write_bytes
from svmsle.formats.kinds import kind_by_name
from svmsle.formats.original import latent
from svmsle.model import storage
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.reports import evaluation as report
from svmsle.reports import terminal
from svmsle.reports.safety import printable
from svmsle.training import splits
from svmsle.training.fitting import Fit, fit


def train(options: Namespace) -> None:
    recipe = training_recipe(options)
    _check_files(options)
    with displaying(options.verbosity > 0) as display:
        data, validation = training_data(options, recipe, display), None
        if options.valid:
            validation = read_examples(options.valid, columns_of(options), recipe, data, display.on_encoding)
        checks = validation.examples if validation else None
        result = fit(data.examples, data.classes, data.featuriser, recipe, checks, display, bool(options.keep))
    _save(result.classifier, options.model, data)
    if options.keep:
        _keep_rounds(result, data, options)
    evaluation = _held_out_evaluation(result, validation or data)
    if options.verbosity > 0:
        _print_summary(result, data, evaluation, options)
    if evaluation:
        report.warn_of_doubts(evaluation, "validation documents" if validation else "held-out documents")
        if not validation and data.featuriser.is_text:
            warn_of_prior(recipe)


def _check_files(options: Namespace) -> None:
    if options.valid and is_text(options.valid) != is_text(options.data):
        raise UsageError("DATA and --valid must both be text, or both be feature files")
    if kind_by_name(options.model) and os.path.isfile(options.model):
        raise UsageError(f"MODEL is {options.model}, a table that would be overwritten; give a name such as model.npz")
    if options.keep:
        os.makedirs(options.keep, exist_ok=True)
        check_writable(Path(options.keep, "model.1"))
    check_writable(options.model, options.data, options.valid, options.lexicon, options.init)


def _save(classifier: Classifier, path: str | Path, data: LabelledFile) -> None:
    write_bytes(path, storage.native_bytes(data.remembered_by(classifier)))


def _keep_rounds(result: Fit, data: LabelledFile, options: Namespace) -> None:
    scheme, targets = result.classifier.scheme, data.examples.targets
    has_two_classes, is_all_labelled = scheme.classes == 2, targets.min() >= 0
    for stage in result.stages:
        folder, number = Path(options.keep), stage.classifier.origin.rounds
        _save(stage.classifier, folder / f"model.{number}", data)
        if has_two_classes and is_all_labelled:
            lines = latent.inferred_lines(stage.training[0], scheme.labels(targets, 0))
            write_bytes(folder / f"latent.{number}", lines)
        if has_two_classes and stage.verdicts:
            scores, labels = stage.validation[0], scheme.labels(stage.verdicts.labels, 0)
            prediction = scores.predict()._replace(labels=labels, extractions=scores.infer(labels))
            write_bytes(folder / f"predictions.{number}", latent.prediction_lines(scores, prediction))
    if not (has_two_classes and is_all_labelled):
        need = "a label for every document" if has_two_classes else "two classes, as do the original's predictions"
        message = f"--keep wrote no latent files, which need {need}; svmsle explain takes any round's model"
        warnings.warn(message, DataWarning, stacklevel=1)


def _held_out_evaluation(result: Fit, checked: LabelledFile) -> Evaluation | None:
    if result.held_out is None:
        return None
    examples, (rows, verdicts) = checked.examples, result.held_out
    units = splits.units_of(checked.featuriser.fingerprints(examples.documents), examples.groups)
    is_rating = result.classifier.scheme.is_rating
    return evaluate_verdicts(examples.targets[rows], verdicts, checked.classes.names, is_rating, units[rows])


def _print_summary(result: Fit, data: LabelledFile, evaluation: Evaluation | None, options: Namespace) -> None:
    status, classifier = status_stream(options.model), result.classifier
    if options.verbosity > 1:
        terminal.print_rounds(result.history, status)
    documents = report.described(data.examples.targets, data.classes.names)
    saved = f"Saved round {classifier.origin.rounds} to {options.model}: {documents}, C = {classifier.origin.C:g}."
    print(printable(saved), end="\n\n", file=status)
    report.print_training(data.examples.targets, data.classes.names, evaluation, status)
    if evaluation is None:
        print(f"\n{_why_no_figures(classifier.recipe)}", file=status)
    else:
        kind = "validation" if options.valid else "held-out"
        print(
            f"These {evaluation.documents:,} {kind} documents also tuned the model; svmsle evaluate is stricter.",
            file=status,
        )


def _why_no_figures(recipe: Recipe) -> str:
    if recipe.calibrate or (recipe.rounds is None and recipe.mode != Mode.FLAT):
        return "There were too few documents to hold any out, so nothing says how good the model is."
    return "Nothing was left to choose, so no documents were held out; svmsle evaluate measures the model."
