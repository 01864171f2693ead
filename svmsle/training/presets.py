"""The ways to train, for whatever a recipe leaves open."""

from typing import NamedTuple

from svmsle.features import styles
from svmsle.features.styles import Style
from svmsle.model.recipe import MOST_ROUNDS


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
    # The share of sentences that are relevant enough to explain, and how much a late place adds to relevance.
    relevant_share: float = 0.42
    late_bonus: float = 0.0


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

# Vectors lengthen the rows, so C is smaller. They also rank sentences better, so fewer are needed.
BROAD_ENCODED = BROAD._replace(style=styles.BROAD_ENCODED, C_per_document=0.6, most_rounds=2, relevant_share=0.34)
FOCUSED_ENCODED = FOCUSED._replace(
    style=styles.FOCUSED_ENCODED, C_per_document=0.035, relevant_share=0.34, late_bonus=0.3
)
