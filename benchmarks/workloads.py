"""Work that is timed in a process of its own: python -m benchmarks.workloads NAME ARGUMENT...

Each imports only what it needs. One that times itself prints `seconds: N`, which leaves out its set-up.
"""

import csv
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any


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
        _, *rows = csv.reader(file)
    return [text for text, _ in rows], [label for _, label in rows]


def _learner(name: str) -> Any:
    if name == "svmsle":
        from svmsle import SVMsle

        return SVMsle()
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC())


def fit(name: str, table: str, model: str) -> None:
    learner, (texts, labels) = _learner(name), _table(table)
    Path(model).write_bytes(pickle.dumps(timed(lambda: learner.fit(texts, labels), 1)))


def predict(table: str, model: str) -> None:
    learner, (texts, labels) = pickle.loads(Path(model).read_bytes()), _table(table)
    print(f"Accuracy: {(timed(lambda: learner.predict(texts), 1) == labels).mean():.2%}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
