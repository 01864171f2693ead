"""The first guess at the extractions of some examples."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmsle.data.documents import TextDocuments
from svmsle.data.examples import Examples
from svmsle.engine.blocks import score_parts, sum_parts
from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.model import Extractions
from svmsle.engine.settings import Settings
from svmsle.engine.training import guesses
from svmsle.errors import InputError
from svmsle.runtime.arrays import Vector
from svmsle.runtime.ranges import sum_ranges


def first_guess(examples: Examples, corpus: Corpus, init: str, settings: Settings, seed: int) -> Extractions:
    """`corpus` has the examples' features and labels. A document with rationales starts from those."""
    if init == "rationales" and examples.rationales is None:
        raise InputError("the first guess is 'rationales', but the documents come with none")
    guess = _guess(examples, corpus, "last" if init == "rationales" else init, settings, seed)
    if examples.rationales is None:
        return guess
    marked = guesses.from_candidates(corpus.offsets, settings, examples.rationales)
    has_some = sum_ranges(examples.rationales, corpus.offsets) > 0
    chosen = np.where(np.repeat(has_some, np.diff(corpus.offsets)), marked.chosen, guess.chosen)
    return Extractions(chosen, np.where(has_some, marked.counts, guess.counts))


def with_lexicon_polarity(examples: Examples, lexicon: Any) -> Examples:
    """What the `lexicon` first guess needs."""
    from svmsle.text.lexicon import sentence_polarity  # Feature files need no text library.

    if not isinstance(examples.documents, TextDocuments):
        raise InputError("the lexicon first guess needs text, and these documents are features")
    return replace(examples, lexicon_polarity=sentence_polarity(examples.documents.texts, lexicon))


def _guess(examples: Examples, corpus: Corpus, init: str, settings: Settings, seed: int) -> Extractions:
    if init == "given":
        if examples.given is None:
            raise InputError("the first guess is 'given', but the documents come with no latent file")
        return examples.given
    offsets = segments = corpus.offsets
    if examples.segment_starts is not None:
        segments = np.append(np.flatnonzero(examples.segment_starts), offsets[-1])
    if init == "strongest":
        guess = guesses.highest(segments, settings, _agreement(corpus, corpus.labels))
    elif init == "lexicon":
        assert examples.lexicon_polarity is not None
        guess = guesses.from_candidates(
            segments, settings, guesses.agreeing(examples.lexicon_polarity, offsets, corpus.labels)
        )
    elif init == "last" and examples.boilerplate is not None:
        guess = guesses.from_candidates(segments, settings, ~examples.boilerplate)
    else:
        guess = guesses.positional(init, segments, settings, seed)
    if examples.segment_starts is None:
        return guess
    return Extractions(guess.chosen, sum_ranges(guess.counts, np.searchsorted(segments, offsets)))


def _agreement(corpus: Corpus, labels: Labels) -> Vector:
    """How much more each sentence is like the mean sentence of its own class than like that of the other."""
    signs = np.repeat(labels, np.diff(corpus.offsets))
    shares = signs / np.maximum(np.bincount(signs == 1, minlength=2), 1)[(signs == 1).astype(np.intp)]
    parts = corpus.polarity.parts
    difference = sum_parts(parts, [shares] * len(parts), np.empty)
    return signs * np.sum(score_parts(parts, difference, np.empty), axis=0)
