from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from helpers import random_corpus
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import WIDTH, Oracle, weights_of
from strategies import free_guess, model_settings, random_model, seeds

from svmsle import SVMsle
from svmsle.data import from_python
from svmsle.engine.blocks import Factored
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.training import ascent, guesses
from svmsle.engine.training.loop import rounds
from svmsle.engine.training.loss import Loss
from svmsle.features import styles
from svmsle.features.text import TextFeaturiser
from svmsle.model.recipe import Recipe
from svmsle.training import presets


def reviews(count, seed=0):
    """Five sentences of common words, of which about one in eight leans to the label."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=count)
    words = np.minimum(random.zipf(1.3, (count, 5, 10)), 3000)
    words = np.where(random.random(words.shape) < 0.125, 3002 + 2 * (words % 40) + labels[:, None, None], words)
    return [[" ".join(f"w{word}" for word in sentence) for sentence in text] for text in words], labels


@settings(max_examples=60)
@given(seeds, model_settings, st.sampled_from([0.1, 3, 50]), st.booleans(), st.booleans())
def test_a_solve_that_starts_by_ascent_reaches_the_optimum(seed, model_settings, C, with_prior, free):
    corpus = random_corpus(seed, longest=4, kinds=(Factored,))
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(corpus))
    last = guesses.positional("last", corpus.offsets, model_settings)
    guess = free_guess(seed, corpus, model_settings) if free else last
    prior = random_model(seed, model_settings) if with_prior else None
    start = weights_of(prior) * np.repeat(model_settings.mode.blocks, WIDTH) if prior else np.zeros(3 * WIDTH)
    objective, gap, *_ = next(rounds(corpus, model_settings, guess, C, 1e-6, prior, weights, ascends=True)).certificate
    optimum = Oracle(corpus, model_settings).optimum(guess, C, start, weights)
    assert objective - gap - 1e-6 * C <= optimum <= objective + 1e-6 * C
    assert gap <= 2e-6 * C


@settings(max_examples=60)
@given(seeds, model_settings, st.sampled_from([0.1, 3, 50, 1e4]))
def test_the_cuts_of_an_ascent_lie_under_the_loss(seed, model_settings, C):
    model_settings = replace(model_settings, window=False)
    corpus = random_corpus(seed, longest=7, kinds=(Factored,))
    loss = Loss(corpus, model_settings)
    loss.fix(guesses.positional("random", loss.structure.offsets, model_settings))
    random = np.random.default_rng(seed)
    for cut in ascent.ascend(loss, np.zeros(loss.space.dimension), C, 0.05):
        # Scores against the cut are where it is likeliest to poke through.
        for scores in -np.sign(cut.coefficients), *random.normal(size=(5, loss.space.rows.count)):
            for scale in 0.01, 1, 100:
                assert cut.mistakes - scale * cut.coefficients @ scores <= loss.at(scale * scores).loss + 1e-9


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("style", [styles.BROAD, styles.FOCUSED])
def test_ascent_spares_most_passes_on_text(mode, style):
    examples = from_python.examples_of(*reviews(600), Recipe())
    featuriser = TextFeaturiser(style=style)
    _, corpus = featuriser.fit(replace(examples, documents=featuriser.read(examples.documents)))
    corpus = corpus.labelled(2 * examples.targets - 1)
    guess = guesses.positional("last", corpus.offsets, Settings(mode))
    plain, ascended = (
        [result.certificate for result in islice(rounds(corpus, Settings(mode), guess, 100, ascends=ascends), 2)]
        for ascends in (False, True)
    )
    assert all(certificate.converged for certificate in ascended)
    assert ascended[0].passes <= plain[0].passes / 2


def test_many_labels_train_by_ascent_with_the_same_result_on_any_threads(monkeypatch):
    monkeypatch.setattr(presets, "_LABELS_FOR_ASCENT", 500)
    unseen, truth = reviews(300, seed=1)
    margins = []
    for threads in "1", "3":
        monkeypatch.setenv("SVMSLE_THREADS", threads)
        model = SVMsle().fit(*reviews(600))
        margins.append(model.decision_function(unseen))
    assert np.array_equal(*margins)
    assert model.history_[0].passes <= 3
    assert model.score(unseen, truth) > 0.95
