"""What a user would try first: tf-idf and a linear model from scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.runtime.arrays import Ids, Vector

if TYPE_CHECKING:
    from svmsle.text.tokens import Texts

NAME = "tf-idf baseline"


class Baseline(NamedTuple):
    """`numbers` are the regression's own, for ratings and scores."""

    labels: Targets
    numbers: Vector | None = None

    @classmethod
    def joined(cls, parts: Sequence[Baseline], order: Ids) -> Baseline:
        labels, numbers = zip(*parts, strict=True)
        has_numbers = all(part is not None for part in numbers)
        return cls(np.concatenate(labels)[order], np.concatenate(numbers)[order] if has_numbers else None)


def baseline_predictions(training: Any, new: Any, ordinal: bool = False) -> Baseline:
    """Words and bigrams in `LinearSVC` with balanced classes or, for ratings, in ridge regression.

    It gets our tokens, so that it works in every script. Both are examples of text, and unlabelled ones are left out.
    """
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    machine = LinearSVC(class_weight="balanced", random_state=0)
    training = training.labelled()
    targets = training.targets
    features, unseen = tf_idf(training.documents.texts, new.documents.texts)
    if training.classes.are_codes:
        is_learnable = np.ptp(targets, axis=0) > 0
        labels = np.tile(targets[0], (len(new), 1))
        for code in np.flatnonzero(is_learnable).tolist():
            labels[:, code] = machine.fit(features, targets[:, code]).predict(unseen)
        return Baseline(labels)
    ratings, counts = np.unique(targets, return_counts=True)
    if not ordinal or len(ratings) == 2:
        return Baseline(machine.fit(features, targets).predict(unseen))
    # Regression shrinks towards the mean, so its cuts give each rating its share of out-of-fold predictions.
    numbers = training.classes.as_numbers()[targets] if training.exact_scores is None else training.exact_scores
    shuffled = np.random.default_rng(0).permutation(len(targets))
    held_out = cross_val_predict(Ridge(), features[shuffled], numbers[shuffled], cv=min(5, len(targets)))
    cuts = np.quantile(held_out, np.cumsum(counts)[:-1] / len(targets))
    predicted = Ridge().fit(features, numbers).predict(unseen)
    return Baseline(ratings[cuts.searchsorted(predicted)], predicted)


def tf_idf(training: Texts, new: Texts) -> tuple[Any, Any]:
    """What `TfidfVectorizer` makes of our tokens and their bigrams, without its slow counting in Python."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer

    numbers = {word: number for number, word in enumerate(training.words)}
    owners, keys = _terms(training, numbers)
    new_owners, new_keys = _terms(new, numbers)
    terms, columns = np.unique(keys, return_inverse=True)
    new_columns = terms.searchsorted(new_keys)
    is_known = terms.take(new_columns, mode="clip") == new_keys

    def counts(texts: Texts, rows: Ids, columns: Ids) -> Any:
        return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (len(texts), len(terms)))

    weighting = TfidfTransformer(sublinear_tf=True)
    features = weighting.fit_transform(counts(training, owners, columns))
    return features, weighting.transform(counts(new, new_owners[is_known], new_columns[is_known]))


def _terms(texts: Texts, numbers: dict[str, int]) -> tuple[Ids, Ids]:
    """The document and the key of each word and each bigram. All the words with no number share the next one."""
    tokens = np.array([numbers.get(word, len(numbers)) for word in texts.words], np.int64)[texts.tokens]
    owners = np.repeat(np.arange(len(texts)), np.diff(texts.spans[texts.offsets]))
    is_pair = owners[:-1] == owners[1:]
    pairs = (tokens[:-1] + 1) * (len(numbers) + 1) + tokens[1:]
    return np.concatenate([owners, owners[1:][is_pair]]), np.concatenate([tokens, pairs[is_pair]])
