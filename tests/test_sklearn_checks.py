"""scikit-learn's own checks of an estimator, with each row of numbers written out as a text."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import validate_data

from svmsle import SVMsle

CANNOT_APPLY = {
    "check_n_features_in": "a text has no fixed number of features",
    "check_n_features_in_after_fitting": "a text has no fixed number of features",
    "check_estimators_empty_data_messages": "it expects a message about a matrix with no columns",
    "check_estimators_nan_inf": "a text has no NaN or infinity in it",
    "check_complex_data": "a text has no complex numbers in it",
    "check_fit1d": "a list of texts has one dimension, which this check wants refused",
    "check_fit2d_predict1d": "a list of texts has one dimension, which this check wants refused",
    "check_estimator_sparse_tag": "a sparse matrix is not text; its refusal is tested with other bad input",
    "check_estimator_sparse_array": "a sparse matrix is not text",
    "check_estimator_sparse_matrix": "a sparse matrix is not text",
    "check_sample_weight_equivalence_on_dense_data": "weights are relative, but repeats raise the default C and counts",
}


def as_text(X):
    """A sentence for each column, whose words say which range its number is in, at three scales."""

    def sentence(column, value):
        return " ".join(f"c{column}s{scale}v{np.floor(value * scale):.0f}".replace("-", "m") for scale in (1, 2, 4))

    return [" ".join(f"{sentence(*cell).upper()}." for cell in enumerate(row)) for row in np.asarray(X, float)]


class OnText(SVMsle):
    def fit(self, X, y, sample_weight=None):
        return super().fit(as_text(validate_data(self, X)), y, sample_weight)

    def _read(self, X):
        return super()._read(as_text(validate_data(self, X, reset=False)))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = False, True
        return tags


CHECKS = [(getattr(check, "func", check).__name__, check) for _, check in estimator_checks_generator(OnText())]


@pytest.mark.filterwarnings("ignore::svmsle.DataWarning")
@pytest.mark.parametrize("check", [pytest.param(check, id=name) for name, check in CHECKS if name not in CANNOT_APPLY])
def test_the_check_passes_on_text(check):
    check(OnText())


def test_only_checks_that_exist_are_left_out():
    assert CANNOT_APPLY.keys() <= dict(CHECKS).keys()


def test_a_request_for_weights_survives_cloning():
    with config_context(enable_metadata_routing=True):
        cloned = clone(SVMsle().set_fit_request(sample_weight=True))
        assert cloned.get_metadata_routing().fit.requests["sample_weight"] is True
