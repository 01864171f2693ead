"""The scikit-learn pipelines that a careful user would try."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import regex
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_predict
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.tasks import Document, Split, labels_of, texts_of
from svmsle.features.encoders import open_encoder
from svmsle.features.encoders.encoder import Encoder

TUNED = "LinearSVC, tuned threshold"
_TOKEN = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}']--\p{Han}]+|\S", regex.V1)


class RatingRidge(BaseEstimator):
    """Regression, cut so that out-of-fold predictions have the ratings' own shares."""

    def __init__(self, ridge: Any) -> None:
        self.ridge = ridge

    def fit(self, X: Any, y: Any) -> "RatingRidge":
        self.ratings_, counts = np.unique(y, return_counts=True)
        self.cuts_ = np.quantile(cross_val_predict(self.ridge, X, y), np.cumsum(counts)[:-1] / len(y))
        self.ridge_ = clone(self.ridge).fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.ratings_[np.searchsorted(self.cuts_, self.ridge_.predict(X))]


def word_features() -> TfidfVectorizer:
    return TfidfVectorizer(tokenizer=_TOKEN.findall, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True)


def logistic_model() -> LogisticRegression:
    return LogisticRegression(C=10, class_weight="balanced", solver="liblinear")


def _embed(texts: list[Any]) -> np.ndarray:
    """A text that comes as sentences gets the mean of their vectors."""
    documents = [[text] if isinstance(text, str) else text for text in texts]
    vectors = _encoder().encode(list(chain.from_iterable(documents))).astype(np.float32)
    ends = np.cumsum(list(map(len, documents)))[:-1]
    return np.array([of_document.mean(axis=0) for of_document in np.split(vectors, ends)])


@cache
def _encoder() -> Encoder:
    return open_encoder(True, "en")


def embeddings_model(ordinal: bool = False) -> Pipeline:
    """Whole texts through svmsle's default encoder, standardised, in logistic regression or, for ratings, in ridge.

    Inner folds choose the penalty.
    """
    learner = RatingRidge(RidgeCV(np.logspace(1, 4, 7))) if ordinal else _Logistic()
    return make_pipeline(FunctionTransformer(_embed), StandardScaler(), learner)


class _Logistic(BaseEstimator):
    def fit(self, X: Any, y: Any) -> "_Logistic":
        model = LogisticRegression(class_weight="balanced", max_iter=500)
        self.model_ = GridSearchCV(model, {"C": [0.001, 0.01, 0.1, 1]}, cv=3, scoring="f1_macro").fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.model_.predict(X)


def letters_and_words() -> FeatureUnion:
    return make_union(word_features(), _letter_features())


def _letter_features() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)


def whole_texts(documents: list[Document]) -> list[str]:
    return [text if isinstance(text, str) else " ".join(text) for text in texts_of(documents)]


def predictions(splits: Iterable[Split], ordinal: bool = False, only: str | None = None) -> dict[str, list[Any]]:
    """Each pipeline's labels for the test documents of all splits. `only` names one kind of model."""
    found = defaultdict(list)
    for training, test in splits:
        texts, new_texts, labels = whole_texts(training), whole_texts(test), labels_of(training)
        words, letters = (
            (features.fit_transform(texts), features.transform(new_texts))
            for features in (word_features(), _letter_features())
        )
        both = [sparse.hstack(pair, format="csr") for pair in zip(words, letters, strict=True)]
        for features, (known, new), C in ("words", words, 1), ("words and characters", both, 0.5):
            for name, model in _models(C, len(set(labels)), ordinal).items():
                if only in (None, name):
                    found[f"{features}, {name}"].extend(model.fit(known, labels).predict(new))
    return found


def _models(C: float, classes: int, ordinal: bool) -> dict[str, Any]:
    svm = LinearSVC(C=C, class_weight="balanced", random_state=0)
    if ordinal:
        return {"LinearSVC": svm, "Ridge": RatingRidge(Ridge())}
    if classes > 2:
        return {"LinearSVC": svm}
    tuned = TunedThresholdClassifierCV(svm, scoring="f1_macro")
    return {"LinearSVC": svm, TUNED: tuned, "LogisticRegression": logistic_model()}
