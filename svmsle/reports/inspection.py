"""A model's settings and its strongest features, on the terminal."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from svmsle.engine.settings import Mode
from svmsle.engine.space import Weights
from svmsle.model.classifier import Classifier
from svmsle.model.scorers import LatentModels
from svmsle.reports.safety import printable
from svmsle.reports.terminal import print_table
from svmsle.runtime.arrays import Vector

# The block of features behind each table of a mode.
_POLARITIES = {
    Mode.FLAT: {"Polarity": "document"},
    Mode.SENTENCES: {"Polarity": "polarity"},
    Mode.COMBINED: {"Sentence polarity": "polarity", "Document polarity": "document"},
    Mode.SMOOTHED: {"Polarity": "polarity"},
}
# A word such as "sooooo" has one character n-gram many times over, which says more of its length than of the class.
_DRAWN_OUT = re.compile(r"(\D)\1{3}")
# These stop words change what their neighbour means.
_TELLING_STOP_WORDS = frozenset({"not", "no", "never", "cannot", "nothing", "without", "too", "well"})


class _Ranking(NamedTuple):
    title: str
    features: list[tuple[str, str]]


def print_settings(classifier: Classifier) -> None:
    origin = classifier.origin
    featuriser: Any = classifier.featuriser
    settings = classifier.settings.as_numbers()
    if origin.C is not None:  # The original's format records nothing of training.
        settings |= {"C": f"{origin.C:g}", "round": origin.rounds}
    if classifier.recipe.prior is not None:
        settings["prior"] = classifier.recipe.prior
    if featuriser.is_text:
        settings |= {"style": origin.style, "language": featuriser.language, "features": featuriser.largest_id}
    lines = [", ".join(f"{name} {value}" for name, value in settings.items()), _classes(classifier), _rule(classifier)]
    if (absent := classifier.sentence_rule.absent_side) is not None:
        lines.append(
            f"No sentence shows {classifier.classes.names[absent]}, which is only the lack of the other class."
        )
    if classifier.sentence_rule.thresholds is not None:
        lines.append("The size is that of training. An explanation has as many sentences as its document has reasons.")
    if featuriser.encoder:
        encoder = featuriser.encoder.describe()
        revision = f" at revision {encoder['revision'][:12]}" if encoder["revision"] else ""
        tuned = ", tuned on labelled documents" if featuriser.encoder.tuning else ""
        lines.append(f"encoder {encoder['name']}{revision}{tuned}")
        lines.append("The words below carry only part of the score. The rest comes from the encoder's vectors.")
    print(*map(printable, lines), sep="\n")


def _classes(classifier: Classifier) -> str:
    entries = classifier.classes.described()
    if classifier.rule.shares is not None:
        entries = [f"{entry} ({share:.1%})" for entry, share in zip(entries, classifier.rule.shares, strict=True)]
    title = "ratings" if classifier.kind.is_rating else classifier.classes.plural
    return f"{title} {', '.join(entries)}"


def _rule(classifier: Classifier) -> str:
    thresholds = classifier.kind.thresholds(classifier.rule.offsets).tolist()
    title = "thresholds" if len(thresholds) > 1 else "threshold"
    calibration = "calibrated" if classifier.rule.is_calibrated else "not calibrated"
    return f"{title} {', '.join(f'{value:.3g}' for value in thresholds)} ({calibration})"


def print_features(classifier: Classifier, top: int, shows_all: bool) -> None:
    featuriser = classifier.featuriser
    kind = classifier.kind
    mode = classifier.settings.mode
    sides = range(len(kind.side_names))
    is_filtered = featuriser.is_text and not shows_all
    is_shown = _telling(getattr(featuriser, "language", "")) if is_filtered else lambda _: True

    def strongest(title: str, names: list[str], values: Vector, sign: int = 1) -> _Ranking:
        order = np.argsort(-sign * values, kind="stable")[: np.count_nonzero(sign * values > 0)].tolist()
        features = ((names[place], f"{values[place]:+#.3g}".rstrip(".")) for place in order if is_shown(names[place]))
        return _Ranking(title, _first(features, top, (top + 1) // 2 if is_filtered else top))

    for title, block in _POLARITIES[mode].items():
        if kind.is_two_sided:
            low, high = kind.side_titles
            found = featuriser.named_weights(classifier.side_weights(1, block))
            columns = [strongest(f"for {high}", *found), strongest(f"for {low}", *found, sign=-1)]
        else:
            columns = [
                strongest(f"for {name}", *featuriser.named_weights(classifier.side_weights(side, block)))
                for side, name in enumerate(kind.side_titles)
            ]
        _print_columns(title, columns)
    if mode != Mode.FLAT and isinstance(classifier.scorer, LatentModels):
        total = reduce(Weights.plus, [classifier.side_weights(side, "subjectivity") for side in sides])
        found = featuriser.named_weights(Weights(total.ids, total.values / len(sides)), subjective=True)
        columns = [strongest("for extracting", *found), strongest("against extracting", *found, sign=-1)]
        _print_columns("Subjectivity", columns)
    if is_filtered:
        print("\nPunctuation and the less telling bigrams are left out; --all shows them.")


def _telling(language: str) -> Callable[[str], bool]:
    """A test of whether a word or bigram would tell a reader anything."""
    stop_words: frozenset[str] = frozenset()
    if language == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        stop_words = ENGLISH_STOP_WORDS - _TELLING_STOP_WORDS

    def is_telling(name: str) -> bool:
        words = name.split(" ")
        if _DRAWN_OUT.search(name):
            return False
        return not any(map(_is_punctuation, words)) and (len(words) == 1 or stop_words.isdisjoint(words))

    return is_telling


def _is_punctuation(word: str) -> bool:
    """An emoji is not."""
    return not any(character.isalnum() or unicodedata.category(character) == "So" for character in word)


def _first(features: Iterable[tuple[str, str]], count: int, most_bigrams: int) -> list[tuple[str, str]]:
    chosen: list[tuple[str, str]] = []
    bigrams = 0
    for name, weight in features:
        is_bigram = " " in name
        if not is_bigram or bigrams < most_bigrams:
            chosen.append((name, weight))
            bigrams += is_bigram
        if len(chosen) == count:
            break
    return chosen


def _print_columns(title: str, columns: list[_Ranking]) -> None:
    """Two at a time, side by side."""
    print(f"\n{title}")
    for start in range(0, len(columns), 2):
        pair = columns[start : start + 2]
        rows = zip_longest(*(column.features for column in pair), fillvalue=("", ""))
        if start:
            print()
        header = [cell for column in pair for cell in (column.title, "weight")]
        print_table(header, (list(chain(*row)) for row in rows), names=[0, 2])
