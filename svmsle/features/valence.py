"""What an English sentiment lexicon makes of each sentence. It helps most where labels are few."""

from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from svmsle.features import kernels
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Ids, Vector
from svmsle.text.lexicon import english_lexicon
from svmsle.text.tokens import Texts

_LEAST_WEIGHT = 0.05
_NEGATED_VERBS = "ai are ca could did do does had has have is should was were wo would"
_NEGATIONS = "not no never nor neither cannot nothing without hardly barely n't"
_CLAUSE_ENDS = ", . ; : ! ? ( ) - but and"


class Valences(NamedTuple):
    """The valence of each of some texts' words, and each sentence's sum of valences and of their sizes."""

    words: Vector
    signed: Vector
    sizes: Vector


@cache
def _roles() -> dict[str, int]:
    contractions = [verb + ending for verb in _NEGATED_VERBS.split() for ending in ("n't", "nt")]
    negations = dict.fromkeys([*_NEGATIONS.split(), *contractions], kernels.NEGATION)
    return negations | dict.fromkeys(_CLAUSE_ENDS.split(), kernels.CLAUSE_END)


def word_valences(words: list[str]) -> Vector:
    return np.fromiter(map(english_lexicon().get, words, repeat(0.0)), np.float64, len(words))


def valences_of(texts: Texts, each_token: Vector | None = None) -> Valences:
    """`each_token`, if given, is filled with the valence of each token in its context."""
    words = word_valences(texts.words)
    roles = np.fromiter(map(_roles().get, texts.words, repeat(0)), np.int64, len(words))
    each = np.empty(0) if each_token is None else each_token
    signed, sizes = np.empty((2, len(texts.spans) - 1))

    def add_up(first: int, last: int) -> None:
        spans = texts.spans[first : last + 1]
        kernels.sum_valences(texts.tokens, spans, words, roles, each, signed[first:last], sizes[first:last])

    parallel.over_rows(add_up, texts.spans)
    return Valences(words, signed, sizes)


def tested_weight(valences: Vector, targets: Ids) -> float:
    """A factor that gives documents' valences a spread of the share of their variance that the classes explain.

    It is never 0, which would take the feature away, nor over 1, which would leave the words nothing to learn.
    """
    sizes = np.bincount(targets)
    means = np.bincount(targets, valences) / np.maximum(sizes, 1)
    freedom = len(targets) - np.count_nonzero(sizes)
    if not freedom or not np.ptp(valences):
        return _LEAST_WEIGHT
    explained = 1 - np.sum((valences - means[targets]) ** 2) / freedom / valences.var(ddof=1)
    return float(np.clip(explained / valences.std(), _LEAST_WEIGHT, 1))
