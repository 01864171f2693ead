"""Labels that would train a model, but probably not the one that was meant."""

import re
import warnings
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Classes, Targets
from svmsle.data.codes import cell_that_lists
from svmsle.data.labels import MISSING_MARKS, label_key
from svmsle.data.steps import MOST_RATINGS
from svmsle.errors import DataWarning, InputError, abridged
from svmsle.runtime.arrays import Mask, Vector

# With fewer documents than this, a class cannot be in each held-out fold.
_FEW = 5
# A misspelling is at least this many times rarer than the right spelling.
_TYPO_RARITY = 20
# Surveys write these for "don't know" and "refused".
_MISSING_CODE = re.compile(r"-\d+|9+[78]?")


class Wording(NamedTuple):
    """How a file's or Python's user is told of documents, and of what to do."""

    subject: str
    documents: Callable[[Mask], str]
    listing_classes: str
    leaving_out: str
    as_ratings: str
    as_codes: str


def check_labels(classes: Classes, targets: Targets, ordinal: bool, wording: Wording, are_listed: bool) -> None:
    """Refuse ids and slips, and warn of what is doubtful. Classes that the user listed are meant."""
    names = classes.names
    counts = classes.counts(targets).astype(np.int64)

    def with_documents(suspects: list[int]) -> str:
        shown = [
            f"{names[target]!r} in {wording.documents(classes.having(targets, target))}" for target in suspects[:_FEW]
        ]
        return "; ".join(shown) + (f"; and {len(suspects) - _FEW:,} more" if len(suspects) > _FEW else "")

    def warn(message: str) -> None:
        warnings.warn(wording.subject + message, DataWarning, stacklevel=5)

    if not are_listed:
        if not classes.are_codes and (joined := cell_that_lists(names)):
            raise InputError(
                f"a cell lists several labels: {with_documents([names.index(joined)])}; "
                f"{wording.as_codes} or, if that is one class, {wording.listing_classes}"
            )
        if len(names) > MOST_RATINGS and _are_numbers(names) and any(name % 1 for name in names):
            raise InputError(
                f"the labels are {len(names):,} numbers with fractions, so they look like continuous scores and not "
                f"like classes; to predict a number, {wording.as_ratings}"
            )
        _refuse_ids(names, len(targets) if classes.are_codes else int(counts.sum()))
        if ordinal and (codes := off_the_scale(names, counts)):
            raise InputError(
                f"a rating is far off the scale, like a code for no answer: {with_documents(codes)}; "
                f"{wording.leaving_out} or, if it is meant, {wording.listing_classes}"
            )
        if not ordinal and (slips := misspelt(names, counts)):
            raise InputError(
                f"a label looks like a slip and not like a class: {with_documents(slips)}; "
                f"correct it, or {wording.listing_classes}"
            )
        if marks := [target for target, name in enumerate(names) if label_key(name) in MISSING_MARKS]:
            warn(f"{with_documents(marks)} is taken for a class; if it means no label, {wording.leaving_out}")
    tiny = np.flatnonzero((counts < _FEW) & (counts.max() >= _FEW * counts)).tolist()
    if tiny and (len(names) > 2 or classes.are_codes) and not ordinal:
        warn(f"a class has too few documents to be learnt well: {with_documents(tiny)}")
    if _are_numbers(names) and not ordinal and not classes.are_codes:
        warn(f"the labels are {len(names)} numbers; if they are ratings, {wording.as_ratings}")


def check_scores(scores: Vector, wording: Wording) -> None:
    """Refuse a code for no answer, which lies far beyond all the scores that are no such code."""
    values = np.unique(scores[~np.isnan(scores)])
    is_code = np.array([bool(_MISSING_CODE.fullmatch(str(label_key(value)))) for value in values.tolist()])
    is_code[2:-2] = False
    low, high = values[~is_code][[0, -1]]
    if len(codes := values[np.maximum(low - values, values - high) > (high - low) / 2]):
        raise InputError(
            f"a score is far off the scale, like a code for no answer: {codes[0]:g} in "
            f"{wording.documents(scores == codes[0])}; make it blank, or leave those documents out"
        )


def misspelt(names: Sequence[Any], counts: Sequence[int] | Targets) -> list[int]:
    """The small classes that are nearly spelt as a large one is."""
    spellings = [str(name).casefold() for name in names]
    slips = []
    for target, count in enumerate(counts):
        if len(names) == 2 and count > 2:  # Such as a rare `type B` beside `type A`.
            continue
        large = (other for other, size in zip(spellings, counts, strict=True) if size >= _TYPO_RARITY * count)
        if any(_is_misspelling(spellings[target], other) for other in large):
            slips.append(target)
    return slips


def off_the_scale(ratings: Sequence[Any], counts: Sequence[int] | Targets) -> list[int]:
    """The ratings that a wide gap parts from the scale, such as 55 or -99 beside 1 to 5."""
    if not _are_numbers(ratings):
        return []
    values = np.array(ratings, float)
    steps = np.diff(values)
    is_gap = steps > 3 * np.quantile(steps, 0.5, method="lower")
    stretches = np.cumulative_sum(is_gap, include_initial=True)
    documents = np.bincount(stretches, counts)
    lengths = np.bincount(stretches)
    scale = values[stretches == np.lexsort((documents, lengths))[-1]]

    is_code = np.array([bool(_MISSING_CODE.fullmatch(str(label_key(rating)))) for rating in ratings])
    is_far = np.abs(values - scale.mean()) > 4 * np.ptp(scale)
    is_rare = (documents[stretches] < _FEW) & (_TYPO_RARITY * documents[stretches] < documents.sum())
    # Otherwise, many rows beyond a gap are the other end of a lopsided scale.
    is_off = ~np.isin(values, scale) & (is_rare | ((is_code | is_far) & (len(scale) > 2)))
    is_off[0] |= values[0] < 0 < values[1] and len(values) > 3  # Such as -1 beside 1 to 5.
    return np.flatnonzero(is_off).tolist()


def _refuse_ids(names: Sequence[Any], labelled: int) -> None:
    if len(names) > max(_FEW, labelled / 2):
        raise InputError(
            f"the labels have {len(names):,} different values in {labelled:,} documents ({abridged(names, 3)}), "
            "so they look like ids, texts or continuous measurements and not like classes; scores need --ordinal"
        )


def _are_numbers(names: Sequence[Any]) -> bool:
    return len(names) > 2 and not any(isinstance(name, str) for name in names)


def _is_misspelling(name: str, other: str) -> bool:
    """Not so for a name with a prefix or a number of its own, such as `unhappy` or `topic 2`."""
    same_numbers = re.findall(r"\d+", name) == re.findall(r"\d+", other)
    return same_numbers and abs(len(name) - len(other)) <= 1 and SequenceMatcher(None, name, other).ratio() >= 0.8
