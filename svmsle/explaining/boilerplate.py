"""Sentences that recur alike in all classes, such as a signature.

Their words get small weights by chance, and a first guess that lands on them makes them look subjective.
"""

import numpy as np

from svmsle.data.classes import Targets
from svmsle.runtime.arrays import Ids, Offsets

# Fewer repeats are spread over the classes by chance.
_FEWEST_REPEATS = 5
# A sentence that one class has this many times as often as another is a reason.
_MOST_RATIO = 2.0
# A smaller class has a sentence, or lacks it, by chance.
_SMALLEST_CLASS = 10


def boilerplate_among(sentence_keys: Ids, offsets: Offsets, targets: Targets) -> Ids:
    """The keys that recur, and about as often in each class."""
    keys, key_numbers, repeats = np.unique(sentence_keys, return_inverse=True, return_counts=True)
    is_common = repeats >= _FEWEST_REPEATS
    common_numbers = np.cumsum(is_common) - 1
    sentence_targets = np.repeat(targets, np.diff(offsets))
    counted = np.flatnonzero(is_common[key_numbers] & (sentence_targets >= 0))

    class_sizes = np.bincount(targets[targets >= 0], minlength=2)
    uses = np.zeros((np.count_nonzero(is_common), len(class_sizes)))
    np.add.at(uses, (common_numbers[key_numbers[counted]], sentence_targets[counted]), 1)

    # The two largest classes are always compared, however small they are.
    is_compared = class_sizes >= np.clip(np.sort(class_sizes)[-2], 1, _SMALLEST_CLASS)
    rates = uses[:, is_compared] / class_sizes[is_compared]
    lowest = rates.min(axis=1)
    return keys[is_common][(lowest > 0) & (rates.max(axis=1) <= _MOST_RATIO * lowest)]
