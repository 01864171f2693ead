"""What a worker does, and the files that hold its results.

A worker looks at the test documents but not at their labels. It returns predictions, which the driver scores.
"""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.baseline import baseline_predictions
from svmsle.data.examples import Examples
from svmsle.data.from_files import LabelledFile
from svmsle.data.labels import Targets
from svmsle.engine.settings import Mode
from svmsle.errors import DataWarning
from svmsle.features.featuriser import Documents
from svmsle.formats import npz
from svmsle.formats.files import FilePath
from svmsle.model import storage
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Verdicts
from svmsle.runtime.arrays import Ids, Mask
from svmsle.training import selection
from svmsle.training.fitting import Stage, fit
from svmsle.training.selection import RoundSummary

TRIAL, BASELINE, VERSION = "svmsle trial", "svmsle baseline", 2


class Answers(NamedTuple):
    """What one round's model makes of some documents, and which sentences explain its labels. Mode 0 has none."""

    verdicts: Verdicts
    sentences: Mask


class TrialResult(NamedTuple):
    """`fit` kept the model of this style, C and round. `valid` and `test` have every round of that style."""

    history: list[RoundSummary]
    style: str
    C: float
    round: int
    valid_accuracy: float | None
    notes: list[str]
    valid: list[Answers]
    test: list[Answers]


def run_trial(
    recipe: Recipe,
    prior: Classifier | None,
    picks: tuple[Ids, Ids | None, Ids | None],
    train_source: LabelledFile,
    valid_source: LabelledFile | None,
    test_source: LabelledFile | None,
) -> bytes:
    """The content of the trial's file. `picks` are those of the three sources, and `prior` is a fitted flat prior."""
    train_picks, valid_picks, test_picks = picks
    train, valid, test = train_source.examples[train_picks], None, None
    if recipe.init != "rationales":
        train = replace(train, rationales=None)
    if valid_source and valid_picks is not None:
        valid = Examples(valid_source.examples.documents[valid_picks], valid_source.examples.targets[valid_picks])
    if test_source and test_picks is not None:
        test = test_source.examples.documents[test_picks]

    with warnings.catch_warnings(record=True, action="always") as raised:  # The driver reports them.
        own = replace(recipe, prior=prior) if prior else recipe
        result = fit(train, train_source.classes, train_source.featuriser, own, valid, every_round=True)
    kept, held_out, accuracy = replace(result.classifier, recipe=recipe), result.held_out, None
    if held_out:
        accuracy = selection.accuracy(held_out.verdicts, (valid or train).targets[held_out.rows])
    record = {
        "history": [summary._asdict() for summary in result.history],
        "style": kept.origin.style,
        "C": kept.origin.C,
        "round": kept.origin.rounds,
        "valid_accuracy": accuracy,
        "notes": sorted({str(note.message) for note in raised if note.category is DataWarning}),
    }
    arrays: npz.Arrays = {}
    if valid is not None:
        arrays |= _answers("valid", result.stages, valid.documents)
    if test is not None:
        arrays |= _answers("test", result.stages, test)
        arrays["model"] = np.frombuffer(storage.native_bytes(train_source.remembered_by(kept)), np.uint8)
    return npz.pack(TRIAL, VERSION, record, arrays)


def _answers(part: str, stages: list[Stage], documents: Documents) -> npz.Arrays:
    """An array for each field of the verdicts and one for the sentences, with a row for each round."""
    featurised, rounds = stages[0].classifier.featuriser.transform(documents), []
    for stage in stages:
        judgement = stage.classifier.judge(documents, featurised)
        _, choice = stage.classifier.choose_sentences(judgement, judgement.verdicts.labels)
        rounds.append({**judgement.verdicts._asdict(), "sentences": choice.supports})
    return {f"{part}_{name}": np.array([own[name] for own in rounds]) for name in rounds[0]}


def read_result(path: FilePath) -> TrialResult:
    with npz.unpack(path, TRIAL, VERSION) as (record, arrays):

        def answers(part: str) -> list[Answers]:
            return [
                Answers(Verdicts(*(arrays[f"{part}_{name}"][place] for name in Verdicts._fields)), sentences)
                for place, sentences in enumerate(arrays.get(f"{part}_sentences", ()))
            ]

        history = [RoundSummary(**summary) for summary in record["history"]]
        kept = {name: record[name] for name in ("style", "C", "round", "valid_accuracy", "notes")}
        return TrialResult(history, **kept, valid=answers("valid"), test=answers("test"))


def read_model_bytes(path: FilePath) -> bytes:
    with npz.unpack(path, TRIAL, VERSION) as (_, arrays):
        return arrays["model"].tobytes()


def shared_prior(recipe: Recipe, has_validation: bool) -> Recipe | None:
    """The recipe of a flat prior that the trials of one split can share, or None if each must fit its own.

    Where `fit` holds documents out, a shared prior would have seen them. Where it chooses a style, or labels more
    documents, the prior depends on the trial.
    """
    holds_out = not has_validation and (recipe.calibrate or recipe.rounds is None)
    if recipe.prior != "flat" or holds_out or recipe.features == "auto" or recipe.self_train:
        return None
    shared = ("class_weight", "ordinal", "features", "encoder", "min_count", "language", "epsilon")
    return Recipe(mode=int(Mode.FLAT), calibrate=False, **{name: getattr(recipe, name) for name in shared})


def fit_prior(recipe: Recipe, picks: Ids, source: LabelledFile) -> Classifier:
    train = replace(source.examples[picks], rationales=None)
    return fit(train, source.classes, source.featuriser, recipe).classifier


def run_baseline(ordinal: bool, train_picks: Ids, test_picks: Ids, train: Any, test: Any) -> bytes:
    """The content of the baseline's file. `train` and `test` are sources of text."""
    examples, new = train.examples[train_picks], test.examples.documents[test_picks]
    labels = baseline_predictions(examples.documents, examples.targets, new, ordinal)
    return npz.pack(BASELINE, VERSION, {}, {"labels": labels})


def read_baseline(path: FilePath) -> Targets:
    with npz.unpack(path, BASELINE, VERSION) as (_, arrays):
        return arrays["labels"]
