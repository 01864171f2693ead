"""What suggested labels gain over random ones, and how many flipped labels the review finds beside cleanlab.

`curves` labels a training part in batches of 50, and scores as the league does, over its five folds. `banking77` has
one test part, so it is run from five seeds. `flips` gives 5% of a corpus another label, and counts those among the 100
most doubted. cleanlab, from the `benchmark` extra, gets out-of-fold logistic regression on tf-idf or on the encoder.
"""

import argparse
import gzip
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.league import model_for, score
from benchmarks.tables import print_header, print_row
from benchmarks.tasks import LEAGUE_FOLDS, Document, League, Split, add_league_argument, labels_of, splits, texts_of
from svmsle import DataWarning, SVMsle
from svmsle.analysis.baseline import tf_idf
from svmsle.analysis.cross_validation import DEFAULT_FOLDS, cross_validate
from svmsle.analysis.likeness import document_vectors
from svmsle.analysis.wrong_labels import ranking
from svmsle.data import from_python
from svmsle.data.examples import Examples
from svmsle.model.recipe import Recipe
from svmsle.training.fitting import Observer
from svmsle.training.plans import featuriser_for, read_by

BANKING = "banking77"
BATCH = 50
SIZES = (100, 200, 300, 600)
RANDOM_DRAWS = 2
FLIPPED_SHARE = 0.05
TOP = 100
FLIP_DRAWS = 2


def banking(league: League) -> Split:
    with gzip.open(league.folder / "few" / f"{BANKING}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    training, test = (
        [Document(row["text"], row["label"], 0) for row in rows if row["split"] == part] for part in ("train", "test")
    )
    return training, test


def parts_of(league: League, name: str) -> Iterator[Split]:
    return iter([banking(league)] * LEAGUE_FOLDS) if name == BANKING else splits(league.documents(name), LEAGUE_FOLDS)


def suggested_order(model: SVMsle, pool: list[Document], count: int) -> list[int]:
    given: list[Any] = [None] * len(pool)
    order: list[int] = []
    while len(order) < count:
        for place in model.suggest(texts_of(pool), given, BATCH).tolist():
            given[place] = pool[place].label
            order.append(place)
    return order


def predictions(model: SVMsle, labelled: list[Document], test: list[Document]) -> list[Any]:
    """`fit` takes many classes with few documents each for ids, unless they are listed."""
    import pandas as pd

    labels = labels_of(labelled)
    return (
        model.fit(texts_of(labelled), labels if model.ordinal else pd.Categorical(labels))
        .predict(texts_of(test))
        .tolist()
    )


def curves(league: League, names: list[str], encoder: bool) -> None:
    print_header("Task", *(f"{size}: suggested / random" for size in SIZES))
    for name in names:
        task = league.tasks().get(name, {})
        sizes = SIZES if name == BANKING else SIZES[:-1]
        truth: list[Any] = []
        found: defaultdict[tuple[int, int], list[Any]] = defaultdict(list)
        for seed, (pool, test) in enumerate(parts_of(league, name)):
            truth += labels_of(test)
            orders = [suggested_order(model_for(task, encoder).set_params(random_state=seed), pool, sizes[-1])]
            orders += [
                np.random.default_rng([seed, draw]).permutation(len(pool)).tolist() for draw in range(RANDOM_DRAWS)
            ]
            for number, order in enumerate(orders):
                for size in sizes:
                    labelled = [pool[place] for place in order[:size]]
                    found[size, number] += predictions(model_for(task, encoder), labelled, test)
        scores = {key: score(truth, predicted, task.get("ordinal", False)) for key, predicted in found.items()}
        at_random = {size: np.mean([scores[size, draw + 1] for draw in range(RANDOM_DRAWS)]) for size in sizes}
        print_row(
            f"`{name}`", *(f"{scores[size, 0]:.1f} / {at_random[size]:.1f}" if size in sizes else "" for size in SIZES)
        )


def cleanlab_ranking(examples: Examples, features: Any, C: float) -> Any:
    from cleanlab.rank import get_label_quality_scores

    folds = StratifiedKFold(DEFAULT_FOLDS, shuffle=True, random_state=0)
    machine = LogisticRegression(C=C, max_iter=300)
    probabilities = cross_val_predict(machine, features, examples.targets, cv=folds, method="predict_proba")
    return np.argsort(get_label_quality_scores(examples.targets, probabilities))


def peer_features(documents: Any, encoder: bool) -> tuple[Any, float]:
    """With the C that suits them."""
    if encoder:
        return StandardScaler().fit_transform(document_vectors(documents)), 0.01
    features, _ = tf_idf(documents.texts, documents.texts[np.arange(1)])
    return features[:, features.getnnz(axis=0) > 1], 10


def flips(league: League, names: list[str], encoder: bool) -> None:
    print_header("Task", "Flipped", f"In svmsle's top {TOP}", "In cleanlab's")
    for name in names:
        task = league.tasks().get(name, {})
        documents = banking(league)[1] if name == BANKING else league.documents(name)
        recipe = Recipe(encoder=encoder, language=task.get("language", "en"), ordinal=task.get("ordinal", False))
        examples = from_python.examples_of(texts_of(documents), labels_of(documents), recipe)
        featuriser = featuriser_for(recipe, examples)
        examples = read_by(featuriser, examples)
        count = round(FLIPPED_SHARE * len(examples))
        caught = []
        for draw in range(FLIP_DRAWS):
            random = np.random.default_rng(draw)
            is_flipped = random.permutation(len(examples)) < count
            shifts = is_flipped * random.integers(1, len(examples.classes), len(examples))
            noisy = replace(examples, targets=(examples.targets + shifts) % len(examples.classes))
            found = cross_validate(noisy, featuriser, recipe, DEFAULT_FOLDS, Observer(), weighs_labels=True)
            ours = found.found.rows[ranking(found.doubts or [])]
            theirs = cleanlab_ranking(noisy, *peer_features(noisy.documents, encoder))
            caught.append([is_flipped[order[:TOP]].sum() for order in (ours, theirs)])
        print_row(f"`{name}`", count, *np.mean(caught, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.labelling", description=__doc__)
    parser.add_argument("job", choices=("curves", "flips"))
    parser.add_argument("--only", nargs="+", metavar="TASK", help=f"the league's tasks to run, or {BANKING}")
    parser.add_argument("--encoder", action="store_true", help="add the default encoder")
    add_league_argument(parser)
    options = parser.parse_args()
    league = League.at(options.league)
    # A task with a limit on its labels would repeat the row of its whole corpus.
    names = options.only or [BANKING, *(name for name, task in league.tasks().items() if "train" not in task)]
    warnings.simplefilter("ignore", DataWarning)
    (curves if options.job == "curves" else flips)(league, names, options.encoder)


if __name__ == "__main__":
    main()
