"""How much each term counts, from how many documents of each class have it."""

import numpy as np

from svmsle.features.styles import Style
from svmsle.runtime.arrays import Vector

# Counts added to every term. The classes share them by size: add-one would skew rare terms to a small class.
_SMOOTHING = 2.0


def term_scales(counts: Vector, class_sizes: Vector, style: Style) -> Vector:
    """`counts` has a row for each class and a column for each term."""
    frequencies = counts.sum(axis=0)
    scales = rarity(frequencies, class_sizes.sum()) ** style.idf_power
    if style.ratio_power:
        scales *= _strongest_ratios(counts, class_sizes) ** style.ratio_power
    return scales / typical_size(scales**2, frequencies)


def rarity(frequencies: Vector, documents: float) -> Vector:
    """Inverse document frequency. It stays above 0, so that even a few documents give features."""
    return np.log((2 + documents) / (1 + np.minimum(frequencies, documents)))


def typical_size(squares: Vector, frequencies: Vector) -> float:
    """The root mean square over the terms' occurrences, or 1 if that is 0."""
    return float(np.sqrt((squares * frequencies).sum() / frequencies.sum())) or 1.0


def _strongest_ratios(counts: Vector, class_sizes: Vector) -> Vector:
    """The largest absolute log-count ratio (Wang and Manning, 2012) of any class against the rest."""
    added = _SMOOTHING * class_sizes / class_sizes.sum()
    everywhere = counts.sum(axis=0) + _SMOOTHING
    present = np.flatnonzero(class_sizes)
    strongest = np.zeros(counts.shape[1])
    for target in present[:1] if len(present) == 2 else present:
        inside = counts[target] + added[target]
        outside = everywhere - inside
        ratios = np.log(inside / outside * (outside.sum() / inside.sum()))
        np.maximum(strongest, np.abs(ratios), out=strongest)
    return strongest
