import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from svmsle.model.kinds import Scheme
from svmsle.model.rule import Rule
from svmsle.training import selection

TWO = Rule.plain(Scheme(2), ("a", "b"))


def verdicts_of(margins):
    return TWO.apply(np.asarray(margins, float)[:, None])


@settings(max_examples=40)
@given(st.integers(0, 2**32 - 1), st.integers(2, 5), st.booleans(), st.booleans(), st.booleans())
def test_labels_scores_and_probabilities_agree(seed, count, ordinal, has_importance, moves_thresholds):
    random, scheme = np.random.default_rng(seed), Scheme(count, ordinal)
    targets = np.append(np.arange(count), random.integers(count, size=30))
    signs = np.column_stack([scheme.labels(targets, model) for model in range(scheme.models)])
    margins = np.round(signs * random.uniform(-0.5, 1) + random.normal(size=signs.shape), 1)
    shares, has_evidence = np.bincount(targets) / len(targets), random.random(len(targets)) < 0.9
    importance = random.uniform(0.1, 10, count) if has_importance else None
    plain = Rule.plain(scheme, tuple(random.permutation(count).tolist()), shares)
    for rule in plain, plain.calibrated(margins, targets, np.ones(len(targets)), importance, moves_thresholds):
        labels, scores, probabilities, _ = verdicts = rule.apply(margins, has_evidence)
        rows = np.arange(len(labels))
        assert np.array_equal(scores[rows, labels], scores.max(axis=1))
        assert np.array_equal(probabilities[rows, labels], probabilities.max(axis=1))
        assert np.array_equal(rule.precedence[probabilities[:, rule.precedence].argmax(axis=1)], labels)
        assert probabilities.sum(axis=1) == pytest.approx(1)
        assert np.allclose(probabilities[~has_evidence], shares)
        assert np.all(verdicts.leads(labels) >= 0)
        if scheme.is_scale:
            assert np.all(np.diff(rule.apply(np.sort(margins, axis=0)).labels) >= 0)


def test_calibration_recovers_the_true_probabilities():
    random = np.random.default_rng(0)
    margins = random.normal(size=(5000, 1))
    chances = expit(1.5 * margins[:, 0] - 1)
    targets = (random.random(5000) < chances).astype(int)
    plain = Rule.plain(Scheme(2), (0, 1), np.bincount(targets) / 5000)
    rule = plain.calibrated(margins, targets, np.ones(5000), np.ones(2), True)
    assert rule.apply(margins).probabilities[:, 1] == pytest.approx(chances, abs=0.03)
    favoured = plain.calibrated(margins, targets, np.ones(5000), np.array([1.0, 4.0]), True)
    assert favoured.apply(margins).probabilities[:, 1] == pytest.approx(4 * chances / (1 + 3 * chances), abs=0.03)


def test_ratings_are_predicted_as_often_as_they_occur():
    margins, shares = np.random.default_rng(0).normal(size=(1000, 3)), np.array([0.1, 0.2, 0.3, 0.4])
    labels = Rule.plain(Scheme(4, ordinal=True), (1, 2, 3, 4)).matched(margins, shares).apply(margins).labels
    assert np.bincount(labels).tolist() == [100, 200, 300, 400]


def test_an_early_round_must_be_measurably_better_to_be_chosen():
    targets = np.ones(100, np.int64)
    good, one_worse, much_worse = (verdicts_of(np.where(np.arange(100) < wrong, -1, 1)) for wrong in (0, 1, 15))
    assert selection.choose([good, one_worse, much_worse], targets, favours_later=True) == 1
    assert selection.choose([good, much_worse, much_worse], targets, favours_later=True) == 0


def test_validation_chooses_the_first_of_the_most_accurate_by_weight():
    first, second, targets = verdicts_of([1, 1, -1]), verdicts_of([-1, -1, 1]), np.ones(3, np.int64)
    assert selection.choose([second, first, first], targets) == 1
    assert selection.choose([first, second], targets, np.array([1.0, 1.0, 3.0])) == 1


def test_a_weight_on_a_rating_is_a_cost_and_not_a_quota():
    random, shares = np.random.default_rng(0), np.array([0.1, 0.1, 0.8])
    targets = random.choice(3, 1000, p=shares)
    margins = np.repeat(targets - 1.0 + random.normal(0, 0.1, 1000), 2).reshape(-1, 2)
    rule = Rule.plain(Scheme(3, True), (1, 2, 3), shares).calibrated(margins, targets, np.ones(1000), 1 / shares, True)
    assert np.mean(rule.apply(margins).labels == targets) > 0.98


@pytest.mark.parametrize("ordinal", [False, True])
def test_a_class_that_no_checked_document_has_is_still_predicted(ordinal):
    random, targets, scheme = np.random.default_rng(0), np.arange(900) % 3, Scheme(3, ordinal)
    signs = np.column_stack([scheme.labels(targets, model) for model in range(scheme.models)])
    margins, seen = 0.6 * signs + random.normal(0, 0.35, signs.shape), targets > 0
    plain = Rule.plain(scheme, (1, 2, 3), np.full(3, 1 / 3))
    rule = plain.calibrated(margins[seen], targets[seen], np.ones(600), None, True)
    assert np.mean(rule.apply(margins[~seen]).labels == 0) > 0.8
    assert np.mean(rule.apply(margins[seen]).labels == targets[seen]) > 0.8
