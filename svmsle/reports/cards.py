"""A document as pages show it: plain values, which card.js draws in a browser, and card.html without scripts."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from svmsle.engine.settings import Mode
from svmsle.explaining.explanation import PlainExplanation
from svmsle.explaining.words import PlainWord
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import Kind
from svmsle.reports.colours import BLUE, GREY, class_colours, side_colours

# A label, its colour, and a figure that follows it.
Badge = tuple[str, str, str]
# A part of the header: some words, the badges after them, and "right", "wrong" or nothing.
Remark = tuple[str, list[Badge], str]
# A marked sentence: its index, "for" or "against", its colour, its tag, its score, and its bold words' edges.
Mark = tuple[int, str, str, str, float | None, list[int]]
Card = dict[str, Any]

ARROWS = {"up": "▲", "down": "▼"}


def card(
    document_id: Any, remarks: list[Remark], sentences: list[str], paragraph_starts: list[int], marks: list[Mark]
) -> Card:
    return {
        "id": "" if document_id is None else str(document_id),
        "remarks": remarks,
        "sentences": sentences,
        "paragraphStarts": paragraph_starts or [0] * bool(sentences),
        "marks": marks,
    }


def chance(probability: float) -> str:
    return ">99%" if probability >= 0.995 else "<1%" if probability < 0.005 else f"{probability:.0%}"


def card_of(explanation: PlainExplanation) -> Card:
    """For a record on its own. A batch has its words marked together, and shares a `CardMaker`."""
    marked = {index: explanation.marked_words(index) for index in explanation.extraction + explanation.opposition}
    return CardMaker(explanation._kind).card(explanation, marked)


class Legend(NamedTuple):
    """What key.html explains. `asked` is the class to explain, and `absent` one that nothing speaks for."""

    noun: str
    colours: dict[Any, str]
    is_rating: bool
    is_multi_label: bool
    has_marks: bool
    asked: Any
    absent: Any

    @classmethod
    def of(cls, classifier: Classifier, target: int | None = None) -> Legend:
        kind = classifier.kind
        names = kind.classes.names
        absent_side = classifier.sentence_rule.absent_side
        return cls(
            noun="score" if kind.classes.are_scores else "rating" if kind.is_rating else "label",
            colours=_distinct_colours(kind),
            is_rating=kind.is_rating,
            is_multi_label=kind.classes.are_codes,
            has_marks=classifier.settings.mode != Mode.FLAT,
            asked=None if target is None else names[target],
            absent=None if absent_side is None else names[absent_side],
        )


def _distinct_colours(kind: Kind) -> dict[Any, str]:
    """Two sides of one colour would seem to be the same, so with too many, colour tells only for from against."""
    colours = side_colours(kind)
    return colours if len(set(colours.values())) == len(colours) else {}


class CardMaker:
    def __init__(self, kind: Kind) -> None:
        self._classes = kind.classes.names
        self._sides = kind.side_names
        self._side_colours = _distinct_colours(kind)
        self._class_colours = class_colours(kind) if self._side_colours else {}

    def card(self, explanation: PlainExplanation, marked_words: Mapping[int, Sequence[PlainWord]]) -> Card:
        sentences = explanation.texts
        if sentences is None:
            sentences = [f"[sentence {index}]" for index in range(len(explanation.scores))]
        remarks = [self._prediction(explanation)]
        if explanation.expected is not None and not explanation.is_score:
            remarks.append((f"Expected {explanation.expected:.1f}", [], ""))
        if explanation.true_label is not None:
            remarks.append(self._truth(explanation))
        if explanation.has_evidence and explanation.explained != explanation.guess:
            remarks.append(("Explaining", [self._badge(explanation.explained)], ""))
        marks = self._marks(explanation, marked_words)
        return card(explanation.id, remarks, sentences, explanation.paragraph_starts, marks)

    def _prediction(self, explanation: PlainExplanation) -> Remark:
        guess = explanation.guess
        if not explanation.has_evidence:
            return "No label: the model knows nothing in this document", [], ""
        words = "Declined. Best guess" if explanation.is_declined else "Predicted"
        if explanation.is_multi_label:
            chances = explanation.probabilities
            badges = [self._badge(label, chance(chances[label])) for label in guess]
            return words if badges else f"{words}: none of the labels", badges, ""
        if explanation.probability is None:
            return words, [self._score_badge(guess)], ""
        return words, [self._badge(guess, chance(explanation.probability))], ""

    def _truth(self, explanation: PlainExplanation) -> Remark:
        truth = explanation.true_label
        if explanation.is_score:
            miss = "" if explanation.label is None else f"off by {abs(explanation.label - truth):.3g}"
            return "True score", [self._score_badge(truth, miss)], ""
        outcome = "wrong" if explanation.is_mistake else "right" if truth == explanation.label else ""
        if explanation.is_multi_label:
            return "True labels" if truth else "True labels: none", list(map(self._badge, truth)), outcome
        return "True rating" if explanation.is_rating else "True label", [self._badge(truth)], outcome

    def _badge(self, label: Any, figure: str = "") -> Badge:
        return str(label), self._class_colours.get(label, GREY), figure

    def _score_badge(self, score: float, figure: str = "") -> Badge:
        step = self._classes[min(bisect(self._classes, score), len(self._classes) - 1)]
        return f"{score:.12g}", self._class_colours[step], figure

    def _marks(self, explanation: PlainExplanation, marked_words: Mapping[int, Sequence[PlainWord]]) -> list[Mark]:
        """A tag says in words what colour alone would. The header names the class that the untagged speak for."""
        is_rating = explanation.is_rating
        is_multi_label = explanation.is_multi_label
        marks: dict[int, Mark] = {}
        for index, _, score, side, is_against in explanation.reasons:
            name = self._sides[side]
            tag = ARROWS[name] if is_rating else str(name) if is_against or is_multi_label else ""
            colour = self._side_colours.get(name, GREY if is_against else BLUE)
            if index in marks:  # It shows several labels, and has the colour and the score of the strongest.
                tag = f"{marks[index][3]}, {tag}"
                colour = self._side_colours.get(explanation.speaks_for(index), BLUE)
                score = explanation.scores.item(index)  # noqa: PLW2901
            edges = [edge for word in marked_words[index] for edge in word[1:3]]
            marks[index] = index, "against" if is_against else "for", colour, tag, round(score, 2), edges
        return list(marks.values())
