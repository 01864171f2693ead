"""Write tables in batches, whole or not at all, with users' text inert."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from svmsle.formats.files import FilePath, whole_file
from svmsle.reports.table_columns import Columns, TableWriter, text_cells
from svmsle.reports.table_csv import CsvWriter
from svmsle.reports.table_excel import ExcelWriter
from svmsle.reports.table_parquet import ParquetWriter

__all__ = ["Columns", "table_writer", "text_cells"]

_WRITERS: dict[str, type[TableWriter]] = {"csv": CsvWriter, "xlsx": ExcelWriter, "parquet": ParquetWriter}


@contextmanager
def table_writer(path: FilePath, file_format: str, types: Mapping[str, type] | None = None) -> Iterator[TableWriter]:
    """Open a `csv`, `xlsx` or `parquet` table. `types` has float, int or str for Parquet columns that may be blank."""
    with whole_file(path) as file, ExitStack() as cleanup:
        writer = _WRITERS[file_format](path, file, types or {}, cleanup)
        yield writer
        writer.finish()
