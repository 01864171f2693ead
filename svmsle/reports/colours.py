"""The colour of each class on a page, as the end of a class name in documents.css."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import cycle
from typing import Any

from svmsle.model.kinds import Kind

ORANGE = "hue0"
BLUE = "hue1"
GREY = "plain"
HUES = tuple(f"hue{number}" for number in range(9))
# First come those that no one reads as good or bad.
_NEUTRAL_FIRST = ("hue6", "hue7", "hue5", "hue3", "hue2", "hue4", "hue8", BLUE, ORANGE)
_STEPS = 12
# The lexicon lacks these.
_VALENCES = {"neg": -2.0, "pos": 2.0}
_NEGATIONS = ("not", "non", "no")


def class_colours(kind: Kind) -> dict[Any, str]:
    return dict(zip(kind.classes.names, _colours(kind.classes.names, kind.is_rating), strict=True))


def side_colours(kind: Kind) -> dict[Any, str]:
    return dict(zip(kind.side_names, _colours(kind.side_names, kind.is_rating), strict=True))


@lru_cache(maxsize=16)
def _colours(names: tuple[Any, ...], is_ordered: bool) -> list[str]:
    """A scale runs from orange to blue, and so do names that say bad and good. Beyond nine classes, colours repeat."""
    if is_ordered or (len(names) <= _STEPS and not any(isinstance(name, str) for name in names)):
        return [f"step{round(place * (_STEPS - 1) / max(len(names) - 1, 1))}" for place in range(len(names))]
    valences = _valences(names)
    given = {}
    if min(valences) < 0:
        given[valences.index(min(valences))] = ORANGE
    if max(valences) > 0:
        given[valences.index(max(valences))] = BLUE
    others = cycle(hue for hue in _NEUTRAL_FIRST if hue not in given.values())
    return [given.get(place) or next(others) for place in range(len(names))]


def _valences(names: Sequence[Any]) -> list[float]:
    # Feature files need no text library.
    from svmsle.text.lexicon import english_lexicon
    from svmsle.text.tokens import words_of

    lexicon = english_lexicon() | _VALENCES
    valences = []
    for name in names:
        words = words_of(str(name))
        is_negated = len(words) > 1 and words[0] in _NEGATIONS
        valence = sum(lexicon.get(word, 0.0) for word in words[is_negated:])
        valences.append(-valence if is_negated else valence)
    return valences
