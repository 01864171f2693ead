import pickle
import tracemalloc

import numpy as np
import pytest
from helpers import dense, random_corpus
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from strategies import model_settings, random_model, seeds

from svmsle import Corpus, InputError
from svmsle.engine.blocks import Block, Dense, Factored, Sparse
from svmsle.engine.model import Model
from svmsle.engine.settings import BLOCKS, Settings
from svmsle.engine.space import Weights


@given(seeds)
def test_the_explicit_matrix_follows_the_definition(seed):
    block = random_corpus(seed).polarity
    assert block.to_matrix().has_canonical_format
    np.testing.assert_array_equal(block.to_matrix().toarray(), dense(block)[:, block.ids])


@given(seeds, model_settings, st.lists(st.integers(-6, 5), max_size=8))
def test_picked_and_pickled_documents_keep_their_margins_to_the_bit(seed, settings, picks):
    corpus, model, picks = random_corpus(seed), random_model(seed, settings), np.array(picks, int)
    margins = model.predict(corpus).margins
    model, picked = pickle.loads(pickle.dumps((model, corpus[picks])))
    assert model.predict(picked).margins.tolist() == margins[picks].tolist()
    np.testing.assert_array_equal(dense(corpus.document.rows(picks)), dense(corpus.document)[picks])


def text_like(term_count, ids):
    """Two documents of one sentence each, with a dense part after the terms."""
    terms = Sparse.of(sparse.eye_array(term_count, len(ids), format="csr"), ids)
    pattern, values = (np.uint32([2, 0, 1]), np.array([0, 2, 3])), np.ones((2, 1), np.float32)
    blocks = [Block(Factored(*pattern, np.ones(2), terms), Dense(values, ids[-1:] + 1, factor)) for factor in (1, 2, 3)]
    return Corpus(*blocks, np.arange(3), np.int8([1, -1]))


def test_a_subset_shares_what_its_corpus_shares():
    corpus = pickle.loads(pickle.dumps(text_like(3, np.arange(3))[[1]]))
    polarity, subjectivity, document = (getattr(corpus, name).parts for name in BLOCKS)
    assert polarity[0].indices is subjectivity[0].indices
    assert polarity[0].terms is document[0].terms
    assert polarity[1].values is subjectivity[1].values


@pytest.mark.parametrize("step", [1, 100])
def test_scoring_a_document_copies_nothing_as_large_as_the_model(step):
    ids = 2 * np.arange(100_000)
    model = Model(Settings(), *(Weights(own, np.ones(len(own))) for own in (ids, ids, np.append(ids, 10**6))))
    size = len(pickle.dumps(model))
    model.predict(text_like(3, ids))
    corpus = text_like(3, ids if step == 1 else ids[::step].copy())
    tracemalloc.start()
    margins = model.predict(corpus).margins
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert margins.tolist() == [8, 4]
    assert peak < len(ids)
    assert len(pickle.dumps(model)) == size


def test_dense_input_is_kept_dense_and_scores_as_sparse_input_does():
    matrix, counts = np.random.default_rng(0).normal(size=(7, 5)), [3, 0, 4]
    corpus, model = Corpus.from_matrices(np.asfortranarray(matrix), counts), random_model(0, Settings())
    assert [type(getattr(corpus, name).parts[0]) for name in BLOCKS] == [Dense] * 3
    expected = model.predict(Corpus.from_matrices(sparse.csr_array(matrix), counts)).margins
    np.testing.assert_allclose(model.predict(corpus).margins, expected)


@pytest.mark.parametrize("matrix", [[1, 2], [["1"]], [[1j]], [[1e39]], [[np.nan]], [[1], [1, 2]], None])
def test_a_dense_matrix_is_checked(matrix):
    with pytest.raises(InputError, match=r"polarity (must be a two-dimensional matrix|holds NaN)"):
        Corpus.from_matrices(matrix, [1])


def test_parts_must_fit_together():
    def part(rows, first_id):
        return Dense(np.ones((rows, 2), np.float32), np.arange(first_id, first_id + 2))

    with pytest.raises(InputError, match="same number of rows"):
        Block(part(1, 1), part(2, 3))
    with pytest.raises(InputError, match="ascend"):
        Block(part(1, 1), part(1, 2))


some_ids = st.sets(st.integers(0, 9)).map(sorted) | st.builds(range, st.integers(0, 5), st.integers(0, 10))


@given(some_ids, some_ids)
def test_weights_are_found_by_id(held, wanted):
    weights = Weights(np.array(held, np.int64), np.array(held, float) + 1)
    assert weights.at(np.array(wanted, np.int64)).tolist() == [id_ + 1 if id_ in held else 0 for id_ in wanted]
