"""The ways to train, for whatever a recipe leaves open."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple, cast

from svmsle.features import styles
from svmsle.features.styles import Style
from svmsle.model.recipe import MOST_ROUNDS


class Learner(Enum):
    # The paper's models: extractions and weights in turn, by cutting planes.
    LATENT = auto()
    # A soft maximum of the sentences, for labels that some sentence shows or none does.
    POOLED = auto()
    # Whole documents alone. The same weights then score the sentences.
    FLAT = auto()


class Preset(NamedTuple):
    name: str
    style: Style | None
    C_per_document: float
    # A flat model's only score is halved, so it needs a larger C.
    flat_C_per_document: float = 3.0
    init: str = "last"
    most_rounds: int = MOST_ROUNDS
    # Whether the two sides of each model weigh the same, without which a rare class is hardly learnt.
    evens_classes: bool = False
    # How much a late place adds to a sentence's score.
    late_bonus: float = 0.0
    learner: Learner = Learner.LATENT
    # Where labels are few, vectors weigh more by this power of how few they are.
    fewness_power: float = 0.0
    # Whether the solver starts by dual ascent.
    ascends: bool = False


# The paper's C for rows of unit length.
AS_GIVEN = Preset("given", None, C_per_document=0.25)
WORDS = AS_GIVEN._replace(name="words", style=styles.WORDS)
BIGRAMS = AS_GIVEN._replace(name="bigrams", style=styles.BIGRAMS)

# Its sentence blocks are weak, so it needs the C of a flat model, and a second round changes little.
BROAD = Preset(
    "broad",
    styles.BROAD,
    C_per_document=1.0,
    flat_C_per_document=1.0,
    init="strongest",
    most_rounds=1,
    evens_classes=True,
)
# Writers of long texts give their verdicts late.
FOCUSED = Preset("focused", styles.FOCUSED, C_per_document=0.15, evens_classes=True, late_bonus=0.6)

# Vectors lengthen the rows, so C is smaller.
BROAD_ENCODED = BROAD._replace(style=styles.BROAD_ENCODED, C_per_document=0.6, most_rounds=2, fewness_power=0.3)
FOCUSED_ENCODED = FOCUSED._replace(style=styles.FOCUSED_ENCODED, C_per_document=0.035, late_bonus=0.3)

# A logistic loss needs a far larger C than a hinge.
POOLED = Preset(
    "pooled",
    styles.POOLED,
    C_per_document=25.0,
    flat_C_per_document=25.0,
    most_rounds=1,
    evens_classes=True,
    learner=Learner.POOLED,
)
POOLED_ENCODED = POOLED._replace(style=styles.POOLED_ENCODED, C_per_document=12.0, flat_C_per_document=12.0)
POOLED_AS_GIVEN = POOLED._replace(style=None)


FLAT = Preset("flat", styles.FLAT, C_per_document=0.6, most_rounds=1, evens_classes=True, learner=Learner.FLAT)
FLAT_ENCODED = FLAT._replace(style=styles.FLAT_ENCODED, C_per_document=0.35, fewness_power=0.15)

# The styles give vectors their weight at this many labels for each class. With fewer, n-grams say less.
_AMPLE_LABELS = 500
MANY_CLASSES = 20
# With fewer labels the solver is quick without dual ascent, and a little more accurate.
_LABELS_FOR_ASCENT = 5000
# Ascent fits the training documents more closely than the solver's own path does, which the broad style's C is for.
_ASCENDING = {
    BROAD: BROAD._replace(C_per_document=0.5, ascends=True),
    FOCUSED: FOCUSED._replace(ascends=True),
}


def balanced(preset: Preset, labels: int, classes: int, has_vectors: bool) -> Preset:
    """With the weights of the features, and C, that suit so many labelled documents of so many classes."""
    style = cast(Style, preset.style)
    C = preset.C_per_document
    if labels >= _LABELS_FOR_ASCENT and preset in _ASCENDING:
        return _ASCENDING[preset]
    if preset.learner is Learner.FLAT:
        C *= classes**0.5  # A document has more rivals to push away.
        if classes > MANY_CLASSES:  # Nearly every term is rare in one of so many classes.
            style = replace(style, ratio_power=0.0)
    if has_vectors:
        boost = max(_AMPLE_LABELS * classes / labels, 1) ** preset.fewness_power
        style = replace(style, polar_vectors=boost * style.polar_vectors)
        C /= boost
    return preset._replace(style=style, C_per_document=C)
