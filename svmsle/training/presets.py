"""The ways to train, for whatever a recipe leaves open."""

from typing import NamedTuple

from svmsle.features import styles
from svmsle.features.styles import Style
from svmsle.model.recipe import MOST_ROUNDS


class Pooling(NamedTuple):
    """For `PooledModels`. The document's own score steadies a margin that one sentence would decide."""

    document_share: float = 0.5
    # The whole log-count ratio would overfit the terms that few documents have.
    ratio_power: float = 0.5
    evenness: float = 1.0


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
    # None for the paper's models.
    pooling: Pooling | None = None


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
BROAD_ENCODED = BROAD._replace(style=styles.BROAD_ENCODED, C_per_document=0.6, most_rounds=2)
FOCUSED_ENCODED = FOCUSED._replace(style=styles.FOCUSED_ENCODED, C_per_document=0.035, late_bonus=0.3)

# For labels that some sentence shows, or none does. A logistic loss needs a far larger C than a hinge.
POOLED = Preset(
    "pooled",
    styles.POOLED,
    C_per_document=25.0,
    flat_C_per_document=25.0,
    most_rounds=1,
    evens_classes=True,
    pooling=Pooling(),
)
POOLED_ENCODED = POOLED._replace(style=styles.POOLED_ENCODED)
POOLED_AS_GIVEN = POOLED._replace(style=None)
