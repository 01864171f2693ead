"""What to tune an encoder on: short texts whole, and the sentences that a model extracts from long ones."""

from itertools import chain, pairwise
from math import ceil

import numpy as np

from svmsle.data.classes import Targets
from svmsle.data.documents import TextDocuments
from svmsle.data.examples import Examples
from svmsle.engine.settings import Mode
from svmsle.features.encoders.lessons import Lessons
from svmsle.model.scores import ModelScores
from svmsle.runtime.arrays import Mask, Vector
from svmsle.runtime.ranges import sample_of
from svmsle.training.class_names import names_as_texts
from svmsle.training.plans import Plan
from svmsle.training.presets import Learner
from svmsle.training.runs import Keep, run

# Texts that average more sentences are long. No passage has more, which bounds the memory of a step.
_SHORT_TEXT = 8
_LONGEST_SENTENCE = 400
_EPOCHS = 6
# Some extracted sentences are wrong, and more epochs would learn those by heart.
_EXTRACTION_EPOCHS = 1
# A text gives its best sentences and its poorest, up to so many and up to this share of its sentences for each.
_BEST = 5
_POOREST = 3
_MOST_SHARE = 0.25


def lessons_for(plan: Plan, examples: Examples) -> Lessons:
    """Only the labelled examples teach. There is one more class than they have, for passages that are of none."""
    examples = examples.labelled()
    scores_sentences = plan.preset.learner is not Learner.FLAT and plan.settings.mode != Mode.FLAT
    if scores_sentences and np.mean(np.diff(examples.documents.offsets)) > _SHORT_TEXT:
        teacher = run(plan, examples, None, Keep.NONE)
        return _extractions(plan, teacher.examples, teacher.rounds[-1].training)
    return _whole_texts(examples)


def _whole_texts(examples: Examples) -> Lessons:
    passages = [[text[place] for place in sample_of(len(text), _SHORT_TEXT)] for text in _texts(examples)]
    marks = examples.classes.presence(examples.targets)
    weights = _document_weights(examples)
    names = names_as_texts(examples.classes) or []
    # Each name is one more example of its class.
    return _lessons(
        passages + names,
        np.vstack([marks, np.eye(len(names), len(examples.classes), dtype=np.bool_)]),
        np.concatenate([weights, np.full(len(names), weights.mean())]),
        _EPOCHS,
        names,
    )


def _extractions(plan: Plan, examples: Examples, scores: ModelScores) -> Lessons:
    """The best sentences for a document's label take that label, and the poorest take none."""
    kind = plan.kind
    relevance = kind.support(scores.polar) + kind.subjectivity(scores.subjective)
    if examples.rationales is not None:  # What readers marked comes first.
        relevance += (np.ptp(relevance) + 1) * examples.rationales.reshape(len(relevance), -1)
    if examples.boilerplate is not None:
        relevance[examples.boilerplate] = -np.inf
    has_side = kind.sides_present(examples.targets, scores.margins)
    if plan.absent_side is not None:  # No sentence shows it, so its documents have only sentences of no class.
        has_side[:, plan.absent_side] = False

    passages = []
    marks: list[Mask] = []
    sources = []
    for row, (text, (start, stop)) in enumerate(zip(_texts(examples), pairwise(scores.offsets), strict=True)):
        found = _extraction(relevance[start:stop], has_side[row], len(examples.classes), examples.targets[row])
        passages += [[text[place]] for place in found]
        marks += found.values()
        sources += [row] * len(found)
    names = names_as_texts(examples.classes) or []
    return _lessons(passages, np.array(marks), _document_weights(examples)[sources], _EXTRACTION_EPOCHS, names)


def _extraction(relevance: Vector, has_side: Mask, classes: int, target: Targets) -> dict[int, Mask]:
    """The places of one document's chosen sentences, and for each a flag for every class."""
    most = ceil(_MOST_SHARE * len(relevance))
    sides = np.flatnonzero(has_side)
    if len(sides):
        blanks = np.argsort(relevance[:, sides].max(axis=1), kind="stable")[: min(_POOREST, most)]
    else:  # Those that most seem to have a class teach most.
        blanks = np.argsort(-relevance.max(axis=1), kind="stable")[: min(_BEST, most)]
    found = {place: np.zeros(classes, np.bool_) for place in blanks.tolist()}
    for side in sides.tolist():
        for place in np.argsort(-relevance[:, side], kind="stable")[: min(_BEST, most)].tolist():
            # Each code is a side of its own, while many ratings share one.
            found.setdefault(place, np.zeros(classes, np.bool_))[side if target.ndim else target] = True
    return found


def _lessons(passages: list[list[str]], marks: Mask, weights: Vector, epochs: int, names: list[list[str]]) -> Lessons:
    """From a flag for each passage and class. Empty passages are left out."""
    kept = np.flatnonzero(list(map(len, passages)))
    marks = marks[kept]
    if (is_blank := ~marks.any(axis=1)).any():
        marks = np.column_stack([marks, is_blank])
    return Lessons(
        passages=[[sentence[:_LONGEST_SENTENCE] for sentence in passages[row]] for row in kept],
        shares=marks / marks.sum(axis=1, keepdims=True),
        weights=weights[kept],
        epochs=epochs,
        names=list(chain(*names)),
    )


def _document_weights(examples: Examples) -> Vector:
    """Rare classes weigh more. To even them fully would make the steps erratic."""
    weights = examples.with_repeats_as_one().relative_weights()
    if examples.classes.are_codes:
        return weights
    return weights / np.sqrt(np.bincount(examples.targets, weights))[examples.targets]


def _texts(examples: Examples) -> list[list[str]]:
    assert isinstance(examples.documents, TextDocuments)
    return list(examples.documents.texts.sentences)
