"""`svmsle train`."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.progress import Progress

from svmsle.cli.arguments import (
    FEATURES,
    READING,
    UsageError,
    feature_options,
    named_columns,
    refuse,
    refuse_unused_lexicon,
)
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.training.guesses import POSITIONAL
from svmsle.engine.training.solver import Certificate
from svmsle.errors import FileError
from svmsle.formats.files import check_writable, is_text, status_stream, write_bytes
from svmsle.formats.original import latent
from svmsle.learning.classifier import Classifier
from svmsle.learning.examples import Examples
from svmsle.learning.fitting import MOST_ROUNDS, Observer, Outcome, Recipe, fit
from svmsle.reports import terminal
from svmsle.reports.safety import printable


def train(options: Namespace) -> None:
    _check(options)
    recipe = _recipe(options)
    with terminal.progress_bar(shown=options.verbosity > 0) as progress:
        display = _Display(progress, options.rounds or MOST_ROUNDS, options.keep)
        examples, validation, classes = _read(options, recipe)
        classifier, history, kept = fit(examples, recipe, classes, validation, display)
    classifier = replace(classifier, parameters={**(classifier.parameters or {}), "columns": named_columns(options)})
    write_bytes(options.model, classifier.native_bytes())
    if options.verbosity > 0:
        status = status_stream(options.model)
        terminal.print_rounds(history, status)
        summary = (
            f"Saved round {kept} to {options.model}: {len(examples):,} documents, "
            f"classes {classes[0]} and {classes[1]}, C = {(classifier.parameters or {})['C']:g}."
        )
        print(printable(summary), file=status)


def _check(options: Namespace) -> None:
    if not is_text(options.data):
        refuse(
            options, (*READING, *FEATURES, "classes", "lexicon"), f"is for text, but {options.data} is a feature file"
        )
        if options.init == "lexicon":
            raise UsageError(f"--init lexicon is for text, but {options.data} is a feature file")
    refuse_unused_lexicon(options)
    if options.init not in (*POSITIONAL, "lexicon") and not os.path.exists(options.init):
        raise UsageError(f"--init {options.init} is neither a file nor one of {', '.join(POSITIONAL)}, lexicon")
    if options.valid and is_text(options.valid) != is_text(options.data):
        raise UsageError("DATA and --valid must both be text, or both be feature files")
    if options.keep:
        os.makedirs(options.keep, exist_ok=True)
        check_writable(Path(options.keep, "model.1"))
    check_writable(options.model, options.data, options.valid, options.lexicon, options.init)


def _recipe(options: Namespace) -> Recipe:
    return Recipe(
        Settings.checked(options.mode, options.size, options.norm, options.window),
        C=options.C,
        epsilon=options.epsilon,
        rounds=options.rounds,
        init=options.init if options.init in (*POSITIONAL, "lexicon") else "given",
        prior=options.prior if options.prior in (None, "flat") else Classifier.load(options.prior),
        class_weight="balanced" if options.balanced else None,
        seed=options.seed,
        **feature_options(options),
    )


def _read(options: Namespace, recipe: Recipe) -> tuple[Examples, Examples | None, tuple[Any, Any]]:
    # Each kind of data loads only its own reader.
    if is_text(options.data):
        from svmsle.cli.reading import read_examples

        examples, classes = read_examples(options.data, options, recipe.language)
        validation = options.valid and read_examples(options.valid, options, recipe.language, classes)[0]
    else:
        from svmsle.formats.original.data import read_corpus, read_training_corpus

        try:
            examples, classes = Examples.of(read_training_corpus(options.data)), (-1, 1)
        except FileError as error:
            path, cause, line = error.args
            if line != 1 and "UTF-16" not in cause:
                raise
            raise FileError(
                path, f"{cause} (if it is a table of texts, unpack it and name it .csv or .tsv)", line
            ) from error
        validation = options.valid and Examples.of(read_corpus(options.valid, labelled=True))
    if recipe.init == "lexicon":
        examples = examples.with_lexicon(options.lexicon)
    if recipe.init == "given" and recipe.settings.mode != Mode.FLAT:
        examples = replace(examples, given=latent.read_latent(options.init, examples.documents.offsets))
    return examples, validation or None, classes


class _Display(Observer):
    """Moves the progress bar, and writes each round's files if they are wanted."""

    def __init__(self, progress: Progress, rounds: int, folder: str | None) -> None:
        self._progress, self._folder = progress, folder
        self._task = progress.add_task("reading", total=rounds)

    def on_pass(self, certificate: Certificate) -> None:
        description = f"pass {certificate.passes}, gap {certificate.gap:.3g} of {certificate.tolerance:.3g}"
        self._progress.update(self._task, description=f"{description:<36}")

    def on_round(self, outcome: Outcome) -> None:
        summary, scores = outcome.summary, outcome.valid_scores
        self._progress.update(self._task, completed=summary.round)
        if self._folder and summary.stage == "final":
            write_bytes(Path(self._folder, f"model.{summary.round}"), outcome.classifier.native_bytes())
            write_bytes(
                Path(self._folder, f"latent.{summary.round}"), latent.inferred_lines(outcome.scores, outcome.labels)
            )
            if scores:
                predictions = latent.prediction_lines(scores, scores.predict())
                write_bytes(Path(self._folder, f"predictions.{summary.round}"), predictions)
