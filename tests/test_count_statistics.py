"""The estimates and their intervals, on predictions that are made up, so that the truth is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from svmsle.analysis.counting.correction import Outcomes, Sample, corrected
from svmsle.analysis.counting.intervals import GroupMeans, labels_needed
from svmsle.analysis.counting.randomness import signs_of_bias

# Each column of the outcomes is a repeat of the experiment.
REPEATS = 1000


def first(count, rows):
    return np.arange(rows) < count


def predictions_of(truth, share, skill, random):
    """Calibrated, and better with more skill."""
    return expit(skill * (skill * (truth - 0.5) + random.normal(size=truth.shape)) + logit(share))


def means_of(truth, predicted, is_sampled, groups=None, units=None, exclusive=False):
    rows = len(truth)
    groups = np.zeros(rows, np.int64) if groups is None else groups
    units = np.arange(rows) if units is None else units
    sample = Sample(is_sampled, is_sampled, np.zeros(rows, bool), np.arange(rows))
    outcomes = Outcomes(truth * is_sampled[:, None], predicted, exclusive)
    return GroupMeans.of(corrected(outcomes, sample, groups), groups, units, exclusive)


def coverage(bounds, truth):
    return np.mean((bounds.low <= truth) & (truth <= bounds.high))


def width(bounds):
    return np.mean(bounds.high - bounds.low)


@pytest.mark.parametrize(("share", "skill", "bias"), [(0.3, 2, 0.15), (0.5, 1, -0.1), (0.15, 3, 0.05)])
def test_the_formulas_are_those_of_ppi_python(share, skill, bias):
    ppi = pytest.importorskip("ppi_py")
    random = np.random.default_rng(0)
    truth = (random.random((20_000, 1)) < share).astype(float)
    predicted = predictions_of(truth, share, skill, random) + bias
    is_sampled = first(4000, len(truth))
    theirs = truth[is_sampled], predicted[is_sampled], predicted[~is_sampled]
    low, high = np.ravel(ppi.ppi_mean_ci(*theirs, alpha=0.05))
    bounds = means_of(truth, predicted, is_sampled).bounds
    assert np.ravel(bounds[1:]) == pytest.approx([low, high], abs=0.03 * (high - low))
    assert width(bounds) == pytest.approx(high - low, rel=0.02)

    # They take the predictions' variance from all rows, and we from the sample. With one weight, there is no gap.
    weight = np.polyfit(predicted[is_sampled, 0], truth[is_sampled, 0], 1)[0] * np.mean(~is_sampled)
    assert bounds.value.item() == pytest.approx(ppi.ppi_mean_pointestimate(*theirs, lam=weight).item(), abs=1e-12)


@pytest.mark.parametrize(("share", "labels"), [(0.01, 100), (0.05, 20), (0.2, 5), (0.2, 200), (0.5, 40), (0.98, 200)])
@pytest.mark.parametrize("skill", [0.01, 2, 6])
def test_intervals_cover_and_are_never_much_wider_than_the_samples(share, labels, skill):
    random = np.random.default_rng(1)
    truth = (random.random((800, REPEATS)) < share).astype(float)
    is_sampled = first(labels, len(truth))
    bounds = means_of(truth, predictions_of(truth, share, skill, random) ** 2, is_sampled).bounds
    assert coverage(bounds, share) >= 0.925
    assert np.all((bounds.low >= 0) & (bounds.low <= bounds.value) & (bounds.value <= bounds.high) & (bounds.high <= 1))
    assert np.all(bounds.high - bounds.low > 0.005)
    assert width(bounds) <= 1.05 * width(means_of(truth, np.zeros_like(truth), is_sampled).bounds)


def test_a_better_model_narrows_the_interval_and_a_backward_one_does_no_harm():
    random = np.random.default_rng(2)
    truth = (random.random((2000, 50)) < 0.3).astype(float)
    is_sampled = first(200, len(truth))
    none, fair, good = (
        width(means_of(truth, predictions_of(truth, 0.3, skill, random), is_sampled).bounds) for skill in (0, 2, 4)
    )
    assert good < 0.7 * fair < 0.6 * none
    assert width(means_of(truth, 1 - truth, is_sampled).bounds) == pytest.approx(none)


def test_with_no_model_the_interval_is_jeffreys():
    truth = first(12, 40)[:, None].astype(float)
    bounds = means_of(truth, np.zeros_like(truth), first(40, 40)).bounds
    assert np.ravel(bounds) == pytest.approx([0.3, *stats.beta(12.5, 28.5).interval(0.95)])
    never = means_of(0 * truth, 0 * truth, first(40, 40)).bounds
    assert np.ravel(never) == pytest.approx([0, *stats.binomtest(0, 40).proportion_ci()])
    assert labels_needed(0.05) == 385


def test_shares_of_exclusive_classes_add_up_to_one():
    random = np.random.default_rng(3)
    chances = random.dirichlet([2, 1, 0.05], 600)
    truth = random.multinomial(1, chances).astype(float)
    bounds = means_of(truth, chances, first(120, 600), np.arange(600) % 6, exclusive=True).bounds
    assert bounds.value.sum(axis=1) == pytest.approx(1)
    assert bounds.value.min() >= 0


@pytest.mark.parametrize("count", [4, 30])
def test_units_widen_the_interval_as_they_should(count):
    random = np.random.default_rng(4)
    units = np.arange(600) % count
    leanings = 0.7 * random.normal(size=(count, REPEATS))[units] + 0.51**0.5 * random.normal(size=(600, REPEATS))
    truth = (leanings < stats.norm.ppf(0.3)).astype(float)
    predicted = predictions_of(truth, 0.3, 2, random)
    assert coverage(means_of(truth, predicted, first(240, 600)).bounds, 0.3) < 0.8
    assert 0.93 <= coverage(means_of(truth, predicted, first(240, 600), units=units).bounds, 0.3) < 0.995


def test_a_difference_is_paired_when_the_same_people_are_in_both_groups():
    random = np.random.default_rng(5)
    people, waves = np.divmod(np.arange(800), 2)
    shares = np.array([0.3, 0.4])[waves, None]
    leanings = 0.95 * random.normal(size=(400, REPEATS))[people] + 0.0975**0.5 * random.normal(size=(800, REPEATS))
    truth = (leanings < stats.norm.ppf(shares)).astype(float)
    predicted = predictions_of(truth, shares, 1, random)
    paired = means_of(truth, predicted, first(240, 800), waves, people).difference(1, 0)
    unpaired = means_of(truth, predicted, first(240, 800), waves).difference(1, 0)
    assert 0.93 <= coverage(paired, 0.1) <= 0.975
    assert width(paired) < 0.75 * width(unpaired)


def test_two_groups_that_agree_in_every_pair_still_differ_by_an_interval():
    people, waves = np.divmod(np.arange(40), 2)
    truth = (people % 2)[:, None].astype(float)
    value, low, high = means_of(truth, truth, first(40, 40), waves, people).difference(1, 0)
    assert low < -0.05 < value < 0.05 < high


def test_a_sample_that_is_random_seldom_draws_a_warning():
    random = np.random.default_rng(6)
    people, waves = np.divmod(np.arange(2000), 2)
    warned = 0
    for repeat in range(300):
        predicted = np.sort(random.beta(0.05, 2, (1000, 3)), axis=0)[people]
        is_sampled = (random.random(1000) < 0.05)[people] if repeat % 2 else random.random(2000) < 0.05
        signs = signs_of_bias(is_sampled, predicted, people, waves, [1, 2], waves)
        warned += bool(signs.warnings) or signs.is_bunched
    assert warned <= 3
