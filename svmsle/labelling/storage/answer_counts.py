"""Running counts of the answers, so that no request has to visit them all."""

from collections import Counter

from svmsle.labelling.storage.answers import Answer


class AnswerCounts:
    def __init__(self) -> None:
        self.labelled = 0
        self.marked = 0
        self.by_class: Counter[str] = Counter()
        self.skipped: set[str] = set()
        self.drawn: set[str] = set()

    def replace(self, key: str, old: Answer, new: Answer) -> None:
        self.labelled += (new.labels is not None) - (old.labels is not None)
        self.marked += bool(new.rationale) - bool(old.rationale)
        for name in old.labels or ():
            self.by_class[name] -= 1
        for name in new.labels or ():
            self.by_class[name] += 1
        (self.skipped.add if new.is_skipped else self.skipped.discard)(key)
        (self.drawn.add if new.is_drawn else self.drawn.discard)(key)
