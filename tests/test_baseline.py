import numpy as np
from helpers import reviews
from sklearn.feature_extraction.text import TfidfVectorizer

from svmsle.analysis.baseline import tf_idf
from svmsle.text.tokens import Texts, words_of


def test_its_features_are_those_of_scikit_learn():
    training, new = [*reviews("reviews.csv")[0][:40], ""], ["", "Zorp the quib.", *reviews("new_reviews.csv")[0]]
    features, unseen = tf_idf(Texts.of(training, "en"), Texts.of(new, "en"))
    theirs = TfidfVectorizer(tokenizer=words_of, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True)
    expected = theirs.fit_transform(training)
    assert features.shape == expected.shape
    assert np.allclose((features @ features.T).toarray(), (expected @ expected.T).toarray())
    assert np.allclose((unseen @ features.T).toarray(), (theirs.transform(new) @ expected.T).toarray())
