"""From a judgement of some documents to a record for each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from svmsle.data.classes import Targets
from svmsle.data.documents import TextDocuments, sentences_of
from svmsle.explaining.explanation import Explanation
from svmsle.explaining.sentences import choose_for_codes, choose_sentences
from svmsle.explaining.words import TokenScorer
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Mask, Offsets, Vector
from svmsle.runtime.ranges import offsets_of, places


def explain(
    classifier: Classifier,
    judgement: Judgement,
    ids: Sequence[Any],
    truth: Targets | None = None,
    target: int | None = None,
    record: type[Explanation] = Explanation,
    *,
    exact_scores: Vector | None = None,
    min_precision: float | None = None,
) -> Iterator[Explanation]:
    """Explain each predicted class, or else the class `target`. `truth` is negative where it is not known.

    Where the labels are scores, `exact_scores` are the true ones, with NaN where those are not known.

    The records are made as they are taken. A caller that keeps none spares Python much collecting of garbage.
    """
    documents = judgement.documents
    predictions = judgement.predictions
    offsets = judgement.scores.offsets
    explained = predictions.labels if target is None else np.full(len(ids), target)
    shown: Iterator[Any] = repeat(None)
    if classifier.classes.are_codes:
        wanted = explained > 0 if target is None else explained[:, None] == np.arange(len(classifier.classes))
        chosen, shows, scores = choose_for_codes(classifier, judgement, wanted)
        shown = _shown(shows, scores, offsets)
    else:
        chosen = choose_sentences(classifier, judgement, explained)

    kind = classifier.kind
    guesses = kind.named(predictions.answers, predictions.probabilities)
    labels = guesses if min_precision is None else kind.classes.named(predictions.answers_at(min_precision))
    explained_labels = guesses if target is None else [classifier.classes.names[target]] * len(ids)
    true_labels = [None] * len(ids) if truth is None else classifier.classes.named(truth)
    if exact_scores is not None:
        true_labels = _where(~np.isnan(exact_scores), exact_scores)
    has_evidence = predictions.has_evidence.tolist()
    has_class = predictions.has_evidence & (not kind.classes.are_scores)
    margins = _where(has_class, predictions.margins)
    confidences = _where(has_class, predictions.confidences)
    expected = kind.expected(predictions.probabilities)
    expectations = [None] * len(ids) if expected is None else _where(predictions.has_evidence, expected)
    texts = sentences_of(documents)
    extractions = _indexes(chosen.supports, offsets)
    oppositions = _indexes(chosen.opposes, offsets)
    is_text = isinstance(documents, TextDocuments)
    starts_paragraph = documents.texts.paragraph_starts if is_text else np.zeros(0, np.bool_)  # type: ignore[union-attr]
    token_scorer = TokenScorer(classifier, documents)

    for row, (start, stop) in enumerate(pairwise(offsets.tolist())):
        yield record(
            id=ids[row],
            label=labels[row],
            guess=guesses[row],
            expected=expectations[row],
            margin=margins[row],
            probability=confidences[row],
            has_evidence=has_evidence[row],
            explained=explained_labels[row],
            texts=texts[row],
            extraction=next(extractions),
            opposition=next(oppositions),
            scores=chosen.scores[start:stop],
            true_label=true_labels[row],
            _kind=kind,
            _probabilities=predictions.probabilities[row],
            _side=chosen.sides.item(row),
            _rivals=chosen.rivals[start:stop],
            _rival_scores=chosen.rival_scores[start:stop],
            _starts_paragraph=starts_paragraph[start:stop],
            _token_scores=token_scorer,
            _first_sentence=start,
            _shown=next(shown),
        )


def _where(is_known: Mask, values: Vector) -> list[Any]:
    return np.where(is_known, values, None).tolist()  # type: ignore[call-overload]


def _indexes(chosen: Mask, offsets: Offsets) -> Iterator[list[int]]:
    """The indexes of each document's chosen sentences."""
    indexes = places(offsets)[chosen].tolist()
    return (indexes[start:stop] for start, stop in pairwise(offsets_of(chosen)[offsets].tolist()))


def _shown(shows: Mask, scores: Vector, offsets: Offsets) -> Iterator[list[tuple[int, int, float]]]:
    sentences, codes = np.nonzero(shows)
    found = list(zip(places(offsets)[sentences].tolist(), codes.tolist(), scores[shows].tolist(), strict=True))
    return (found[start:stop] for start, stop in pairwise(sentences.searchsorted(offsets).tolist()))
