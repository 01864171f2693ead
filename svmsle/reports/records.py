"""The plain records that reports are made from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Sentence(NamedTuple):
    """`text` is None for a document that was given as features."""

    index: int  # type: ignore[assignment]  # The public name, which hides tuple.index.
    text: str | None
    score: float


@dataclass(eq=False, repr=False, slots=True)
class Explanation:
    """Why a document got its label.

    `margin` is above 0 for the second class. `texts` and `scores` cover every sentence, and a score
    is the joint score for the predicted label. `extraction` has the indexes of the sentences that
    explain the label. A mode 0 model has neither scores nor an extraction.
    """

    id: int | str
    label: Any
    margin: float
    texts: list[str] | None
    scores: NDArray[np.float64]
    extraction: list[int]
    true_label: Any = None

    @property
    def sentences(self) -> list[Sentence]:
        """The extraction, in document order."""
        texts, scores = self.texts, self.scores
        return [Sentence(index, texts[index] if texts else None, scores.item(index)) for index in self.extraction]

    @property
    def is_mistake(self) -> bool:
        return self.true_label is not None and self.true_label != self.label

    def __repr__(self) -> str:
        return (
            f"Explanation(id={self.id!r}, label={self.label!r}, margin={self.margin:.3f}, sentences={self.sentences})"
        )

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that a notebook shows as highlighted text."""

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Explanations(found) if isinstance(key, slice) else found

    def _repr_html_(self) -> str:
        from svmsle.reports.html import notebook_html

        return notebook_html(self)


class RoundSummary(NamedTuple):
    """One round of training. `stage` is `held-out` while rounds are being chosen, and else `final`."""

    stage: str
    round: int
    objective: float
    gap: float
    passes: int
    changed: int
    train_accuracy: float
    valid_accuracy: float | None
