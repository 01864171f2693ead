"""Open a table of any format, in one file or in a folder of parts."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from svmsle.errors import FileError
from svmsle.formats.input_file import InputFile, open_input
from svmsle.formats.kinds import Kind, kind_by_name
from svmsle.formats.tables.delimited import open_delimited
from svmsle.formats.tables.fasttext import open_fasttext
from svmsle.formats.tables.json_records import open_json
from svmsle.formats.tables.table import Row, Table, Wanted

_PART_NAME = re.compile(r"part[-.]\d")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def open_table(input_file: InputFile, wanted: Wanted) -> Table:
    match input_file.kind:
        case Kind.JSON | Kind.JSON_LINES:
            return open_json(input_file, wanted)
        case Kind.FASTTEXT:
            return open_fasttext(input_file)
        case Kind.EXCEL:
            from svmsle.formats.tables.excel import open_excel

            return open_excel(input_file, wanted)
        case Kind.PARQUET:
            from svmsle.formats.tables.parquet import open_parquet

            return open_parquet(input_file, wanted)
        case _:
            return open_delimited(input_file, wanted)


def parts_among(folder: Path, files: list[str]) -> list[str]:
    """The files of a table that Spark, Dask or pyarrow wrote as a folder. Empty for any other folder."""
    parts = [file for file in files if not file.startswith("_") and "/_" not in file]
    if not all(map(kind_by_name, parts)):
        return []
    if any("/" in part and not _partitions(part) for part in parts):
        return []  # Class folders are not partitions.
    if kind_by_name(folder) or all(_PART_NAME.match(part) or _partitions(part) for part in parts):
        return [part for part in parts if os.path.getsize(folder / part)]
    return []


def _partitions(part: str) -> dict[str, str | None]:
    """The columns that are kept in the names of folders, as in `label=pos/part-0.parquet`."""
    pairs = [unquote(name).split("=", 1) for name in Path(part).parent.parts if "=" in name]
    return {name: None if value == _NO_PARTITION else value for name, value in pairs}


def open_parts(folder: Path, parts: list[str], wanted: Wanted, encoding: str | None) -> Table:
    """Rows are counted through all the parts. A part's cells are blank in a column that only others have."""
    in_files: dict[str, None] = {}
    dotted: dict[str, None] = {}
    for part in parts:
        with open_input(folder / part, encoding) as input_file:
            table = open_table(input_file, wanted)
        if table.hint:
            raise FileError(input_file.path, table.hint)
        in_files.update(dict.fromkeys([*(table.header[place] for place in table.file_places), *_partitions(part)]))
        dotted.update(dict.fromkeys(name for name in table.header if name in wanted.names))
    header = list(in_files | dotted)
    done = 0.0

    def rows(places: list[int]) -> Iterator[Row]:
        nonlocal done
        names = [header[place] for place in places]
        number = 0
        for index, part in enumerate(parts):
            with open_input(folder / part, encoding) as input_file:
                table = open_table(input_file, wanted)
                present = [name for name in names if name in table.header]
                constants = _partitions(part)
                for _, cells in table.rows([table.header.index(name) for name in present] or [0]):
                    found = constants | dict(zip(present, cells, strict=False))
                    number += 1
                    yield number, [found.get(name) for name in names]
            done = (index + 1) / len(parts)

    return replace(table, header=header, file_places=range(len(in_files)), rows=rows, progress=lambda: done, unit="row")
