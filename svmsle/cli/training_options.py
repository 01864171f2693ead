"""What `train` and cross-validation share: their recipe, their examples and their progress bar."""

import os
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rich.progress import Progress

from svmsle.cli.arguments import UsageError, recipe_of, refuse
from svmsle.data.from_files import Columns, LabelledFile, read_examples
from svmsle.engine.settings import Mode
from svmsle.engine.training.solver import Certificate
from svmsle.errors import DataWarning
from svmsle.formats.files import is_text
from svmsle.formats.original.latent import read_latent
from svmsle.model.recipe import GUESSES, OPTIONS, Recipe
from svmsle.reports import terminal
from svmsle.training.fitting import Observer

READING = ("text_columns", "label_column", "id_column", "group_column", "rationale_column", "classes", "encoding")
_FOR_TEXT = (*READING, *(name for name, option in OPTIONS.items() if option.is_for_text))


class Display(Observer):
    """One bar for reading, encoding and the solver's passes. The bar has a lock, so any thread can move it."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._task = progress, progress.add_task("reading", total=None)
        self._fold, self._stage = "", ""

    def on_encoding(self, done: int, total: int) -> None:
        self._progress.update(self._task, description="encoding sentences", completed=done, total=total)

    def on_fold(self, done: int, total: int) -> None:
        self._fold = f"fold {done + 1} of {total}, "
        self._progress.update(self._task, completed=done, total=total)

    def on_stage(self, stage: str) -> None:
        self._stage = f"{self._fold}{stage} run"
        if not self._fold:  # The number of passes is not known beforehand, so this bar only pulses.
            finished, self._task = self._task, self._progress.add_task(self._stage, total=None)
            self._progress.remove_task(finished)

    def on_pass(self, certificate: Certificate) -> None:
        state = f"pass {certificate.passes}, gap {certificate.gap:.3g} of {certificate.tolerance:.3g}"
        self._progress.update(self._task, description=f"{self._stage}: {state:<32}")


@contextmanager
def displaying(shown: bool = True) -> Iterator[Display]:
    with terminal.progress_bar(shown) as progress:
        yield Display(progress)


def training_recipe(options: Namespace) -> Recipe:
    fixed: dict[str, object] = {}
    if not is_text(options.data):
        _refuse_for_features(options)
        fixed["calibrate"] = False  # The original's format has no place for a threshold.
    if options.init not in (None, *GUESSES):
        if not os.path.exists(options.init):
            raise UsageError(f"--init {options.init} is neither a file nor one of {', '.join(GUESSES)}")
        fixed["init"] = "given"
    return recipe_of(options, **fixed)


def _refuse_for_features(options: Namespace) -> None:
    reason = f"is for text, but {options.data} is a feature file"
    refuse(options, _FOR_TEXT, reason)
    if options.init == "lexicon":
        raise UsageError(f"--init lexicon {reason}")
    refuse(options, ["ordinal"], f"{reason}, whose format holds only two classes")
    refuse(options, ["self_train"], f"{reason}, in which every document to learn from needs a label")


def warn_of_prior(recipe: Recipe) -> None:
    """A model keeps no trace of its documents, so an overlap cannot be seen."""
    if recipe.prior not in (None, "flat"):
        message = "if the prior learnt from some of these documents, the held-out figures are too high"
        warnings.warn(f"{message}; give train --valid with new ones", DataWarning, stacklevel=2)


def columns_of(options: Namespace) -> Columns:
    given: dict[str, Any] = {name: getattr(options, name, None) for name in READING}
    given["text_columns"] = tuple(options.text_columns or ())
    return Columns(**given)


def training_data(options: Namespace, recipe: Recipe, display: Display) -> LabelledFile:
    data = read_examples(options.data, columns_of(options), recipe, on_progress=display.on_encoding)
    if recipe.init != "given" or recipe.mode == Mode.FLAT:
        return data
    guess = read_latent(options.init, data.examples.documents.offsets)
    return data._replace(examples=replace(data.examples, given=guess))
