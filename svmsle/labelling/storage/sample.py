"""The random sample: the rows at the start of one random order of the whole table, up to the first that is open.

A row that was labelled before its turn still takes that turn. Passing over it would leave the hard and rare documents,
which are the ones that get chosen, out of the sample.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

from svmsle.labelling.storage.answers import BLANK, Answer
from svmsle.labelling.storage.keys import digest, has_text, text_part_of


def is_settled(answer: Answer) -> bool:
    """A label that was the model's guess would flatter the model, so its row is shown again without the guess."""
    return answer.is_drawn or (answer.labels is not None and not answer.is_prompted)


class RandomOrder:
    """A row's lot follows from its text, so rows keep their order when others are moved, added or removed."""

    def __init__(self, keys: Sequence[str]) -> None:
        lots = {
            key: digest(f"{text} {repeat}", 8)
            for text, alike in groupby(sorted(filter(has_text, keys)), text_part_of)
            for repeat, key in enumerate(alike)
        }
        self.keys = sorted(lots, key=lots.__getitem__)
        self.turns = {key: turn for turn, key in enumerate(self.keys)}
        # How many rows have had their turn.
        self.reached = 0

    def includes(self, key: str) -> bool:
        return self.turns.get(key, self.reached) < self.reached

    @property
    def next(self) -> str | None:
        return self.keys[self.reached] if self.reached < len(self.keys) else None

    def update(self, answers: Mapping[str, Answer], changed: Sequence[str]) -> None:
        self.reached = min([self.reached, *(self.turns[key] for key in changed if self._is_open(key, answers))])
        while self.next and not self._is_open(self.next, answers):
            self.reached += 1

    def _is_open(self, key: str, answers: Mapping[str, Answer]) -> bool:
        return key in self.turns and not is_settled(answers.get(key, BLANK))
