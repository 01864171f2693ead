"""Warnings of what a reader of the accuracy alone would miss."""

import warnings
from collections.abc import Iterator
from itertools import compress
from typing import Any

from svmsle.analysis.metrics import Evaluation
from svmsle.data.classes import Classes, Targets
from svmsle.errors import DataWarning, abridged


def warn_of_caveats(evaluation: Evaluation, documents: str = "documents") -> None:
    """`documents` is what to call the ones that were measured."""
    for caveat in _caveats(evaluation, documents):
        warnings.warn(caveat, DataWarning, stacklevel=2)


def warn_of_unpredicted(classes: Classes, truth: Targets, predicted: Targets, documents: str) -> None:
    """The one caveat that needs no evaluation, which takes too long for a Python caller's every `fit`."""
    is_missed = (classes.counts(truth) > 0) & (classes.counts(predicted) == 0)
    if is_missed.any() and not classes.are_scores:
        warnings.warn(_never_predicted(list(compress(classes.names, is_missed)), documents), DataWarning, stacklevel=3)


def _caveats(evaluation: Evaluation, documents: str) -> Iterator[str]:
    def no_better_than(rival: str) -> str:
        return f"on the {documents}, the model does no better than {rival}, as far as they can show"

    if evaluation.is_of_scores:
        if evaluation.numbers and not evaluation.numbers.beats_constant:
            yield no_better_than("a constant")
        return
    if unanswered := int(evaluation.unanswered.sum()):
        ratings = ", and are left out of the error and kappa" if evaluation.kappa else ""
        yield (
            f"{unanswered:,} of {evaluation.documents:,} {documents} got no label, since they have no evidence "
            f"(nothing that the model knows); they count as mistakes{ratings}"
        )
    if absent := [name for name, scores in evaluation.classes.items() if not scores.documents]:
        yield f"the figures say nothing of {abridged(absent)}, which none of the {documents} has as its label"
    if missed := [name for name, scores in evaluation.classes.items() if scores.documents and not scores.predicted]:
        yield _never_predicted(missed, documents)
    if evaluation.means:
        if not evaluation.beats_commonest:
            yield no_better_than("guessing")
    elif evaluation.commonest_share < 1:
        guessing = f"always answering the commonest class ({evaluation.commonest}, {evaluation.commonest_share:.1%})"
        if not evaluation.beats_commonest:
            yield no_better_than(guessing)
        elif evaluation.accuracy.value <= evaluation.commonest_share:
            yield f"accuracy is no better than {guessing}, but the model finds rarer classes; judge it by F1"


def _never_predicted(names: list[Any], documents: str) -> str:
    return f"the model never predicted {abridged(names)} for the {documents}, though some have that label"
