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
) -> Iterator[Explanation]:
    """Explain each predicted class, or else the class `target`. `truth` is negative where it is not known.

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

    labels = classifier.classes.named(predictions.answers)
    explained_labels = labels if target is None else [classifier.classes.names[target]] * len(ids)
    true_labels = [None] * len(ids) if truth is None else classifier.classes.named(truth)
    has_evidence = predictions.has_evidence.tolist()
    margins = predictions.margins.tolist()
    confidences = predictions.confidences.tolist()
    texts = sentences_of(documents)
    extractions = _indexes(chosen.supports, offsets)
    oppositions = _indexes(chosen.opposes, offsets)
    is_text = isinstance(documents, TextDocuments)
    starts_paragraph = documents.texts.paragraph_starts if is_text else np.zeros(0, np.bool_)  # type: ignore[union-attr]
    token_scorer = TokenScorer(classifier, documents)
    kind = classifier.kind

    for row, (start, stop) in enumerate(pairwise(offsets.tolist())):
        yield record(
            id=ids[row],
            label=labels[row],
            margin=margins[row] if has_evidence[row] else None,
            probability=confidences[row] if has_evidence[row] else None,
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


def _indexes(chosen: Mask, offsets: Offsets) -> Iterator[list[int]]:
    """The indexes of each document's chosen sentences."""
    indexes = places(offsets)[chosen].tolist()
    return (indexes[start:stop] for start, stop in pairwise(offsets_of(chosen)[offsets].tolist()))


def _shown(shows: Mask, scores: Vector, offsets: Offsets) -> Iterator[list[tuple[int, int, float]]]:
    sentences, codes = np.nonzero(shows)
    found = list(zip(places(offsets)[sentences].tolist(), codes.tolist(), scores[shows].tolist(), strict=True))
    return (found[start:stop] for start, stop in pairwise(sentences.searchsorted(offsets).tolist()))
