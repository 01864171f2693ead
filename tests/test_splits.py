import numpy as np
import pytest
import tasks
from hypothesis import given
from hypothesis import strategies as st

from svmsle import SVMsle
from svmsle.data.classes import UNLABELLED
from svmsle.data.examples import units_of
from svmsle.training import fitting, splits


@given(st.integers(0, 2**32 - 1), st.integers(2, 5), st.integers(2, 6), st.booleans())
def test_nothing_that_is_tied_crosses_and_every_training_part_has_every_class(seed, classes, count, has_groups):
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(classes + 1, 0.7))
    targets = np.append(np.arange(classes), random.choice(classes + 1, random.integers(60), p=shares) + UNLABELLED)
    fingerprints = random.integers(-random.integers(1, 200), 1, len(targets))
    groups = random.integers(0, random.integers(1, 100), len(targets)) if has_groups else None
    units = units_of(fingerprints, groups)
    folds = splits.assign_folds(targets, units, count, seed)
    assert all(len(set(folds[fingerprints == text])) == 1 for text in fingerprints)
    if has_groups:  # Only a text that several groups have may leave its group.
        stays = np.array([len(set(groups[fingerprints == text])) == 1 for text in fingerprints])
        assert all(len(set(folds[stays & (groups == group)])) <= 1 for group in groups)
    assert set(folds) <= {splits.NEVER_HELD_OUT, *range(count)}
    for fold in range(count):
        assert set(targets[folds != fold]) >= set(range(classes))
    assert np.array_equal(folds, splits.assign_folds(targets, units, count, seed))


@given(st.lists(st.integers(2, 40), min_size=2, max_size=5), st.integers(2, 6), st.integers(1, 3))
def test_each_fold_gets_its_share_of_each_class(sizes, count, copies):
    targets = np.repeat(np.repeat(np.arange(len(sizes)), sizes), copies)
    folds = splits.assign_folds(targets, np.arange(len(targets)) // copies, count, seed=0)
    for target, size in enumerate(sizes):
        held = np.bincount(folds[targets == target], minlength=count)
        assert held.sum() == size * copies
        assert np.ptp(held) <= copies


def test_the_seed_changes_the_folds():
    targets, units = np.arange(40) % 2, np.arange(40)
    assert not np.array_equal(splits.assign_folds(targets, units, 5, 0), splits.assign_folds(targets, units, 5, 1))


def test_equal_texts_and_groups_tie_documents_in_chains():
    fingerprints, groups = np.array([9, 9, 4, 4, -7, 5]), np.array([0, 1, 1, 2, 3, 3])
    assert units_of(fingerprints).tolist() == [0, 0, 1, 1, 2, 3]
    assert units_of(fingerprints, groups).tolist() == [0, 0, 0, 0, 1, 1]


@pytest.fixture
def held_out(monkeypatch):
    """The training and the checking texts of each held-out run."""
    parts, run = [], fitting.run

    def watched(plan, examples, checks, *others):
        if checks is not None:
            parts.append([list(map(" ".join, own.texts.sentences)) for own in (examples.documents, checks)])
        return run(plan, examples, checks, *others)

    monkeypatch.setattr(fitting, "run", watched)
    return parts


def test_training_holds_out_groups_and_equal_texts_together(held_out):
    texts, labels = tasks.classes({"bad": 30, "good": 30})
    texts = [" ".join([f"Author{number // 3} wrote.", *text]) for number, text in enumerate(texts)]
    groups = [text.split()[0] for text in texts] + [f"reader {number}" for number in range(60)]
    SVMsle().fit(texts + [text.upper() for text in texts], labels * 2, groups=groups)
    assert len(held_out) > 1
    for training, checks in held_out:
        assert {text.lower().split()[0] for text in training}.isdisjoint(text.lower().split()[0] for text in checks)


@pytest.mark.parametrize("missing", [None, np.nan])
def test_documents_with_no_group_are_not_one_group(missing):
    texts, labels = tasks.task("two")
    margins = SVMsle().fit(texts, labels, groups=[missing] * len(texts)).decision_function(texts)
    assert margins.tolist() == tasks.model_of("two").decision_function(texts).tolist()


def test_a_stock_answer_in_every_group_leaves_the_groups_apart():
    groups = np.repeat([7, 8, 9], 4)
    copies = np.where(np.arange(12) % 4 == 3, 99, np.arange(12))
    assert units_of(copies, groups).tolist() == [0, 0, 0, 1, 2, 2, 2, 1, 3, 3, 3, 1]
