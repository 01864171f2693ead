"""What a user would try first: tf-idf and a linear model from scikit-learn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from svmsle.learning.labels import Targets

if TYPE_CHECKING:
    from svmsle.features.text import TextDocuments

NAME = "tf-idf baseline"


def baseline_predictions(
    training: TextDocuments, targets: Targets, new: TextDocuments, ordinal: bool = False
) -> Targets:
    """Words and bigrams in `LinearSVC` with balanced classes or, for ratings, in ridge regression.

    It gets our tokens, so that it works in every script. Documents with no label are left out.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    labelled = np.flatnonzero(targets >= 0)
    targets = targets[labelled]
    words = TfidfVectorizer(
        tokenizer=str.split, token_pattern=None, lowercase=False, ngram_range=(1, 2), sublinear_tf=True
    )
    features, unseen = words.fit_transform(_spelt(training[labelled])), words.transform(_spelt(new))
    ratings, counts = np.unique(targets, return_counts=True)
    if not ordinal or len(ratings) == 2:
        return LinearSVC(class_weight="balanced", random_state=0).fit(features, targets).predict(unseen)
    # Regression shrinks towards the mean, so its cuts give each rating its share of out-of-fold predictions.
    shuffled = np.random.default_rng(0).permutation(len(targets))
    held_out = cross_val_predict(Ridge(), features[shuffled], targets[shuffled], cv=min(5, len(targets)))
    cuts = np.quantile(held_out, np.cumsum(counts)[:-1] / len(targets))
    return ratings[cuts.searchsorted(Ridge().fit(features, targets).predict(unseen))]


def _spelt(documents: TextDocuments) -> list[str]:
    texts = documents.texts
    words: Any = np.array(texts.words, object)
    return [" ".join(words[own]) for own in np.split(texts.tokens, texts.spans[texts.offsets[1:-1]])]
