"""`svmsle train`."""

import os
import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

from svmsle.analysis.metrics import Evaluation, evaluate_out_of_fold
from svmsle.cli.arguments import UsageError
from svmsle.cli.ray_option import spread_for
from svmsle.cli.training_options import latent_file, training_data, training_recipe, warn_of_prior
from svmsle.data.examples import Examples
from svmsle.data.from_files import LabelledFile, read_like
from svmsle.engine.settings import Mode
from svmsle.errors import DataWarning
from svmsle.formats.detection import format_by_name
from svmsle.formats.files import check_apart, check_writable, is_text, status_stream, write_bytes
from svmsle.formats.original import latent
from svmsle.model import storage
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import TwoClasses
from svmsle.model.recipe import Recipe
from svmsle.model.scorers import LatentModels
from svmsle.reports import evaluation as report
from svmsle.reports import terminal
from svmsle.reports.caveats import warn_of_caveats
from svmsle.reports.progress import ENCODING, ProgressBar
from svmsle.reports.safety import printable
from svmsle.reports.training_progress import Display
from svmsle.training.fitting import FitResult, fit
from svmsle.training.plans import read_by

# With more, an encoder still helps, but by less.
_FEW_LABELS = 1000
_FEW_FOR_A_CLASS = 50


def train(options: Namespace) -> None:
    recipe = training_recipe(options)
    _check_files(options)
    with ProgressBar(options.verbosity > 0, is_eager=True) as bar, spread_for(options.ray) as spread:
        data, featuriser = training_data(options, recipe, bar, spread=spread)
        validation = None
        if options.valid:
            unread = read_like(options.valid, data, recipe.language_code).examples
            validation = read_by(featuriser, unread, bar.counting(ENCODING), spread)
        result = fit(data.examples, featuriser, recipe, validation, Display(bar), bool(options.keep), spread)
    _save(result.classifier, options.model, data)
    if options.keep:
        _keep_rounds(result.every_round, data, validation, Path(options.keep))
    evaluation = None
    if result.held_out:
        kind = result.classifier.kind
        evaluation = evaluate_out_of_fold(validation or data.examples, result.held_out, kind, crosses=not validation)
    if options.verbosity > 0:
        _print_summary(result, data, evaluation, options)
    if evaluation:
        warn_of_caveats(evaluation, "validation documents" if validation else "held-out documents")
        if not validation:
            warn_of_prior(recipe, data, is_cross_validation=False)


def _check_files(options: Namespace) -> None:
    if options.valid and is_text(options.valid) != is_text(options.data):
        raise UsageError("DATA and --valid must both be text, or both be feature files")
    if format_by_name(options.model) and os.path.isfile(options.model):
        raise UsageError(f"MODEL is {options.model}, a table that would be overwritten; give a name such as model.npz")
    if options.keep:
        check_apart(options.keep, options.data, options.valid)
        os.makedirs(options.keep, exist_ok=True)
        check_writable(Path(options.keep, "model.1"))
    check_writable(options.model, options.data, options.valid, options.lexicon, latent_file(options))


def _save(classifier: Classifier, path: str | Path, data: LabelledFile) -> None:
    write_bytes(path, storage.native_bytes(classifier.remembering(data.columns)))


def _keep_rounds(rounds: list[Classifier], data: LabelledFile, validation: Examples | None, folder: Path) -> None:
    examples = data.examples
    has_two_classes = isinstance(rounds[0].kind, TwoClasses) and isinstance(rounds[0].scorer, LatentModels)
    has_latent_files = has_two_classes and examples.is_labelled.all()
    featuriser = rounds[0].featuriser
    training = featuriser.transform(examples.documents).corpus
    unseen = featuriser.transform(validation.documents) if validation else None
    for classifier in rounds:
        number = classifier.origin.rounds
        _save(classifier, folder / f"model.{number}", data)
        if not has_two_classes:
            continue
        model = classifier.latent_model("--keep")
        if has_latent_files:
            lines = latent.inferred_lines(model.score(training), classifier.kind.signs(examples.targets, 0))
            write_bytes(folder / f"latent.{number}", lines)
        if validation and unseen:
            scores = model.score(unseen.corpus)
            signs = classifier.kind.signs(classifier.judge(validation.documents, unseen).predictions.labels, 0)
            prediction = scores.predict()._replace(labels=signs, extractions=scores.infer(signs))
            write_bytes(folder / f"predictions.{number}", latent.prediction_lines(scores, prediction))
    if not has_latent_files:
        need = (
            "a label for every document"
            if has_two_classes
            else "the paper's model of two classes, as do the original's predictions"
        )
        message = f"--keep wrote no latent files, which need {need}; svmsle explain takes any round's model"
        warnings.warn(message, DataWarning, stacklevel=1)


def _print_summary(result: FitResult, data: LabelledFile, evaluation: Evaluation | None, options: Namespace) -> None:
    status = status_stream(options.model)
    classifier = result.classifier
    if options.verbosity > 1:
        terminal.print_rounds(result.history, status)
    documents = report.described(data.examples.targets, classifier.classes)
    saved = f"Saved round {classifier.origin.rounds} to {options.model}: {documents}, C = {classifier.origin.C:g}."
    print(printable(saved), end="\n\n", file=status)
    if result.tuning and result.tuning.helps:  # Otherwise training has warned.
        print(f"The {result.tuning}.", end="\n\n", file=status)
    report.print_training(data.examples.targets, classifier.classes, evaluation, status)
    if evaluation is None:
        print(f"\n{_why_no_figures(classifier.recipe)}", file=status)
    else:
        part = "validation" if options.valid else "held-out"
        print(
            f"These {evaluation.documents:,} {part} documents also guided training; svmsle evaluate is stricter.",
            file=status,
        )
    if _would_gain_from_encoder(classifier, data.examples, evaluation):
        print("With so few labels, --encoder would probably be more accurate; it needs one download.", file=status)


def _would_gain_from_encoder(classifier: Classifier, examples: Examples, evaluation: Evaluation | None) -> bool:
    if not classifier.featuriser.is_text or classifier.featuriser.encoder or classifier.recipe.prior:
        return False
    has_room = evaluation is None or evaluation.accuracy.value < 1
    typical = float(np.median(examples.classes.counts(examples.targets)))
    return has_room and (int(examples.is_labelled.sum()) < _FEW_LABELS or typical < _FEW_FOR_A_CLASS)


def _why_no_figures(recipe: Recipe) -> str:
    if recipe.calibrate or recipe.tune or (recipe.rounds is None and recipe.mode != Mode.FLAT):
        return "There were too few documents to hold any out, so nothing says how good the model is."
    return "Nothing was left to choose, so no documents were held out; svmsle evaluate measures the model."
