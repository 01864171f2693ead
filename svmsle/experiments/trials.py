"""What a worker does, and the files that hold its results.

A worker looks at the test documents but not at their labels. It returns predictions, which the driver scores.
"""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.analysis.baseline import baseline_predictions
from svmsle.data.classes import Targets
from svmsle.data.documents import Documents
from svmsle.data.from_files import LabelledFile
from svmsle.engine.settings import Mode
from svmsle.errors import DataWarning
from svmsle.explaining.sentences import choose_for_codes, choose_sentences
from svmsle.features.featuriser import Featuriser
from svmsle.formats import npz
from svmsle.formats.files import FilePath
from svmsle.model import storage
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids, Mask
from svmsle.training import selection
from svmsle.training.fitting import fit
from svmsle.training.selection import RoundSummary

TRIAL = "svmsle trial"
BASELINE = "svmsle baseline"
VERSION = 2


class Answers(NamedTuple):
    """What one round's model makes of some documents, and which sentences explain its labels. Mode 0 has none."""

    predictions: Predictions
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
    featuriser: Featuriser,
    prior: Classifier | None,
    picks: tuple[Ids, Ids | None, Ids | None],
    train_source: LabelledFile,
    valid_source: LabelledFile | None,
    test_source: LabelledFile | None,
) -> bytes:
    """The content of the trial's file. `picks` are those of the three sources, and `prior` is a fitted flat prior."""
    train_picks, valid_picks, test_picks = picks
    train = train_source.examples[train_picks]
    valid = test = None
    if recipe.init != "rationales":
        train = replace(train, rationales=None)
    if valid_source and valid_picks is not None:
        valid = replace(valid_source.examples[valid_picks], rationales=None)
    if test_source and test_picks is not None:
        test = test_source.examples.documents[test_picks]

    with warnings.catch_warnings(record=True, action="always") as raised:  # The driver reports them.
        result = fit(train, featuriser, replace(recipe, prior=prior) if prior else recipe, valid, every_round=True)
    kept = replace(result.classifier, recipe=recipe)
    accuracy = None
    if held_out := result.held_out:
        accuracy = selection.accuracy(held_out.predictions, (valid or train).targets[held_out.rows])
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
        arrays |= _answers("valid", result.every_round, valid.documents)
    if test is not None:
        arrays |= _answers("test", result.every_round, test)
        arrays["model"] = np.frombuffer(storage.native_bytes(kept.remembering(train_source.columns)), np.uint8)
    return npz.pack(TRIAL, VERSION, record, arrays)


def _answers(part: str, classifiers: list[Classifier], documents: Documents) -> npz.Arrays:
    """An array for each field of the predictions and one for the sentences, with a row for each round."""
    featurised = classifiers[0].featuriser.transform(documents)
    rounds = []
    for classifier in classifiers:
        judgement = classifier.judge(documents, featurised)
        if classifier.classes.are_codes:
            _, sentences, _ = choose_for_codes(classifier, judgement, judgement.predictions.labels > 0)
        else:
            sentences = choose_sentences(classifier, judgement, judgement.predictions.labels).supports
        rounds.append({**judgement.predictions._asdict(), "sentences": sentences})
    return {f"{part}_{name}": np.array([answers[name] for answers in rounds]) for name in rounds[0]}


def read_result(path: FilePath) -> TrialResult:
    with npz.unpack(path, TRIAL, VERSION) as (record, arrays):

        def answers(part: str) -> list[Answers]:
            return [
                Answers(Predictions(*(arrays[f"{part}_{name}"][place] for name in Predictions._fields)), sentences)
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

    Where `fit` holds documents out, a shared prior would have seen them. Where it chooses a style, labels more
    documents or tunes the encoder, the prior depends on the trial.
    """
    holds_out = not has_validation and (recipe.calibrate or recipe.rounds is None)
    if recipe.prior != "flat" or holds_out or recipe.features == "auto" or recipe.self_train or recipe.tune:
        return None
    shared = ("class_weight", "ordinal", "features", "encoder", "min_count", "language", "epsilon")
    return Recipe(mode=int(Mode.FLAT), calibrate=False, **{name: getattr(recipe, name) for name in shared})


def fit_prior(recipe: Recipe, featuriser: Featuriser, picks: Ids, source: LabelledFile) -> Classifier:
    train = replace(source.examples[picks], rationales=None)
    return fit(train, featuriser, recipe).classifier


def run_baseline(ordinal: bool, train_picks: Ids, test_picks: Ids, train: LabelledFile, test: LabelledFile) -> bytes:
    """The content of the baseline's file. `train` and `test` are sources of text."""
    labels = baseline_predictions(train.examples[train_picks], test.examples[test_picks], ordinal).labels
    return npz.pack(BASELINE, VERSION, {}, {"labels": labels})


def read_baseline(path: FilePath) -> Targets:
    with npz.unpack(path, BASELINE, VERSION) as (_, arrays):
        return arrays["labels"]
