"""First guesses at the extractions."""

import numpy as np

from svmsle.engine.corpus import Labels
from svmsle.engine.model import Extractions
from svmsle.engine.settings import Settings
from svmsle.errors import InputError
from svmsle.runtime.arrays import Mask, Offsets, Vector
from svmsle.runtime.ranges import places

POSITIONAL = ("last", "first", "random", "all")


def from_candidates(offsets: Offsets, settings: Settings, candidates: Mask) -> Extractions:
    """The authors' rule: the last k candidates, and if they are too few, the document's last sentences."""
    return _preferring(offsets, settings, places(offsets) + candidates * len(candidates))


def highest(offsets: Offsets, settings: Settings, scores: Vector) -> Extractions:
    """The k sentences with the highest scores."""
    ranks = np.empty(len(scores), np.int64)
    ranks[np.argsort(scores, kind="stable")] = np.arange(len(scores))
    return _preferring(offsets, settings, ranks)


def positional(name: str, offsets: Offsets, settings: Settings, seed: int = 0) -> Extractions:
    sentences = offsets[-1]
    match name:
        case "last":
            return from_candidates(offsets, settings, np.zeros(sentences, np.bool_))
        case "first":
            return _preferring(offsets, settings, -places(offsets))
        case "random":
            return _preferring(offsets, settings, np.random.default_rng(seed).permutation(sentences))
        case "all":
            return Extractions(np.ones(sentences, np.bool_), np.diff(offsets))
    raise InputError(f"the first guess {name!r} is not one of {', '.join(POSITIONAL)}, lexicon")


def agreeing(polarity: Vector, offsets: Offsets, labels: Labels) -> Mask:
    """The sentences whose polarity agrees with their document's label.

    The +1 class need not be the favourable one, so the sign is set by correlation with the labels.
    """
    lengths = np.diff(offsets)
    means = np.bincount(np.repeat(np.arange(len(labels)), lengths), polarity, len(labels)) / np.maximum(lengths, 1)
    orientation = 1 if np.sum(means * (labels - labels.mean())) >= 0 else -1
    return orientation * polarity * np.repeat(labels, lengths) > 0


def _preferring(offsets: Offsets, settings: Settings, preference: np.ndarray) -> Extractions:
    """The k sentences of each document with the highest preference, which is under 2 × sentences."""
    lengths = np.diff(offsets)
    sentences = len(preference)
    sizes = settings.sizes(lengths)
    order = np.argsort(np.repeat(np.arange(len(lengths)) * 4 * sentences, lengths) + preference, kind="stable")
    chosen = np.empty(sentences, np.bool_)
    chosen[order] = places(offsets) >= np.repeat(lengths - sizes, lengths)
    return Extractions(chosen, sizes)
