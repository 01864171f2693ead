"""What a worker does: build one split's features, and train one recipe on them.

A trial gets the test documents without their labels. It returns margins, which the driver scores.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import Corpus
from svmsle.engine.jit import Mask
from svmsle.engine.model import Prediction
from svmsle.engine.space import Vector
from svmsle.formats import npz
from svmsle.formats.files import FilePath
from svmsle.learning.examples import Examples
from svmsle.learning.fitting import Featurised, Outcome, Recipe, best_of
from svmsle.reports.records import RoundSummary

FORMAT, VERSION = "svmsle trial", 1


class Features(NamedTuple):
    train: Featurised
    valid: Examples | None
    test: Corpus | None


class Answers(NamedTuple):
    """A row for each round: the documents' margins, and which sentences were extracted."""

    margins: Vector
    chosen: Mask


class TrialResult(NamedTuple):
    """`kept` is the round whose model the trial's file holds, if it was tested."""

    rounds: list[RoundSummary]
    C: float
    converged: list[bool]
    kept: int
    valid: Answers
    test: Answers


def build_features(
    recipe: Recipe, classes: tuple[Any, Any], picks: list[NDArray[np.int64] | None], *sources: Examples | None
) -> Features:
    """`picks` and `sources` are for the training, validation and test parts. The last two may be None."""
    train, valid, test = (
        source[part] if source and part is not None else None for source, part in zip(sources, picks, strict=True)
    )
    assert train is not None
    training = Featurised.of(train, recipe, classes)
    unlabelled = training.blank.features(test.documents).labelled(np.zeros(len(test))) if test else None
    return Features(training, valid and training.apply(valid), unlabelled)


def run_trial(recipe: Recipe, features: Features) -> bytes:
    """The content of the trial's file."""
    summaries: list[tuple[Any, ...]] = []
    converged: list[bool] = []
    answers: dict[str, list[Prediction]] = {"valid": [], "test": []}

    def recorded() -> Iterator[Outcome]:
        for outcome in features.train.outcomes(recipe, features.valid):
            summaries.append(tuple(outcome.summary))
            converged.append(outcome.converged)
            answers["valid"] += [outcome.valid] if outcome.valid else []
            answers["test"] += [outcome.classifier.model.predict(features.test)] if features.test else []
            yield outcome

    best = best_of(recorded(), features.valid, recipe)
    arrays: npz.Arrays = {"model": np.frombuffer(best.classifier.native_bytes() if features.test else b"", np.uint8)}
    for part, predictions in answers.items():
        arrays[f"{part}_margins"] = np.array([prediction.margins for prediction in predictions])
        arrays[f"{part}_chosen"] = np.array([prediction.extractions.chosen for prediction in predictions])
    C = (best.classifier.parameters or {})["C"]
    return npz.pack(
        FORMAT, VERSION, {"rounds": summaries, "C": C, "converged": converged, "kept": best.summary.round}, arrays
    )


def read_result(path: FilePath) -> TrialResult:
    with npz.unpack(path, FORMAT, VERSION) as (record, arrays):
        valid, test = (Answers(arrays[f"{part}_margins"], arrays[f"{part}_chosen"]) for part in ("valid", "test"))
        rounds = [RoundSummary(*row) for row in record["rounds"]]
        return TrialResult(rounds, record["C"], record["converged"], record["kept"], valid, test)


def read_model_bytes(path: FilePath) -> bytes:
    with npz.unpack(path, FORMAT, VERSION) as (_, arrays):
        return arrays["model"].tobytes()
