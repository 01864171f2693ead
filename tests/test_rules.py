import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from svmsle.data.classes import Classes
from svmsle.model.kinds import HeldOutMargins, kind_of
from svmsle.model.rule import Rule
from svmsle.training import selection


def plain(names, shares=None, ordinal=False):
    return Rule.plain(kind_of(Classes(tuple(names)), ordinal), shares)


def calibrated(rule, margins, targets, importance=None, moves_thresholds=True):
    held_out = HeldOutMargins(margins, targets, np.ones(len(targets)), rule.shares, importance)
    return rule.calibrated(held_out, moves_thresholds)


def signs_of(kind, targets):
    return np.column_stack([kind.signs(targets, model) for model in range(kind.model_count)])


def verdicts_of(margins):
    return plain("ab").apply(np.asarray(margins, float)[:, None])


@settings(max_examples=40)
@given(st.integers(0, 2**32 - 1), st.integers(2, 5), st.booleans(), st.booleans(), st.booleans())
def test_labels_follow_the_scores_and_probabilities_add_up(seed, count, ordinal, has_importance, moves_thresholds):
    random = np.random.default_rng(seed)
    targets = np.append(np.arange(count), random.integers(count, size=30))
    shares = np.bincount(targets) / len(targets)
    untrained = plain(random.permutation(count).tolist(), shares, ordinal)
    signs = signs_of(untrained.kind, targets)
    margins = np.round(signs * random.uniform(-0.5, 1) + random.normal(size=signs.shape), 1)
    has_evidence = random.random(len(targets)) < 0.9
    importance = random.uniform(0.1, 10, count) if has_importance else None
    for rule in untrained, calibrated(untrained, margins, targets, importance, moves_thresholds):
        labels, scores, probabilities, *_ = predictions = rule.apply(margins, has_evidence)
        assert np.array_equal(rule.precedence[scores[:, rule.precedence].argmax(axis=1)], labels)
        assert probabilities.sum(axis=1) == pytest.approx(1)
        assert np.allclose(probabilities[~has_evidence], shares)
        assert np.all(predictions.leads(labels) >= 0)
        if rule.kind.is_two_sided:
            assert np.all(np.diff(rule.apply(np.sort(margins, axis=0)).labels) >= 0)


@pytest.mark.parametrize(("importance", "threshold"), [(np.ones(2), 0.5), (np.array([1.0, 4.0]), 0.2), (None, 0.31)])
def test_probabilities_are_true_and_only_the_threshold_favours_a_class(importance, threshold):
    random = np.random.default_rng(0)
    margins = random.normal(size=(20_000, 1))
    chances = expit(1.5 * margins[:, 0] - 3.2)
    targets = (random.random(20_000) < chances).astype(int)
    found = calibrated(plain((0, 1), np.bincount(targets) / 20_000), margins, targets, importance).apply(margins)
    assert found.probabilities[:, 1] == pytest.approx(chances, abs=0.03)
    assert found.probabilities[found.labels == 1, 1].min() == pytest.approx(threshold, abs=0.01)


def test_ratings_are_predicted_as_often_as_they_occur_and_their_probabilities_are_true():
    random = np.random.default_rng(0)
    shares = np.array([0.05, 0.15, 0.2, 0.6])
    targets = np.repeat(np.arange(4), (1000 * shares).astype(int))
    margins = targets[:, None] / 3 + random.normal(size=(1000, 3))
    found = calibrated(plain((1, 2, 3, 4), shares, ordinal=True), margins, targets).apply(margins)
    assert np.bincount(found.labels).tolist() == [50, 150, 200, 600]
    assert found.probabilities.mean(axis=0) == pytest.approx(shares, abs=0.003)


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
    rule = calibrated(plain((1, 2, 3), shares, ordinal=True), margins, targets, 1 / shares)
    assert np.mean(rule.apply(margins).labels == targets) > 0.98


@pytest.mark.parametrize("ordinal", [False, True])
def test_a_class_that_no_checked_document_has_is_still_predicted(ordinal):
    random, targets = np.random.default_rng(0), np.arange(900) % 3
    untrained = plain((1, 2, 3), np.full(3, 1 / 3), ordinal)
    signs = signs_of(untrained.kind, targets)
    margins, seen = 0.6 * signs + random.normal(0, 0.35, signs.shape), targets > 0
    rule = calibrated(untrained, margins[seen], targets[seen])
    assert np.mean(rule.apply(margins[~seen]).labels == 0) > 0.8
    assert np.mean(rule.apply(margins[seen]).labels == targets[seen]) > 0.8
