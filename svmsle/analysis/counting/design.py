"""How the labelled rows sample a table: which of them correct the predictions, and for which rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmsle.analysis.counting import randomness
from svmsle.analysis.counting.correction import Sample
from svmsle.analysis.counting.predicting import Predicted
from svmsle.analysis.counting.quantities import unused_name
from svmsle.analysis.counting.records import CountedRows
from svmsle.analysis.grouping import BLANK_GROUP
from svmsle.data.classes import is_unlabelled
from svmsle.errors import InputError
from svmsle.runtime.arrays import Ids, Mask, Vector

# With fewer labels, a group shares the correction of other small ones in the whole table's figures.
_FEWEST_IN_STRATUM = 10


@dataclass(frozen=True, eq=False)
class Design:
    """Of the rows that have a text, which are those at `kept`. With no grouping, `group_names` is empty."""

    kept: Ids
    sample: Sample
    is_random: Mask
    units: Ids
    groups: Ids
    group_names: list[Any]
    has_blank_group: bool

    @classmethod
    def of(cls, rows: CountedRows, predicted: Predicted) -> Design:
        kept = np.flatnonzero(predicted.has_text)
        if not len(kept):
            raise InputError("no document has any text")
        is_labelled = ~is_unlabelled(rows.targets)[kept]
        is_seen = predicted.is_seen[kept]
        if is_labelled.all():  # Nothing is left to predict, so it does not matter how they came to be labelled.
            is_random = is_labelled
            is_seen = ~is_labelled
        else:
            is_random = is_labelled if rows.selection is None else rows.selection.is_random[kept]
        sample = Sample(is_labelled & is_random & ~is_seen, is_labelled, is_seen, predicted.fingerprints[kept])

        groups = np.zeros(len(kept), np.int64)
        values = []
        if rows.grouping is not None:
            used, groups = np.unique(rows.grouping.numbers[kept], return_inverse=True)
            values = [rows.grouping.values[number] for number in used]
        return cls(
            kept=kept,
            sample=sample,
            is_random=is_random,
            units=np.arange(len(kept)) if rows.units is None else rows.units[kept],
            groups=groups,
            # In the results, None is the whole table.
            group_names=[unused_name(BLANK_GROUP, values) if value is None else value for value in values],
            has_blank_group=None in values,
        )

    @property
    def whole(self) -> Ids:
        """Every row in one group."""
        return np.zeros_like(self.groups)

    @cached_property
    def strata(self) -> Ids:
        """For the whole table's figures, which are then the groups' own weighted by their sizes.

        That keeps them right where each group was sampled at its own rate.
        """
        sampled = np.bincount(self.groups, self.sample.is_sampled)
        is_small = sampled < _FEWEST_IN_STRATUM
        pool = len(sampled) if sampled[is_small].any() else sampled.argmax()
        return np.where(is_small[self.groups], pool, self.groups)

    def signs_of_bias(self, probabilities: Vector) -> randomness.SignsOfBias:
        is_unseen = ~self.sample.is_seen
        return randomness.signs_of_bias(
            is_sampled=self.sample.is_sampled[is_unseen],
            predicted=probabilities[self.kept[is_unseen]],
            units=self.units[is_unseen],
            groups=self.groups[is_unseen],
            group_names=self.group_names,
            strata=self.strata[is_unseen],
        )

    def labelled(self, groups: Ids) -> Ids:
        """How many labels each group's figures rest on. With none, they are uncorrected."""
        sizes = np.bincount(groups)
        sampled = np.bincount(groups[self.sample.is_sampled], minlength=len(sizes))
        known = np.bincount(groups[self.sample.is_seen & self.sample.is_labelled], minlength=len(sizes))
        return np.where(known == sizes, sizes, sampled)
