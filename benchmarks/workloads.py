"""Work that is timed in a process of its own: python -m benchmarks.workloads NAME ARGUMENT...

Each imports only what it needs. One that times itself prints `seconds: N`, which leaves out its set-up.
"""

import csv
import pickle
import sys
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

_WARM_UP = 500  # Documents. Using them first leaves imports and the loading of kernels out of the time.


def timed(action: Callable[[], Any], repeats: int) -> Any:
    seconds = []
    for _ in range(repeats):
        start = perf_counter()
        result = action()
        seconds.append(perf_counter() - start)
    print(f"seconds: {median(seconds)}")
    return result


def solve(stem: str, C: str, mode: str = "3", epsilon: str = "0.05") -> None:
    from svmsle.engine.settings import Mode, Settings
    from svmsle.engine.training.loop import rounds
    from svmsle.formats.original.data import read_corpus
    from svmsle.formats.original.latent import read_latent

    corpus = read_corpus(f"{stem}.txt")
    guess, settings = read_latent(f"{stem}.latent", corpus.offsets), Settings(Mode(int(mode)))
    objective, gap, *_ = timed(lambda: next(rounds(corpus, settings, guess, float(C), float(epsilon))), 5).certificate
    print(f"dval={objective - gap}\npval={objective}")


def linear_svc(stem: str, C: str, goal: str) -> None:
    """Time LinearSVC at the loosest tolerance that reaches the objective `goal`."""
    import numpy as np
    from sklearn.svm import LinearSVC

    from svmsle.formats.original.data import read_corpus

    corpus = read_corpus(f"{stem}.txt")
    features, labels = corpus.document.to_matrix().astype(np.float64), corpus.labels
    for tolerance in 3, 2, 1, 0.5, 0.2, 0.1, 0.01, 1e-4:
        model = LinearSVC(C=float(C) / len(corpus), loss="hinge", fit_intercept=False, tol=tolerance, random_state=0)
        (weights,) = model.fit(features, labels).coef_
        objective = weights @ weights / 2 + float(C) * np.maximum(0, 1 - labels * (features @ weights)).mean()
        if objective <= float(goal):
            break
    timed(lambda: model.fit(features, labels), 5)
    print(f"pval={objective}")


def _table(path: str) -> tuple[list[str], list[str]]:
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


def _learner(name: str) -> Any:
    if name == "svmsle":
        from svmsle import SVMsle

        return SVMsle()
    if name == "fasttext":
        from benchmarks.fasttext_peer import FastText

        return FastText()
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    if name == "tfidf":
        return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC())
    from sklearn.model_selection import TunedThresholdClassifierCV

    from benchmarks.peers import letters_and_words

    svm = LinearSVC(C=0.5, class_weight="balanced", random_state=0)
    tuned = TunedThresholdClassifierCV(svm, scoring="f1_macro")
    return make_pipeline(letters_and_words(), {"letters": svm, "tuned": tuned}[name])


def _timed_fit(learner: Any, texts: list[Any], labels: list[str]) -> None:
    step = max(1, len(texts) // _WARM_UP) | 1  # An odd step, in case two classes alternate.
    learner.fit(texts[::step], labels[::step])
    timed(lambda: learner.fit(texts, labels), 1)


def fit(name: str, table: str, model: str) -> None:
    """svmsle's model is also saved for its commands, as .npz."""
    learner = _learner(name)
    _timed_fit(learner, *_table(table))
    Path(model).write_bytes(pickle.dumps(learner))
    if name == "svmsle":
        learner.save(Path(model).with_suffix(".npz"))


def fit_first(name: str, table: str, count: str) -> None:
    """The median leaves out the first run's imports."""
    learner = _learner(name)
    texts, labels = (column[: int(count)] for column in _table(table))
    timed(lambda: learner.fit(texts, labels), 3)


def predict_repeated(name: str, table: str, language: str, count: str) -> None:
    learner = _learner(name).set_params(language=language) if name == "svmsle" else _learner(name)
    texts, labels = _table(table)
    learner.fit(texts, labels)
    repeated = list(islice(cycle(texts), int(count)))
    timed(lambda: learner.predict(repeated), 5)


def fit_german(table: str) -> None:
    _timed_fit(_learner("svmsle").set_params(language="de"), *_table(table))


def fit_reviews(features: str) -> None:
    from svmsle.experiments import corpora

    learner, reviews = _learner("svmsle").set_params(encoder=features == "encoder"), corpora.reviews()
    _timed_fit(learner, [review.sentences for review in reviews], [review.label for review in reviews])


def predict(table: str, model: str) -> None:
    import numpy as np

    learner, (texts, labels) = pickle.loads(Path(model).read_bytes()), _table(table)
    learner.predict(texts[:_WARM_UP])
    print(f"Accuracy: {np.mean(np.array(timed(lambda: learner.predict(texts), 1)) == labels):.2%}")


def load_and_predict(table: str, model: str) -> None:
    """Timed from outside, with its start-up, as the commands are."""
    from svmsle import SVMsle

    SVMsle.load(model).predict(_table(table)[0])


def one_at_a_time(table: str, model: str) -> None:
    learner, texts = pickle.loads(Path(model).read_bytes()), _table(table)[0][:_WARM_UP]
    remaining = iter(texts)
    if hasattr(learner, "explain"):
        timed(lambda: learner.explain([next(remaining)])[0].sentences, len(texts))
    else:
        timed(lambda: learner.predict([next(remaining)]), len(texts))


def explain_to_jsonl(table: str, model: str, output: str) -> None:
    """The median leaves out the first run's imports, but each run opens the model and reads the table."""
    from svmsle.cli.main import run

    sys.exit(timed(lambda: run(["explain", table, model, output]), 3))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
