"""The counts that Python callers get."""

from typing import Any

from svmsle.analysis.counting.records import Estimates
from svmsle.reports import counts_tables
from svmsle.reports.counts_terminal import counts_text


class Counts:
    """Shares and means with their 95% intervals. It prints as tables, and a notebook shows it as a chart.

    Attributes
    ----------
    shares : list
        Named tuples of `group`, `label`, `share`, `low`, `high`, `documents` and `labelled`. A `group` of None is
        the whole table. An uncorrected share has None for `low` and `high`.
    means : list
        For ratings, the same with `mean` in place of `label` and `share`.
    differences : list
        Named tuples of `group`, `against`, `label`, `difference`, `low` and `high`. A `label` of None is the mean.
    notes : list of str
        How the figures were made, and what they assume.
    warnings : list of str
        Signs that they may be wrong. Each is also raised as a `DataWarning`.
    """

    def __init__(self, estimates: Estimates) -> None:
        self._estimates = estimates
        self.shares = estimates.shares
        self.means = estimates.means
        self.differences = estimates.differences
        self.notes = estimates.notes
        self.warnings = estimates.warnings

    def to_frame(self) -> Any:
        """The table that `svmsle count` writes, with a row for each share and each mean. It needs pandas.

        Returns
        -------
        DataFrame
        """
        import pandas as pd

        columns = counts_tables.as_columns(self._estimates)
        # As objects, since a blank among whole numbers would turn wave 1 into 1.0.
        types = dict.fromkeys(["group", "label", "against"], object) | counts_tables.COLUMN_TYPES
        return pd.DataFrame({name: pd.Series(cells, dtype=types.get(name)) for name, cells in columns.items()})

    def to_dict(self) -> dict[str, Any]:
        """What `svmsle count --format json` writes.

        Returns
        -------
        dict
        """
        return counts_tables.as_json(self._estimates)

    def __repr__(self) -> str:
        return counts_text(self._estimates).rstrip()

    def _repr_html_(self) -> str:
        from svmsle.reports.counts_page import counts_chart  # Jinja is slow to import.

        return counts_chart(self._estimates)
