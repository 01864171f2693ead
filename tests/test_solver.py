import warnings
from itertools import islice
from unittest.mock import patch

import highspy
import numpy as np
import pytest
from helpers import REFERENCE, random_corpus
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import WIDTH, Oracle, weights_of
from scipy import sparse
from strategies import free_guess, model_settings, random_model, seeds

from svmsle import ConvergenceWarning, Corpus, InputError, read_corpus
from svmsle.engine.blocks import Block, Dense, Factored, Sparse
from svmsle.engine.model import Model
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import Space, Weights
from svmsle.engine.training import dual, forms, guesses, planes, rescaling
from svmsle.engine.training.forms import shorter
from svmsle.engine.training.loop import rounds


def last(corpus, model_settings):
    return guesses.positional("last", corpus.offsets, model_settings)


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(REFERENCE / "train.txt")


@pytest.fixture(scope="module", params=[forms.ByFeature, forms.ByRow])
def form(request):
    with patch.object(forms, "shorter", request.param):
        yield


@settings(max_examples=40)
@given(seeds, model_settings, st.sampled_from([0.1, 3, 50]), st.booleans(), st.booleans())
def test_the_optimum_equals_that_of_the_explicit_qp(form, seed, model_settings, C, with_prior, free):
    corpus = random_corpus(seed, longest=4)
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(corpus))
    guess = free_guess(seed, corpus, model_settings) if free else last(corpus, model_settings)
    prior = random_model(seed, model_settings) if with_prior else None
    start = weights_of(prior) * np.repeat(model_settings.mode.blocks, WIDTH) if prior else np.zeros(3 * WIDTH)
    result, oracle = (
        next(rounds(corpus, model_settings, guess, C, 1e-6, prior, weights)),
        Oracle(corpus, model_settings),
    )
    w = weights_of(result.model)
    reached = 0.5 * np.sum((w - start) ** 2) + C * oracle.loss(w, guess, weights)
    assert result.certificate.objective == pytest.approx(reached, rel=1e-9, abs=1e-12)
    assert reached == pytest.approx(oracle.optimum(guess, C, start, weights), abs=2e-6 * C)


@settings(max_examples=20)
@given(seeds, model_settings, st.booleans())
def test_kept_planes_reach_the_optimum_of_a_cold_start(form, seed, model_settings, free):
    corpus = random_corpus(seed, documents=20, longest=8)
    weights, prior = np.random.default_rng(seed).uniform(0.1, 5, 20), random_model(seed, model_settings)
    guess = (
        free_guess(seed, corpus, model_settings)
        if free
        else guesses.positional("random", corpus.offsets, model_settings)
    )
    for warm in islice(rounds(corpus, model_settings, guess, 20, 1e-6, prior, weights), 4):
        cold = next(rounds(corpus, model_settings, guess, 20, 1e-6, prior, weights))
        assert warm.certificate.objective == pytest.approx(cold.certificate.objective, abs=2e-5)
        guess = warm.inferred


@settings(max_examples=20)
@given(seeds, model_settings, st.booleans())
def test_a_rescaled_start_reaches_the_same_optimum(seed, model_settings, free):
    corpus = random_corpus(seed, longest=4)
    guess = free_guess(seed, corpus, model_settings) if free else last(corpus, model_settings)
    with patch.object(rescaling, "_LEAST_SCALE", 0):
        certificate = next(rounds(corpus, model_settings, guess, 60, 1e-6)).certificate
    optimum = Oracle(corpus, model_settings).optimum(guess, 60, np.zeros(3 * WIDTH), np.ones(len(corpus)))
    assert certificate.objective == pytest.approx(optimum, abs=2e-4)


