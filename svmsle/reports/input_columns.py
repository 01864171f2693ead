"""The input's own columns, in a table that we write."""

from collections.abc import Sequence

from svmsle.reports.table_columns import Cells, Column, Columns, Repeated


def beside_input(cells: Cells, others: Columns) -> dict[str, Column]:
    """Our columns and then the input's."""
    columns = dict(cells.columns)
    for heading, column in zip(input_headings(list(columns), list(others)), others.values(), strict=True):
        columns[heading] = column if cells.owners is None else Repeated(column, cells.owners)
    return columns


def input_headings(ours: Sequence[str], names: Sequence[str]) -> list[str]:
    """A column of the input whose name we use, in any case, gets `input_` in front."""
    used = {name.casefold() for name in ours}
    taken = used | {name.strip().casefold() for name in names}
    headings = []
    for name in names:
        heading = name
        if name.strip().casefold() in used:
            heading = name.strip()
            while heading.casefold() in taken:
                heading = f"input_{heading}"
            taken.add(heading.casefold())
        headings.append(heading)
    return headings
