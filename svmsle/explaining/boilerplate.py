"""Sentences that recur alike in all classes, such as a signature.

Their words get small weights by chance, and a first guess that lands on them makes them look subjective.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.data.labels import Targets
from svmsle.features.featuriser import Documents, Featuriser
from svmsle.runtime.arrays import Ids, Mask, Offsets, Vector
from svmsle.runtime.ranges import places

_FEWEST_REPEATS = 5
# It takes many uses to show that a form says nothing. Fewer will do if half of the documents have it.
_FEWEST_USES, _FEWEST_IF_USUAL = 50, 15
# No class has such a sentence more than this many times as often as another has.
_MOST_RATIO = 2.0
# A smaller class has a sentence, or lacks it, by chance.
_SMALLEST_CLASS = 10
# A form stands once in a document, beside other sentences, in this share of its uses.
_SHARE_ONCE = 0.9
# It has much the same length each time: so many tokens at most lie between the quartiles, or count as like them.
_SPREAD = 2
# Support tells the label if it is correlated by this much, or by this many standard errors.
_TELLING_CORRELATION, _TELLING_ERRORS = 0.3, 2.5

_NO_KEYS = np.zeros(0, np.int64)


class Boilerplate(NamedTuple):
    """The keys of sentences that recur word for word, and of forms: a frame with a length and a place."""

    sentences: Ids = _NO_KEYS
    forms: Ids = _NO_KEYS

    def among(self, featuriser: Featuriser, documents: Documents) -> Mask:
        """Which of the documents' sentences are boilerplate."""
        found = np.zeros(documents.offsets[-1], np.bool_)
        if len(self.sentences):
            found |= np.isin(featuriser.sentence_keys(documents), self.sentences)
        if len(self.forms):
            frames, lengths = featuriser.frame_keys(documents), featuriser.token_counts(documents)
            for own in _places(documents.offsets):
                found |= np.isin(_form_keys(frames, lengths, own), self.forms).any(axis=0)
        return found


def repeated(featuriser: Featuriser, examples: Examples) -> tuple[Boilerplate, Mask | None]:
    """The sentences that recur word for word and, if there are any, which of the examples' sentences they are."""
    if not featuriser.is_text:
        return Boilerplate(), None
    keys = featuriser.sentence_keys(examples.documents)
    found = _alike_in_all_classes(keys, examples, _FEWEST_REPEATS)
    return Boilerplate(found), np.isin(keys, found) if len(found) else None


def forms(featuriser: Featuriser, examples: Examples, repeats: Boilerplate, support: Vector, sides: Targets) -> Ids:
    """The keys of forms that are filled in and say nothing of the label, such as "Posted by NAME on DATE".

    "Verdict: WORD" is a form too, so the last test is whether the sentences' `support` follows their true `sides`.
    """
    documents, found = examples.documents, [_NO_KEYS]
    lengths, sizes = featuriser.token_counts(documents), np.diff(documents.offsets)
    owners, varies = np.repeat(np.arange(len(sizes)), sizes), ~repeats.among(featuriser, documents)
    fewest, both_places = np.clip(len(sizes) // 2, _FEWEST_IF_USUAL, _FEWEST_USES), _places(documents.offsets)
    for frames in featuriser.frame_keys(documents):
        for frame in _alike_in_all_classes(frames, examples, fewest):
            uses = np.flatnonzero(frames == frame)
            rows = uses[varies[uses]]
            if np.count_nonzero(sizes[np.unique(owners[rows])] > 1) < max(fewest, _SHARE_ONCE * len(rows)):
                continue
            shorter, longer = _quartiles(lengths[rows])
            # The labels chose which uses count as repeats, so only all of them together are a fair test.
            if longer - shorter <= _SPREAD and not _tells_the_side(support[uses], sides[uses]):
                usual_lengths = np.arange(max(shorter - _SPREAD, 0), longer + _SPREAD + 1)
                for own in both_places[:, rows]:
                    found.append(_form_keys(frame, usual_lengths, _usual_places(own)[:, None]).ravel())
    return np.unique(np.concatenate(found))


def _form_keys(frames: Ids, lengths: Ids, places: Ids) -> Ids:
    return frames ^ lengths ^ (places << 24)


def _places(offsets: Offsets) -> Ids:
    """Two rows: each sentence's index from the start of its document, and its negative index from the end."""
    from_start, sizes = places(offsets), np.diff(offsets)
    return np.array([from_start, from_start - np.repeat(sizes, sizes)])


def _usual_places(own: Ids) -> Ids:
    """None, unless one place has the middle half of the uses. Then also any other that has a tenth of them."""
    distinct, counts = np.unique(own, return_counts=True)
    return distinct[(10 * counts >= len(own)) & (np.ptp(_quartiles(own)) == 0)]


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


def _quartiles(values: Ids) -> np.ndarray:
    return np.quantile(values, [0.25, 0.75], method="nearest")


def _tells_the_side(support: Vector, sides: Targets) -> bool:
    is_own = sides[:, None] == np.arange(support.shape[1])
    support, truth = support - support.mean(axis=0), is_own - is_own.mean(axis=0)
    least = min(_TELLING_CORRELATION, _TELLING_ERRORS / np.sqrt(len(sides)))
    return bool(np.sum(support * truth) > least * np.sqrt(np.sum(support**2) * np.sum(truth**2)))
