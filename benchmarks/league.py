"""Score the defaults beside the best pipeline on tf-idf, and on embeddings, on each task of the league.

A score is macro-F1, or quadratic weighted kappa for ratings, over five given folds, in percent.
"""

import argparse
from collections.abc import Iterable
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import cohen_kappa_score, f1_score

from benchmarks import peers
from benchmarks.peers import whole_texts
from benchmarks.tables import print_header, print_row
from benchmarks.tasks import (
    FEW_LABELS,
    LEAGUE_FOLDS,
    League,
    Split,
    add_league_argument,
    few_labels,
    labels_of,
    splits,
    texts_of,
)
from svmsle import SVMsle
from svmsle.analysis.metrics import calibration_error


class Result(NamedTuple):
    score: float
    peer: float
    embeddings: float | None
    kinds: list[str]


class Scored(NamedTuple):
    """`share_error` is the largest gap between a class's mean probability and its true share, in points."""

    score: float
    calibration_error: float
    share_error: float


TWO_CLASSES, ENGLISH = "two classes", "two classes in English"
MORE_CLASSES, RATINGS = "more classes or ratings", "ratings"


def score(truth: list[Any], predicted: list[Any], ordinal: bool) -> float:
    if ordinal:
        return round(100 * cohen_kappa_score(truth, predicted, weights="quadratic"), 1)
    return round(100 * f1_score(truth, predicted, average="macro"), 1)


def cross_validate(model: SVMsle, folds: Iterable[Split]) -> Scored:
    """The held-out predictions are pooled."""
    truth: list[Any] = []
    predicted: list[Any] = []
    parts = []
    for training, test in folds:
        model.fit(texts_of(training), labels_of(training))
        truth.extend(labels_of(test))
        predicted.extend(model.predict(texts_of(test)))
        parts.append(model.predict_proba(texts_of(test)))
    probabilities = np.vstack(parts)
    is_class = np.array(truth)[:, None] == model.classes_
    is_label = np.array(predicted)[:, None] == model.classes_
    return Scored(
        score=score(truth, predicted, model.ordinal),
        calibration_error=calibration_error(is_class[is_label], probabilities[is_label]),
        share_error=100 * np.abs(probabilities.mean(axis=0) - is_class.mean(axis=0)).max(),
    )


def model_for(task: dict[str, Any], encoder: bool) -> SVMsle:
    return SVMsle(encoder=encoder, **{key: task[key] for key in ("language", "ordinal") if key in task})


def measured_peers(folds: list[Split], ordinal: bool) -> dict[str, float]:
    truth = [label for _, test in folds for label in labels_of(test)]
    return {name: score(truth, found, ordinal) for name, found in peers.predictions(folds, ordinal).items()}


def kinds_of(model: SVMsle) -> list[str]:
    if model.ordinal:
        return [MORE_CLASSES, RATINGS]
    if len(model.classes_) > 2:
        return [MORE_CLASSES]
    return [TWO_CLASSES, ENGLISH] if model.language == "en" else [TWO_CLASSES]


def embeddings_score(folds: list[Split], ordinal: bool) -> float:
    truth = [label for _, test in folds for label in labels_of(test)]
    found = [peers.embeddings_model(ordinal).fit(whole_texts(training), labels_of(training)) for training, _ in folds]
    predicted = [model.predict(whole_texts(test)) for model, (_, test) in zip(found, folds, strict=True)]
    return score(truth, np.concatenate(predicted).tolist(), ordinal)


def compare(league: League, names: list[str], encoder: bool, measure_peers: bool) -> None:
    """Embeddings are a peer on the English tasks, when svmsle has the encoder too."""
    print_header(
        "Task", "svmsle", "Best on tf-idf", "Embeddings", "Calibration error", "Share error", "Which on tf-idf"
    )
    results = []
    for name in names:
        task = league.tasks()[name]
        model = model_for(task, encoder)
        folds = list(splits(league.documents(name), LEAGUE_FOLDS, task.get("train")))
        ours = cross_validate(model, folds)
        theirs = measured_peers(folds, model.ordinal) if measure_peers else league.peer_scores(name)
        best = max(theirs, key=theirs.__getitem__)
        embeddings = embeddings_score(folds, model.ordinal) if encoder and model.language == "en" else None
        results.append(Result(ours.score, theirs[best], embeddings, kinds_of(model)))
        errors = f"{ours.calibration_error:.3f}", f"{ours.share_error:.2f}"
        print_row(f"`{name}`", ours.score, theirs[best], embeddings or "", *errors, best)
    for kind in TWO_CLASSES, ENGLISH, MORE_CLASSES, RATINGS:
        of_kind = [result[:3] for result in results if kind in result.kinds]
        if len(of_kind) > 1:
            means = ("" if None in column else f"{mean(column):.2f}" for column in zip(*of_kind, strict=True))
            print_row(f"Mean of {len(of_kind)}: {kind}", *means, "", "", "")


def compare_self_training(league: League, names: list[str], encoder: bool) -> None:
    print_header("Task", f"{FEW_LABELS} labels", "With the other texts, unlabelled", "Gain")
    for name in names:
        task, documents = league.tasks()[name], league.documents(name)
        # A task with a limit of its own would repeat the row of its whole corpus.
        if len(set(labels_of(documents))) > 2 or "train" in task:
            continue
        scores = []
        for self_train in False, True:
            folds = ((few_labels(training, self_train), test) for training, test in splits(documents, LEAGUE_FOLDS))
            scores.append(cross_validate(model_for(task, encoder).set_params(self_train=self_train), folds).score)
        print_row(f"`{name}`", *scores, f"{scores[1] - scores[0]:+.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.league", description=__doc__)
    add_league_argument(parser)
    parser.add_argument("--only", nargs="+", metavar="TASK", help="the tasks to run")
    parser.add_argument("--encoder", action="store_true", help="add the default encoder")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--peers", action="store_true", help="measure the peers, in place of reading peers.json")
    kind.add_argument("--self-train", action="store_true", help="measure what unlabelled texts add to a few labels")
    options = parser.parse_args()
    league = League.at(options.league)
    names = options.only or list(league.tasks())
    if not set(names) <= set(league.tasks()):
        parser.error(f"the tasks are {', '.join(league.tasks())}")
    if options.self_train:
        compare_self_training(league, names, options.encoder)
    else:
        compare(league, names, options.encoder, options.peers)


if __name__ == "__main__":
    main()
