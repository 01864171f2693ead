import numpy as np
import pytest
from helpers import random_corpus
from hypothesis import given
from hypothesis import strategies as st
from oracle import Oracle, size_of, weights_of
from strategies import free_guess, model_settings, random_model, seeds

from svmsle import Corpus
from svmsle.engine.blocks import Block, Dense
from svmsle.engine.model import Model, Structure
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import Weights
from svmsle.engine.training.loss import Loss
from svmsle.formats.original.latent import prediction_lines
from svmsle.formats.original.model_file import as_the_original_scores


@given(seeds, model_settings, st.booleans())
def test_prediction_and_inference_equal_enumeration(seed, settings, whole_numbers):
    corpus = random_corpus(seed, longest=7, whole_numbers=whole_numbers)
    model = random_model(seed, settings, whole_numbers)
    oracle, w, scores = Oracle(corpus, settings), weights_of(model), model.score(corpus)
    prediction, inferred = scores.predict(), scores.infer(corpus.labels)
    for i in range(len(corpus)):
        assert prediction.margins[i] == pytest.approx(oracle.best(w, i, 1) - oracle.best(w, i, -1), abs=1e-9)
        for label, extractions in (prediction.labels[i], prediction.extractions), (corpus.labels[i], inferred):
            chosen = oracle.chosen(extractions, i)
            assert chosen in oracle.extractions(i)
            assert w @ oracle.features(i, label, chosen) == pytest.approx(oracle.best(w, i, label), abs=1e-9)


@given(seeds, model_settings)
def test_separation_equals_enumeration_and_its_plane_is_a_tight_lower_bound(seed, settings):
    corpus = random_corpus(seed)
    weights, guess = np.random.default_rng(seed).uniform(0.1, 3, len(corpus)), free_guess(seed, corpus, settings)
    loss, oracle = Loss(corpus, settings, weights), Oracle(corpus, settings)
    loss.fix(guess)
    here, elsewhere = random_model(seed, settings), random_model(seed + 9, settings)
    loss.at(loss.space.scores(loss.space.vector(elsewhere.weights)))  # What this leaves behind must not matter.
    violation = loss.at(loss.space.scores(loss.space.vector(here.weights)))
    direction = np.zeros(loss.space.dimension)
    loss.space.add_rows(direction, violation.cut.coefficients)

    def plane(model):
        return violation.cut.mistakes - direction @ loss.space.vector(model.weights)

    assert violation.loss == pytest.approx(oracle.loss(weights_of(here), guess, weights), abs=1e-9)
    assert plane(here) == pytest.approx(violation.loss, abs=1e-9)
    assert plane(elsewhere) <= oracle.loss(weights_of(elsewhere), guess, weights) + 1e-9


def extraction(joint, size, window=False):
    structure = Structure(np.array([0, len(joint)]), Settings(size=lambda n: size, window=window))
    return np.flatnonzero(structure.best(np.array(joint, float))[0]).tolist()


@given(st.lists(st.integers(-3, 3), max_size=60), st.integers(1, 25))
def test_tie_rules_hold_on_longer_documents(joint, size):
    ranked = sorted((j for j, score in enumerate(joint) if score > 0), key=lambda j: (-joint[j], -j))
    assert extraction(joint, size) == sorted(ranked[:size])
    runs = [range(a, b) for a in range(len(joint)) for b in range(a + 1, min(a + size, len(joint)) + 1)]
    assert extraction(joint, size, True) == list(max([[], *runs], key=lambda run: sum(joint[j] for j in run)))


@pytest.mark.parametrize(
    ("joint", "size", "window", "expected"),
    [
        ([1, 1, 1, 1], 2, False, [2, 3]),
        ([0, -1, 0], 2, False, []),
        ([1, -5, 1], 2, True, [0]),
        ([0, 1, 0], 3, True, [0, 1]),
        ([0, 0], 2, True, []),
        ([0.1] * 50, 7, True, list(range(7))),
        ([-1e30, 1e-9, 2e-9, -1e30], 1, True, [2]),
    ],
)
def test_ties(joint, size, window, expected):
    assert extraction(joint, size, window) == expected


def test_a_tied_margin_is_negative_and_tied_sentences_are_listed_from_the_end():
    corpus = Corpus.from_matrices(np.zeros((4, 1)), [4], subjectivity=[[1], [2], [1], [1]])
    scores = Model(Settings(size=75), subjectivity=Weights(np.array([1]), np.ones(1))).score(corpus)
    assert prediction_lines(scores, scores.predict()) == b"-1 1 3 2 \n"


def test_sizes_round_half_up_exactly():
    lengths = np.arange(401)
    for percent in range(1, 100):
        assert Settings(size=percent).sizes(lengths).tolist() == [size_of(n, percent) for n in lengths.tolist()]


@pytest.mark.parametrize("id_", [1, 9])
def test_a_margin_does_not_depend_on_how_columns_are_numbered(id_):
    """Only documents had this feature in training. In mode 3 it counts in sentences too."""
    part = Dense(np.ones((1, 1), np.float32), np.array([id_]))
    corpus = Corpus(Block(part), Block(part), Block(part), np.arange(2), np.int8([1]))
    model = Model(Settings(), Weights(np.array([5]), np.ones(1)), document=Weights(part.ids, np.ones(1)))
    assert model.predict(corpus).margins.tolist() == [2]
    assert as_the_original_scores(model).predict(corpus).margins.tolist() == [1 if id_ > 5 else 2]
    assert as_the_original_scores(model).as_prior().polarity.at(part.ids).tolist() == [0]


def test_only_the_original_uses_document_weights_in_mode_1():
    corpus = Corpus.from_matrices([[0]], [1], document=[[1]])
    model = Model(Settings(Mode.SENTENCES), document=Weights(np.array([1]), np.ones(1)))
    assert model.predict(corpus).margins.tolist() == [0]
    assert as_the_original_scores(model).predict(corpus).margins.tolist() == [1]
