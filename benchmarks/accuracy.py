"""Score the estimator on the ten folds of the movie reviews, which come from SVMSLE_DATA."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from benchmarks import peers
from benchmarks.tables import print_header, print_row
from benchmarks.tasks import (
    FEW_LABELS,
    MOVIE_FOLDS,
    Document,
    Split,
    few_labels,
    labels_of,
    movie_reviews,
    splits,
    texts_of,
)
from svmsle import SVMsle
from svmsle.analysis.metrics import Agreement

MARKED_DOCUMENTS = 100
_COMMON_TO_RARE = 9
_COMMON_TO_RAREST = 19
_THINNED_HEADER = "Rare class, at 90:10", "Model", "Its precision", "Recall", "F1"


def agreement(document: Document, extraction: Any) -> Agreement:
    extracted = np.isin(np.arange(len(document.marked)), extraction)
    return Agreement.of(extracted, document.marked, np.array([0, len(extracted)]))


def some_rationales(training: list[Document], count: int) -> list[Any]:
    kept = [place for place, document in enumerate(training) if document.marked.any()][:count]
    return [document.marked if place in kept else None for place, document in enumerate(training)]


def score_explanations(title: str, folds: list[Split], model: SVMsle, marked_documents: int = 0) -> None:
    print_header("Training", "Accuracy", "Explanation precision", "Recall", "F1", "F1 of random sentences", "F1 of all")
    are_right, parts = [], []
    for training, test in folds:
        rationales = some_rationales(training, marked_documents) if marked_documents else None
        model.fit(texts_of(training), labels_of(training), rationales=rationales)
        for document, explanation in zip(test, model.explain(texts_of(test)), strict=True):
            are_right.append(explanation.label == document.label)
            parts.append(agreement(document, explanation.extraction))
    total = Agreement.total(parts)
    measures = total.precision, total.recall, total.f1, total.f1_of_random, total.f1_of_all
    print_row(title, f"{np.mean(are_right):.2%}", *(f"{measure:.3f}" for measure in measures))


def defaults(folds: list[Split], encoder: bool) -> None:
    score_explanations("Document labels alone", folds, SVMsle(encoder=encoder))


def tuned(folds: list[Split]) -> None:
    score_explanations("With the encoder tuned", folds, SVMsle(tune=True))


def other_tools(folds: list[Split], encoder: bool) -> None:
    print_header("Peer", "Accuracy")
    found = peers.predictions(folds, only="LinearSVC")
    if encoder:
        found["embeddings, LogisticRegression"] = predictions(peers.embeddings_model(), folds)
    for name, predicted in found.items():
        print_row(name, f"{accuracy_score(true_labels(folds), predicted):.2%}")


def marked(folds: list[Split], encoder: bool) -> None:
    score_explanations(f"With {MARKED_DOCUMENTS} marked documents", folds, SVMsle(encoder=encoder), MARKED_DOCUMENTS)


def predictions(model: Any, folds: list[Split]) -> list[Any]:
    found: list[Any] = []
    for training, test in folds:
        found.extend(model.fit(texts_of(training), labels_of(training)).predict(texts_of(test)))
    return found


def true_labels(folds: list[Split]) -> list[Any]:
    return [label for _, test in folds for label in labels_of(test)]


def thinnings(folds: list[Split], common_to_rare: int = _COMMON_TO_RARE) -> Iterator[tuple[str, list[Split]]]:
    """Each class in turn made rare, in the training and the test parts alike."""

    def thin(documents: list[Document], rare: str) -> list[Document]:
        places = [place for place, document in enumerate(documents) if document.label == rare]
        dropped = set(places[len(places) // common_to_rare :])
        return [document for place, document in enumerate(documents) if place not in dropped]

    for rare in "neg", "pos":
        yield rare, [(thin(training, rare), thin(test, rare)) for training, test in folds]


def print_rare_class(rare: str, model: str, truth: list[Any], predicted: list[Any]) -> None:
    *measures, _ = precision_recall_fscore_support(truth, predicted, average="binary", pos_label=rare)
    print_row(f"{rare} ({truth.count(rare)} of {len(truth):,})", model, *(f"{100 * own:.1f}" for own in measures))


def shares(folds: list[Split], encoder: bool) -> None:
    print_header("Rare class, at 95:5", "True share", "Mean probability")
    for rare, thinned_folds in thinnings(folds, _COMMON_TO_RAREST):
        probabilities: list[float] = []
        for training, test in thinned_folds:
            model = SVMsle(encoder=encoder).fit(texts_of(training), labels_of(training))
            probabilities.extend(model.predict_proba(texts_of(test))[:, model.classes_.tolist().index(rare)])
        share = np.mean(np.array(true_labels(thinned_folds)) == rare)
        print_row(rare, f"{share:.2%}", f"{np.mean(probabilities):.2%}")


def thinned(folds: list[Split], encoder: bool) -> None:
    print_header(*_THINNED_HEADER)
    for rare, own in thinnings(folds):
        print_rare_class(rare, "svmsle", true_labels(own), predictions(SVMsle(encoder=encoder), own))


def thinned_peers(folds: list[Split], encoder: bool) -> None:
    """The slow half of `thinned`, which no change to svmsle affects."""
    print_header(*_THINNED_HEADER)
    for rare, own in thinnings(folds):
        for name, predicted in peers.predictions(own, only=peers.TUNED).items():
            print_rare_class(rare, name, true_labels(own), predicted)


def self_train(folds: list[Split], encoder: bool) -> None:
    print_header(f"Accuracy with {FEW_LABELS} labels", "With the other reviews, unlabelled", "Gain")
    scores = []
    for keeps_unlabelled in False, True:
        own = [(few_labels(training, keeps_unlabelled), test) for training, test in folds]
        model = SVMsle(encoder=encoder, self_train=keeps_unlabelled)
        scores.append(accuracy_score(true_labels(own), predictions(model, own)))
    print_row(f"{scores[0]:.2%}", f"{scores[1]:.2%}", f"{100 * (scores[1] - scores[0]):+.2f}")


GROUPS = {
    group.__name__: group for group in (defaults, other_tools, marked, self_train, shares, thinned, thinned_peers)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the tables to make")
    parser.add_argument("--encoder", action="store_true", help="add the default encoder")
    parser.add_argument("--tune", action="store_true", help="add a table for the tuned encoder, which takes hours")
    parser.add_argument("--folds", type=int, default=MOVIE_FOLDS, metavar="N", help="test only the first N folds")
    options = parser.parse_args()
    folds = list(splits(movie_reviews(), min(options.folds, MOVIE_FOLDS)))
    for name in options.only:
        GROUPS[name](folds, options.encoder)
    if options.tune:
        tuned(folds)


if __name__ == "__main__":
    main()
