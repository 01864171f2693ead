"""Read a folder of parts, as Spark, Dask and pyarrow write it, as one table.

Each part is read as a file by itself would be. `pyarrow.dataset` would read the label 1.10 as 1.1, and drop any
column that the first part lacks.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from svmsle.formats.detection import format_by_name
from svmsle.formats.input_file import open_input
from svmsle.formats.tables.columns import ColumnNames, choose_columns
from svmsle.formats.tables.opening import open_table
from svmsle.formats.tables.table import Table

_PART = re.compile(r"([^/=]*=[^/]*/)+[^/]+|part[-.]\d[^/]*")
_PART_OF_NAMED_FOLDER = re.compile(r"([^/=]*=[^/]*/)*[^/]+")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parts_among(folder: Path, files: list[str]) -> list[str]:
    """Empty for a folder of anything else."""
    parts = [file for file in files if "/_" not in f"/{file}"]
    pattern = _PART_OF_NAMED_FOLDER if format_by_name(folder) else _PART
    if all(map(format_by_name, parts)) and all(map(pattern.fullmatch, parts)):
        return [part for part in parts if (folder / part).stat().st_size]
    return []


def _partitions(part: str) -> dict[str, str | None]:
    """The columns that are kept in the names of folders, as in `label=pos/part-0.parquet`."""
    pairs = [unquote(name).split("=", 1) for name in Path(part).parent.parts]
    return {name: None if value == _NO_PARTITION else value for name, value in pairs}


def open_parts(folder: Path, parts: list[str], column_names: ColumnNames) -> Table:
    """Rows are counted through all the parts. A part's cells are blank in a column that only others have."""

    wanted = column_names.wanted
    texts_alone = ColumnNames(column_names.text_columns, remembered_text_columns=column_names.remembered_text_columns)
    done = 0.0

    def tables() -> Iterator[tuple[str, Table]]:
        nonlocal done
        for index, part in enumerate(parts):
            done = index / len(parts)
            with open_input(folder / part, column_names.encoding) as input_file:
                yield part, open_table(input_file, wanted)

    def cells_by_name(names: list[str]) -> Iterator[list[object]]:
        for part, table in tables():
            present = [name for name in names if name in table.header]
            constants = _partitions(part)
            for _, cells in table.rows([table.header.index(name) for name in present] or [0]):
                found = constants | dict(zip(present, cells, strict=False))
                yield [found.get(name) for name in names]

    in_files: dict[str, None] = {}
    dotted: dict[str, None] = {}
    for part, table in tables():
        choose_columns(folder / part, table, texts_alone, labelled=False)  # Else a part's texts could pass for blank.
        in_files |= dict.fromkeys([*(table.header[place] for place in table.file_places), *_partitions(part)])
        dotted |= dict.fromkeys(name for name in table.header if name in wanted.names)
    header = list(in_files | dotted)
    return replace(
        table,
        header=header,
        file_places=range(len(in_files)),
        rows=lambda places: enumerate(cells_by_name([header[place] for place in places]), 1),
        progress=lambda: done,
        unit="row",
    )
