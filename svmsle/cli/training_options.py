"""What `train` and cross-validation share: from their options to a recipe and examples, and their progress."""

import os
import warnings
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from svmsle.cli.arguments import COLUMN_OPTIONS, UsageError, columns_of, recipe_of, refuse
from svmsle.data.from_files import LabelledFile, read_training
from svmsle.engine.settings import Mode
from svmsle.errors import DataWarning
from svmsle.features.featuriser import Featuriser
from svmsle.formats.files import is_text
from svmsle.formats.original.latent import read_latent
from svmsle.model import storage
from svmsle.model.recipe import GUESSES, OPTIONS, Recipe
from svmsle.reports.progress import ENCODING, ProgressBar
from svmsle.runtime.executors import Spread
from svmsle.training.plans import featuriser_for, read_by

_FOR_TEXT = (*COLUMN_OPTIONS, "classes", *(name for name, option in OPTIONS.items() if option.is_for_text))


def latent_file(options: Namespace) -> str | None:
    return None if options.init in GUESSES else options.init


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
    refuse(options, ["ordinal", "multi_label"], f"{reason}, whose format holds only two classes")
    refuse(options, ["self_train"], f"{reason}, in which every document to learn from needs a label")


def warn_of_prior(recipe: Recipe, data: LabelledFile, is_cross_validation: bool) -> None:
    """Training holds out only what its prior has not seen, if the prior has a record of that."""
    if recipe.prior in (None, "flat") or (data.table is None and not is_cross_validation):
        return
    seen = storage.load(recipe.prior).seen
    if not len(seen.keys):
        message = "the prior has no record of its documents; if it learnt from some of these, the figures are too high"
        warnings.warn(f"{message}, so give train --valid with new ones", DataWarning, stacklevel=2)
    elif is_cross_validation and (count := seen.among(data.examples.documents, data.examples.fingerprints).sum()):
        message = f"the prior learnt from {count:,} of these texts, so the figures are too high; leave them out"
        warnings.warn(message, DataWarning, stacklevel=2)


def training_data(
    options: Namespace,
    recipe: Recipe,
    bar: ProgressBar,
    other_columns: Sequence[str] = (),
    spread: Spread | None = None,
) -> tuple[LabelledFile, Featuriser]:
    bar.show("reading")
    columns = replace(columns_of(options), other_columns=tuple(other_columns))
    data = read_training(options.data, columns, recipe, options.classes)
    featuriser = featuriser_for(recipe, data.examples)
    examples = read_by(featuriser, data.examples, bar.counting(ENCODING), spread)
    if recipe.init == "given" and recipe.mode != Mode.FLAT:
        examples = replace(examples, given=read_latent(options.init, examples.documents.offsets))
    return data._replace(examples=examples), featuriser
