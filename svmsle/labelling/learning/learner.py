"""What the learning process does: read the table, train, suggest, and check the labels. Each has a thread."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from svmsle.analysis.early_models import FEWEST_LABELS, can_learn_from, fit_early
from svmsle.analysis.learning_curve import Curve, LearningCurve
from svmsle.analysis.metrics import Evaluation
from svmsle.analysis.suggestions import most_useful
from svmsle.analysis.wrong_labels import Doubt, ranking
from svmsle.data.examples import Examples
from svmsle.explaining.explain import explain
from svmsle.labelling.learning.library import Library
from svmsle.labelling.learning.messages import Guess, NewAnswers, Review, Start, Suspect
from svmsle.labelling.learning.snapshot import Snapshot
from svmsle.model.classifier import Classifier
from svmsle.runtime.arrays import Ids

# Enough to go on with while the next model trains.
_SUGGESTIONS = 40
_FEWEST_TO_SCORE = 10
# Checking trains a model for each fold, so unless asked for, it waits for this growth of the labels or the sample.
_GROWTH_BETWEEN_CHECKS = 1.1
_SEARCH_RESULTS = 200


class ActiveLearner:
    """`tell` takes the name and the value of a field of `Knowledge`."""

    def __init__(self, table: Start, tell: Callable[[str, Any], None]) -> None:
        self._table = table
        self._recipe = table.recipe
        self._tell = tell
        self._order = np.array(table.order, np.int64)
        self._library = Library(table.texts, table.recipe)
        self._snapshot = Snapshot()
        self._classifier: Classifier | None = None
        self._last_checked = Snapshot()
        self._wants_curve = False
        self._should_advise = threading.Event()
        self._should_check = threading.Event()
        # What the last check that came to an end was of, and whether it drew the curve.
        self._finished: tuple[Snapshot, bool] | None = None

    @property
    def tasks(self) -> list[Callable[[], None]]:
        """Each is for a thread, and is called again if it fails."""
        return [self._keep_advising, self._keep_checking]

    def take(self, changes: NewAnswers) -> None:
        self._snapshot = self._snapshot.after(changes)
        self._should_advise.set()

    def read_table(self) -> None:
        """Shuffled, so that what has been read at any time is a fair sample to suggest from.

        In the order of the random sample, the suggestions would be the very rows that are about to be drawn.
        """
        library = self._library
        advised_at = 0
        for batch in library.batches(np.random.default_rng(0).permutation(self._order[~library.is_read[self._order]])):
            library.encode(batch)
            count = int(library.is_read[self._order].sum())
            self._tell("encoded", count)
            if count >= 2 * advised_at:
                advised_at = count
                self._should_advise.set()

    def guess(self, row: int) -> Guess | None:
        return self._guesses(np.array([row]))[row]

    def nearest(self, query: str) -> list[tuple[int, int]]:
        return self._library.nearest(query, _SEARCH_RESULTS)

    def check(self, wants_curve: bool) -> None:
        self._wants_curve |= wants_curve
        self._tell("is_checking", True)
        self._should_check.set()

    def _examples(self, snapshot: Snapshot) -> Examples | None:
        return snapshot.examples(self._library, self._table.texts, self._recipe.multi_label)

    def _keep_advising(self) -> None:
        while self._should_advise.wait():
            self._should_advise.clear()
            self._advise(self._snapshot)

    def _advise(self, snapshot: Snapshot) -> None:
        library = self._library
        labelled = snapshot.labelled
        examples = self._examples(snapshot)
        model = fit_early(examples, library.featuriser, self._recipe) if examples else None
        self._classifier = model.classifier if model else None
        is_open = library.is_read & library.has_words
        is_open[labelled] = is_open[snapshot.skipped] = False
        # A skipped document counts as covered, or its neighbours would take its place.
        covered = np.append(labelled, np.array(snapshot.skipped, np.int64))
        random = np.random.default_rng(len(covered))
        rows = most_useful(
            library.read, library.examples.copies, covered, is_open, self._classifier, _SUGGESTIONS, random
        )
        self._tell("suggestions", self._guesses(rows))
        self._tell("trained_on", len(labelled) if model else 0)
        self._tell("problem", None)
        earlier = self._last_checked
        if model and (
            _has_grown(len(earlier.labelled), len(labelled)) or _has_grown(earlier.reached, snapshot.reached)
        ):
            self.check(wants_curve=False)

    def _guesses(self, rows: Ids) -> dict[int, Guess | None]:
        guesses: dict[int, Guess | None] = dict.fromkeys(rows.tolist())
        classifier = self._classifier
        if classifier is None or not len(rows):
            return guesses
        for found in explain(classifier, classifier.judge(self._library.read(rows)), rows.tolist()):
            if found.has_evidence:
                guesses[found.id] = Guess(
                    labels=tuple(found.labels),
                    probability=found.probability if classifier.rule.is_calibrated else None,
                    reasons={label: [sentence.index for sentence in shown] for label, shown in found.evidence.items()},
                )
        return guesses

    def _keep_checking(self) -> None:
        while self._should_check.wait():
            self._should_check.clear()
            wants_curve, self._wants_curve = self._wants_curve, False
            snapshot = self._snapshot
            try:
                if self._finished not in ((snapshot, True), (snapshot, wants_curve)):
                    self._last_checked = snapshot
                    self._check(snapshot, wants_curve)
                    self._finished = snapshot, wants_curve
            finally:
                self._tell("is_checking", self._should_check.is_set())

    def _check(self, snapshot: Snapshot, wants_curve: bool) -> None:
        examples = self._examples(snapshot)
        if not (examples and len(examples) >= 2 * FEWEST_LABELS and can_learn_from(examples)):
            for name in "review", "score", "curve":
                self._tell(name, None)
            return
        is_random = np.isin(snapshot.labelled, self._order[: snapshot.reached]) & ~snapshot.are_prompted
        learning = LearningCurve(examples, is_random, self._library.featuriser, self._recipe)
        answers, doubts = learning.held_out(len(examples))
        self._tell("review", _review(snapshot, doubts))
        if is_random.sum() < _FEWEST_TO_SCORE:
            self._tell("score", None)
            self._tell("curve", None)
            return
        self._tell("score", _score(learning.score(answers), len(examples)))
        if wants_curve:
            curve = learning.curve(answers)
            self._tell("curve", _curve(curve) if curve else None)


def _has_grown(before: int, now: int) -> bool:
    return now >= max(_GROWTH_BETWEEN_CHECKS * before, before + _FEWEST_TO_SCORE)


def _review(snapshot: Snapshot, doubts: dict[int, Doubt]) -> Review:
    rows = snapshot.labelled[list(doubts)].tolist()
    found = list(doubts.values())
    suspects = []
    for place in ranking(found):
        doubt = found[place]
        answer, _ = snapshot.answers[rows[place]]
        if doubt.is_suspect:
            rival = tuple(doubt.rival) if isinstance(doubt.rival, list) else (doubt.rival,)
            suspects.append(Suspect(rows[place], answer.labels or (), rival, doubt.belief, doubt.against))
    return Review(len(doubts), suspects)


def _curve(curve: Curve) -> dict[str, Any]:
    return {"points": [[labels, list(macro_f1)] for labels, macro_f1 in curve.points], "gain": list(curve.gain)}


def _score(evaluation: Evaluation, labels: int) -> dict[str, Any]:
    """Few documents have all of several codes right, so there micro-F1 takes the place of accuracy."""
    micro_f1 = evaluation.means.get("micro_f1")
    return {
        "name": "Micro-F1" if micro_f1 else "Accuracy",
        "estimate": list(micro_f1 or evaluation.accuracy),
        "macroF1": list(evaluation.macro_f1),
        "commonestShare": None if micro_f1 else evaluation.commonest_share,
        "documents": evaluation.documents,
        "labels": labels,
    }
