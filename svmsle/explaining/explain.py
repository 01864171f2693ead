"""From a judgement of some documents to their explanations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from svmsle.data.classes import Classes, Targets, are_right, has_label
from svmsle.errors import InputError, abridged
from svmsle.explaining.columns import ExplanationColumns, Reasons
from svmsle.explaining.explanation import PlainExplanation
from svmsle.explaining.sentences import choose_for_codes, choose_sentences
from svmsle.explaining.words import TokenScorer
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Ids, Vector


def target_to_explain(classes: Classes, label: Any) -> int | None:
    """The number of the class that a user asks about, if any."""
    if label is None:
        return None
    if classes.are_scores:
        raise InputError("this model predicts a number, so it has no class to explain")
    (target,) = Classes.targets(classes, [label]).tolist()
    if target < 0:
        raise InputError(f"the label {label!r} is not one of the model's classes: {abridged(classes.names)}")
    return target


def explain(
    classifier: Classifier,
    judgement: Judgement,
    ids: Sequence[Any],
    truth: Targets | None = None,
    target: int | None = None,
    record: type[PlainExplanation] = PlainExplanation,
    *,
    exact_scores: Vector | None = None,
    min_precision: float | None = None,
) -> Iterator[PlainExplanation]:
    """A record for each row of `explain_as_columns`."""
    return explain_as_columns(classifier, judgement, ids, truth, target, exact_scores, min_precision).records(record)


def explain_as_columns(
    classifier: Classifier,
    judgement: Judgement,
    ids: Sequence[Any],
    truth: Targets | None = None,
    target: int | None = None,
    exact_scores: Vector | None = None,
    min_precision: float | None = None,
) -> ExplanationColumns:
    """Explain each predicted class, or else the class `target`. `truth` is negative where it is not known.

    Where the labels are scores, `exact_scores` are the true ones, with NaN where those are not known.
    """
    kind = classifier.kind
    classes = kind.classes
    predictions = judgement.predictions
    explained = predictions.labels if target is None else np.full(len(ids), target)
    sides, scores, sentence_sides, reasons = _reasons(classifier, judgement, explained)

    answers = predictions.answers_at(min_precision)
    guesses = kind.named(predictions.answers, predictions.probabilities)
    nowhere = np.zeros(len(ids), np.bool_)
    is_withheld = nowhere if min_precision is None else ~has_label(answers)
    is_counted = nowhere if truth is None else has_label(truth) & ~is_withheld
    is_mistake = nowhere if truth is None or classes.are_scores else is_counted & ~are_right(answers, truth)
    true_labels = [None] * len(ids) if truth is None else classes.named(truth)
    if exact_scores is not None:
        true_labels = np.where(np.isnan(exact_scores), None, exact_scores).tolist()  # type: ignore[call-overload]
    has_class = nowhere if classes.are_scores else predictions.has_evidence
    expected = kind.expected(predictions.probabilities)

    return ExplanationColumns(
        kind=kind,
        documents=judgement.documents,
        ids=ids,
        answers=answers,
        labels=guesses if min_precision is None else classes.named(answers),
        guesses=guesses,
        explained=guesses if target is None else [classes.names[target]] * len(ids),
        true_labels=true_labels,
        margins=np.where(has_class, predictions.margins, np.nan),
        confidences=np.where(has_class, predictions.confidences, np.nan),
        expected=np.where(predictions.has_evidence, np.nan if expected is None else expected, np.nan),
        probabilities=predictions.probabilities,
        has_evidence=predictions.has_evidence,
        is_withheld=is_withheld,
        is_counted=is_counted,
        is_mistake=is_mistake,
        sides=sides,
        offsets=judgement.scores.offsets,
        scores=scores,
        sentence_sides=sentence_sides,
        reasons=reasons,
        token_scorer=TokenScorer(classifier, judgement.documents, sentence_sides),
    )


def _reasons(classifier: Classifier, judgement: Judgement, explained: Targets) -> tuple[Ids, Vector, Ids, Reasons]:
    """Each document's side, each sentence's score for it, the side that each sentence takes, and the reasons."""
    offsets = judgement.scores.offsets
    if classifier.classes.are_codes:
        wanted = explained > 0 if explained.ndim == 2 else explained[:, None] == np.arange(len(classifier.classes))
        chosen, shows, code_scores = choose_for_codes(classifier, judgement, wanted)
        sentence_sides = chosen.rivals
        sentences, sides = np.nonzero(shows)
        scores = code_scores[shows]
    else:
        chosen = choose_sentences(classifier, judgement, explained)
        sentence_sides = np.where(chosen.opposes, chosen.rivals, chosen.sides.repeat(offsets[1:] - offsets[:-1]))
        (sentences,) = (chosen.supports | chosen.opposes).nonzero()
        sides = sentence_sides[sentences]
        scores = np.where(chosen.opposes, chosen.rival_scores, chosen.scores)[sentences]
    documents = offsets.searchsorted(sentences, side="right") - 1
    reasons = Reasons(documents, sentences, sentences - offsets[documents], sides, scores, chosen.opposes[sentences])
    return chosen.sides, chosen.scores, sentence_sides, reasons
