"""Sentences that recur alike in all classes, such as a signature.

Their words get small weights by chance, and a first guess that lands on them makes them look subjective.
"""

import numpy as np

from svmsle.engine.blocks import Ids
from svmsle.engine.jit import Mask
from svmsle.features.featuriser import Featuriser
from svmsle.learning.examples import Examples

_FEWEST_REPEATS = 5
# No class has such a sentence more than this many times as often as another has.
_MOST_RATIO = 2.0
# A smaller class has a sentence, or lacks it, by chance.
_SMALLEST_CLASS = 10


def find(featuriser: Featuriser, examples: Examples) -> tuple[Ids, Mask | None]:
    """The sorted keys of the boilerplate and, if there is any, which of the examples' sentences it is."""
    if not featuriser.is_text:
        return np.zeros(0, np.int64), None
    keys = featuriser.sentence_keys(examples.documents)
    distinct, repeats = np.unique(keys, return_counts=True)
    common = distinct[repeats >= _FEWEST_REPEATS]
    targets = np.repeat(examples.targets, np.diff(examples.documents.offsets))
    rows = np.flatnonzero(np.isin(keys, common) & (targets >= 0))
    sizes = np.bincount(examples.targets[examples.targets >= 0])
    counts = np.zeros((len(common), len(sizes)))
    np.add.at(counts, (common.searchsorted(keys[rows]), targets[rows]), 1)
    rates = (counts / sizes)[:, sizes >= min(_SMALLEST_CLASS, np.sort(sizes)[-2])]
    found = common[(rates.min(axis=1) > 0) & (rates.max(axis=1) <= _MOST_RATIO * rates.min(axis=1))]
    return found, np.isin(keys, found) if len(found) else None
