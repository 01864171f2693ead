"""Counts as JSON, and as the columns of one table."""

from typing import Any

from svmsle.analysis.counting.records import Estimates
from svmsle.reports.tables import Columns

_FRACTIONS = ("share", "mean", "low", "high", "difference", "difference_low", "difference_high")
COLUMN_TYPES: dict[str, type] = dict.fromkeys(_FRACTIONS, float)


def as_json(tally: Estimates) -> dict[str, Any]:
    return {
        "shares": [share._asdict() for share in tally.shares],
        "means": [mean._asdict() for mean in tally.means],
        "differences": [difference._asdict() for difference in tally.differences],
        "corrected": tally.is_corrected,
        "notes": tally.notes,
        "warnings": tally.warnings,
    }


def as_columns(tally: Estimates) -> Columns:
    """A row for each share and each mean, with its difference from another group if it has one."""
    names = ["group", "label", "share", *(["mean"] if tally.means else []), "low", "high", "documents", "labelled"]
    rows = [share._asdict() for share in tally.shares] + [mean._asdict() for mean in tally.means]
    columns: Columns = {name: [row.get(name) for row in rows] for name in names}
    columns["corrected"] = [row["low"] is not None for row in rows]
    if tally.differences:
        difference_of = {(found.group, found.label): found._asdict() for found in tally.differences}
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
