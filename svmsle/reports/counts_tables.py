"""Counts as JSON, and as the columns of one table."""

from typing import Any

from svmsle.analysis.counting.records import Estimates
from svmsle.reports.tables import Columns

_FRACTIONS = ("share", "mean", "low", "high", "difference", "difference_low", "difference_high")
COLUMN_TYPES: dict[str, type] = dict.fromkeys(_FRACTIONS, float)


def as_json(estimates: Estimates) -> dict[str, Any]:
    return {
        "shares": [share._asdict() for share in estimates.shares],
        "means": [mean._asdict() for mean in estimates.means],
        "differences": [difference._asdict() for difference in estimates.differences],
        "corrected": estimates.is_corrected,
        "notes": estimates.notes,
        "warnings": estimates.warnings,
    }


def as_columns(estimates: Estimates) -> Columns:
    """A row for each share and each mean, with its difference from another group if it has one."""
    names = ["group", "label", "share", *(["mean"] if estimates.means else []), "low", "high", "documents", "labelled"]
    rows = [share._asdict() for share in estimates.shares] + [mean._asdict() for mean in estimates.means]
    columns: Columns = {name: [row.get(name) for row in rows] for name in names}
    columns["corrected"] = [row["low"] is not None for row in rows]
    if estimates.differences:
        difference_of = {(found.group, found.label): found._asdict() for found in estimates.differences}
        differences = [difference_of.get((row["group"], row.get("label")), {}) for row in rows]
        headings = {
            "against": "against",
            "difference": "difference",
            "low": "difference_low",
            "high": "difference_high",
        }
        for field, heading in headings.items():
            columns[heading] = [difference.get(field) for difference in differences]
    return columns
