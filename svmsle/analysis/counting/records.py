"""What counting is given, and what it finds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from svmsle.analysis.grouping import Grouping
from svmsle.data.classes import Targets
from svmsle.data.partly_labelled import Sampling
from svmsle.runtime.arrays import Ids, Vector


class CountedRows(NamedTuple):
    """What a table says of each row beside its text. Rows of one of the `units` are not independent."""

    targets: Targets
    exact_scores: Vector | None = None
    selection: Sampling | None = None
    units: Ids | None = None
    grouping: Grouping | None = None


class Share(NamedTuple):
    """A `group` of None is the whole table. An uncorrected share has None for `low` and `high`."""

    group: Any
    label: Any
    share: float
    low: float | None
    high: float | None
    documents: int
    labelled: int


class Mean(NamedTuple):
    group: Any
    mean: float
    low: float | None
    high: float | None
    documents: int
    labelled: int


class Difference(NamedTuple):
    """A group's share less that of the group `against`. A `label` of None is the mean rating."""

    group: Any
    against: Any
    label: Any
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimates:
    """`notes` say how the figures were made and what they are for, and `warnings` why they may be wrong."""

    shares: list[Share]
    means: list[Mean]
    differences: list[Difference]
    notes: list[str]
    warnings: list[str]

    @property
    def is_corrected(self) -> bool:
        """Whether the whole table's figures are. A group's own interval tells for that group."""
        return (self.shares or self.means)[0].low is not None

    @property
    def has_groups(self) -> bool:
        return (self.shares or self.means)[-1].group is not None
