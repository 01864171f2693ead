"""Open a table of any format."""

from svmsle.formats.detection import FileFormat
from svmsle.formats.input_file import InputFile
from svmsle.formats.tables.delimited import open_delimited
from svmsle.formats.tables.fasttext import open_fasttext
from svmsle.formats.tables.json_records import open_json
from svmsle.formats.tables.table import Table, Wanted


def open_table(input_file: InputFile, wanted: Wanted) -> Table:
    match input_file.format:
        case FileFormat.JSON | FileFormat.JSON_LINES:
            return open_json(input_file, wanted)
        case FileFormat.FASTTEXT:
            return open_fasttext(input_file)
        case FileFormat.EXCEL:
            from svmsle.formats.tables.excel import open_excel

            return open_excel(input_file, wanted)
        case FileFormat.PARQUET:
            from svmsle.formats.tables.parquet import open_parquet

            return open_parquet(input_file, wanted)
        case _:
            return open_delimited(input_file, wanted)
