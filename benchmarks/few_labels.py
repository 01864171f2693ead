"""Score the estimator from a few labels for each class, and on many classes, beside tf-idf and embeddings.

The league's folder `few` has a NAME.jsonl.gz for each corpus, whose lines have `text`, `label` and `split`. A score is
accuracy, or Matthews correlation for `counterfactual`, in percent. With few labels it is the mean of three draws.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean
from typing import Any

from sklearn.metrics import accuracy_score, matthews_corrcoef
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import peers
from benchmarks.tables import print_header, print_row
from benchmarks.tasks import Document, League, add_league_argument, labels_of, texts_of
from svmsle import SVMsle

DRAWS = 3
MANY_CLASSES = 20


def draws(training: list[Document], for_each_class: int | None) -> Iterator[list[Document]]:
    if for_each_class is None:
        yield training
        return
    by_class = defaultdict(list)
    for document in training:
        by_class[document.label].append(document)
    for start in range(0, DRAWS * for_each_class, for_each_class):
        yield [document for of_class in by_class.values() for document in of_class[start : start + for_each_class]]


def score(model: Any, name: str, samples: list[list[Document]], test: list[Document]) -> float:
    measure = matthews_corrcoef if name == "counterfactual" else accuracy_score
    fitted = (model.fit(texts_of(sample), labels_of(sample)) for sample in samples)
    return 100 * mean(measure(labels_of(test), learner.predict(texts_of(test))) for learner in fitted)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.few_labels", description=__doc__)
    add_league_argument(parser)
    parser.add_argument("--only", nargs="+", metavar="CORPUS", help="the corpora to run")
    parser.add_argument("--tune", action="store_true", help="tune the encoder too, which takes hours")
    options = parser.parse_args()
    league = League(League.at(options.league).folder / "few")
    models = {
        "N-grams": SVMsle(),
        "tf-idf": make_pipeline(peers.letters_and_words(), LinearSVC(C=0.5, random_state=0)),
        "Encoder": SVMsle(encoder=True),
        "Embeddings": peers.embeddings_model(),
    } | ({"Tuned": SVMsle(tune=True)} if options.tune else {})

    print_header("Corpus", "Labels for each class", *models)
    table = []
    for name in options.only or league.names():
        rows = league.rows(name)
        training, test = (
            [Document(row["text"], row["label"], 0) for row in rows if row["split"] == split]
            for split in ("train", "test")
        )
        for size in 8, None if len(set(labels_of(training))) > MANY_CLASSES else 64:
            table.append([score(model, name, list(draws(training, size)), test) for model in models.values()])
            print_row(f"`{name}`", size or "All", *(f"{value:.1f}" for value in table[-1]))
    print_row(f"Mean of {len(table)}", "", *(f"{mean(column):.2f}" for column in zip(*table, strict=True)))


if __name__ == "__main__":
    main()