@pytest.mark.parametrize("mode", [Mode.COMBINED, Mode.SMOOTHED])
def test_very_long_documents_take_few_passes(mode):
    random = np.random.default_rng(0)
    words = np.minimum(random.zipf(1.2, (6000, 12)), 5000) - 1
    rows = sparse.csr_array((np.full(words.size, 0.3), words.ravel(), np.arange(0, words.size + 1, 12)))
    has_word = np.array([np.bincount(of_document, minlength=5000) > 0 for of_document in words.reshape(4, -1)])
    documents = has_word / np.sqrt(has_word.sum(axis=1, keepdims=True))
    corpus = Corpus.from_matrices(rows, np.full(4, 1500), document=documents).labelled(np.array([1, -1, 1, -1]))
    problem = corpus, Settings(mode), last(corpus, Settings(mode)), 1000
    certificate = next(rounds(*problem)).certificate
    with patch.object(rescaling, "_LEAST_SCALE", np.inf):
        plain = next(rounds(*problem)).certificate
    assert certificate.converged
    assert certificate.passes <= plain.passes / 4


def test_kept_planes_save_passes_and_the_loop_ends_when_nothing_changes(corpus):
    history = list(rounds(corpus, Settings(), last(corpus, Settings()), 20, 1e-3))
    assert [result.changed == 0 for result in history] == [False] * (len(history) - 1) + [True]
    cold = next(rounds(corpus, Settings(), history[-2].inferred, 20, 1e-3))
    assert history[-1].certificate.passes < cold.certificate.passes


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("C", [1e-7, 1e-3, 1, 1e3, 1e7])
def test_the_gap_is_certified_at_every_scale(form, corpus, mode, C):
    loose, tight = (
        next(rounds(corpus, Settings(mode), last(corpus, Settings()), C, epsilon)).certificate
        for epsilon in (0.05, 1e-3)
    )
    assert loose.gap <= 0.05 * min(C, C - (loose.objective - loose.gap)) + 2e-12 * C
    assert loose.objective - loose.gap <= tight.objective * (1 + 1e-14)
    assert loose.objective < C


@pytest.mark.parametrize(("columns", "expected"), [(10, forms.ByFeature), (1000, forms.ByRow)])
def test_planes_are_held_by_row_where_features_outnumber_rows(columns, expected):
    corpus = Corpus.from_matrices(np.ones((40, columns)), [10] * 4)
    assert type(shorter(Space(corpus, Mode.SMOOTHED))) is expected


