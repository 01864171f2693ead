"""Sentences that recur alike in all classes, such as a signature.

Their words get small weights by chance, and a first guess that lands on them makes them look subjective.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.engine.blocks import Ids, Vector
from svmsle.engine.corpus import Offsets, places
from svmsle.engine.jit import Mask
from svmsle.features.featuriser import Documents, Featuriser
from svmsle.learning.examples import Examples
from svmsle.learning.labels import Targets

_FEWEST_REPEATS, _FEWEST_FRAMED = 5, 15
# No class has such a sentence more than this many times as often as another has.
_MOST_RATIO = 2.0
# A smaller class has a sentence, or lacks it, by chance.
_SMALLEST_CLASS = 10
# A document's close is its last third, up to this many sentences. A sign-off's frame seldom stands elsewhere.
_LONGEST_CLOSE, _SHARE_IN_CLOSE = 5, 0.9
# A form that is filled in has much the same length each time: this many tokens lie between its quartiles, at most.
_WIDEST_SPREAD = 3
# Support tells the label if it is correlated by this much, or by this many standard errors.
_TELLING_CORRELATION, _TELLING_ERRORS = 0.3, 2.5

_NO_KEYS = np.zeros(0, np.int64)


class Boilerplate(NamedTuple):
    """The keys of sentences that recur word for word, and of the frames of sign-offs with a name or a date in them."""

    sentences: Ids = _NO_KEYS
    frames: Ids = _NO_KEYS

    def among(self, featuriser: Featuriser, documents: Documents) -> Mask:
        """Which of the documents' sentences are boilerplate."""
        found = np.zeros(documents.offsets[-1], np.bool_)
        if len(self.sentences):
            found |= np.isin(featuriser.sentence_keys(documents), self.sentences)
        if len(self.frames):
            found |= np.isin(featuriser.frame_keys(documents), self.frames).any(axis=0) & _in_close(documents.offsets)
        return found


def repeated(featuriser: Featuriser, examples: Examples) -> tuple[Boilerplate, Mask | None]:
    """The sentences that recur word for word and, if there are any, which of the examples' sentences they are."""
    if not featuriser.is_text:
        return Boilerplate(), None
    keys = featuriser.sentence_keys(examples.documents)
    found = _alike_in_all_classes(keys, examples, _FEWEST_REPEATS)
    return Boilerplate(found), np.isin(keys, found) if len(found) else None


def sign_offs(featuriser: Featuriser, examples: Examples, support: Vector, sides: Targets) -> Ids:
    """The frames, such as "Posted by", of forms that close documents and say nothing of the label.

    "Verdict:" may close them too, so the last test is whether the sentences' `support` follows their true `sides`.
    """
    in_close, lengths = _in_close(examples.documents.offsets), featuriser.token_counts(examples.documents)
    found = []
    for keys in featuriser.frame_keys(examples.documents):
        for key in _alike_in_all_classes(keys, examples, _FEWEST_FRAMED):
            rows = np.flatnonzero(keys == key)
            if _is_a_closing_form(in_close[rows], lengths[rows]) and not _tells_the_side(support[rows], sides[rows]):
                found.append(key)
    return np.unique(np.array(found, np.int64))


def _alike_in_all_classes(keys: Ids, examples: Examples, fewest: int) -> Ids:
    """Of the sentences' keys, those that recur so many times, and about as often in each class."""
    distinct, numbers, repeats = np.unique(keys, return_inverse=True, return_counts=True)
    is_common = repeats >= fewest
    common = distinct[is_common]
    targets = np.repeat(examples.targets, np.diff(examples.documents.offsets))
    rows = np.flatnonzero(is_common[numbers] & (targets >= 0))
    sizes = np.bincount(examples.targets[examples.targets >= 0], minlength=2)
    counts = np.zeros((len(common), len(sizes)))
    np.add.at(counts, (np.cumsum(is_common)[numbers[rows]] - 1, targets[rows]), 1)
    is_compared = sizes >= np.clip(np.sort(sizes)[-2], 1, _SMALLEST_CLASS)
    rates = counts[:, is_compared] / sizes[is_compared]
    return common[(rates.min(axis=1) > 0) & (rates.max(axis=1) <= _MOST_RATIO * rates.min(axis=1))]


def _in_close(offsets: Offsets) -> Mask:
    lengths = np.diff(offsets)
    firsts = np.maximum(np.maximum(2 * lengths // 3, lengths - _LONGEST_CLOSE), 1)
    return places(offsets) >= np.repeat(firsts, lengths)


def _is_a_closing_form(in_close: Mask, lengths: Ids) -> bool:
    return bool(in_close.mean() >= _SHARE_IN_CLOSE and np.ptp(np.quantile(lengths, [0.25, 0.75])) <= _WIDEST_SPREAD)


def _tells_the_side(support: Vector, sides: Targets) -> bool:
    is_own = sides[:, None] == np.arange(support.shape[1])
    support, truth = support - support.mean(axis=0), is_own - is_own.mean(axis=0)
    least = min(_TELLING_CORRELATION, _TELLING_ERRORS / np.sqrt(len(sides)))
    return bool(np.sum(support * truth) > least * np.sqrt(np.sum(support**2) * np.sum(truth**2)))