@pytest.mark.parametrize("scale", [1, 1e3, 1e6, 1e9])
def test_rounding_never_certifies_a_wrong_bound(form, scale):
    """Equal documents with opposite labels: the planes cancel, and the optimum is C."""
    rows = np.random.default_rng(0).normal(size=(5, 30)) * scale
    corpus = Corpus.from_matrices(np.zeros((0, 1)), [0] * 10, document=np.vstack([rows, rows])).labelled(
        [1] * 5 + [-1] * 5
    )
    prior = Model(Settings(Mode.FLAT), document=Weights(np.arange(1, 31), np.full(30, 1 / scale)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        objective, gap, *_ = next(rounds(corpus, Settings(Mode.FLAT), None, 1e3, prior=prior)).certificate
    assert objective >= 1e3 * (1 - 1e-9)
    assert objective - gap <= 1e3 * (1 + 1e-9) + 15 / scale**2


def test_few_planes_reach_the_same_optimum(form, corpus, monkeypatch):
    def solve():
        return [r.certificate for r in islice(rounds(corpus, Settings(), last(corpus, Settings()), 20, 1e-3), 2)]

    roomy = solve()
    monkeypatch.setattr(planes, "MEMORY", 0)
    monkeypatch.setattr(planes, "FEWEST", 5)
    cramped = solve()
    assert cramped[0].passes > roomy[0].passes
    assert cramped[0].objective == pytest.approx(roomy[0].objective, abs=0.02)


def test_a_solve_that_stalls_says_so(corpus, monkeypatch):
    monkeypatch.setattr("svmsle.engine.training.dual.Dual.solve", lambda self, gram, gains, C, start: start)
    with pytest.warns(ConvergenceWarning, match=r"gap of 20, short of 1; raise epsilon"):
        assert not next(rounds(corpus, Settings(), last(corpus, Settings()), 20)).certificate.converged


def test_any_number_of_threads_gives_the_same_bits(form, monkeypatch):
    random = np.random.default_rng(0)
    matrix = sparse.random_array((40_000, 20_000), density=0.0015, rng=random)
    ids, values = np.arange(20_000), random.normal(size=(40_000, 16)).astype(np.float32)
    pattern, terms = Sparse.of(matrix.tocsr(), ids), Sparse.of(matrix.tocsr()[:20_000], ids + 20_000)
    factored = Factored(pattern.indices, pattern.indptr, np.full(40_000, 0.05), terms)
    block = Block(pattern, factored, Dense(values, 40_000 + np.arange(16), 0.1))
    large = Corpus(block, block, block.rows(slice(2000)), np.arange(2001) * 20, random.choice(np.int8([-1, 1]), 2000))
    found = set()
    for threads in "1", "2", "5":
        monkeypatch.setenv("SVMSLE_THREADS", threads)
        *_, result = islice(rounds(large, Settings(), last(large, Settings()), 100, 0.3), 2)
        found.add((result.model.predict(large).margins.tobytes(), *(w.values.tobytes() for w in result.model.weights)))
    assert len(found) == 1


def test_a_flat_prior_is_the_prior_for_polarity_in_mode_1_and_keeps_unseen_ids(corpus):
    prior = Model(Settings(Mode.FLAT), document=Weights(np.array([2, 500]), np.array([0.25, 3.0])))
    model = next(rounds(corpus, Settings(Mode.SENTENCES), last(corpus, Settings()), 1e-9, prior=prior)).model
    assert model.polarity.at(np.array([2, 500])) == pytest.approx([0.25, 3.0])
    assert not model.document.values.any()


@pytest.mark.parametrize("C", [0, -1, float("nan"), float("inf"), "1", 1e308])
def test_an_unusable_c_is_an_error(form, corpus, C):
    with pytest.raises(InputError, match="C"):
        next(rounds(corpus, Settings(), last(corpus, Settings()), C))


def test_first_guesses():
    offsets, half = np.array([0, 4, 4, 10]), Settings(size=50)

    def shown(guess):
        return "".join("01"[flag] for flag in guess.chosen.tolist()), guess.counts.tolist()

    assert shown(guesses.positional("last", offsets, half)) == ("0011000111", [2, 1, 3])
    assert shown(guesses.positional("first", offsets, half)) == ("1100111000", [2, 1, 3])
    assert shown(guesses.positional("all", offsets, half)) == ("1111111111", [4, 0, 6])
    candidates = np.array([1, 1, 1, 0, 1, 0, 0, 0, 0, 0], bool)
    assert shown(guesses.from_candidates(offsets, half, candidates)) == ("0110100011", [2, 1, 3])
    drawn = [shown(guesses.positional("random", offsets, half, seed))[0] for seed in (0, 0, 1)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert (drawn[0][:4].count("1"), drawn[0][4:].count("1")) == (2, 3)


def test_a_lexicon_is_oriented_by_the_labels():
    polarity, offsets = np.array([2.0, -1, -2, 1]), np.array([0, 2, 4])
    for labels in [1, -1], [-1, 1]:
        assert guesses.agreeing(polarity, offsets, np.array(labels)).tolist() == [True, False, True, False]


def test_an_option_that_highs_refuses_is_an_error(corpus, monkeypatch):
    monkeypatch.setitem(dual._OPTIONS, "qp_regularization_value", -1.0)
    with pytest.raises(RuntimeError, match="refused the option qp_regularization_value"):
        next(rounds(corpus, Settings(), last(corpus, Settings()), 20))


@pytest.mark.parametrize("call", ["passModel", "setSolution", "setBasis"])
def test_a_problem_that_highs_refuses_is_an_error(corpus, monkeypatch, call):
    monkeypatch.setattr(highspy.Highs, call, lambda *_: highspy.HighsStatus.kError)
    with pytest.raises(RuntimeError, match="refused the"):
        next(rounds(corpus, Settings(), last(corpus, Settings()), 20))
