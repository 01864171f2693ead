"""Read fastText's format: a document to a line, with `__label__NAME` among its words."""

import re
from collections.abc import Iterator

from svmsle.formats.input_file import InputFile
from svmsle.formats.tables.table import Row, Table

_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)")


def open_fasttext(input_file: InputFile) -> Table:
    def rows(places: list[int]) -> Iterator[Row]:
        with input_file.text() as text:
            for number, line in enumerate(text, 1):
                if line.isspace():
                    continue
                pieces = _LABEL.split(line)
                labels = list(dict.fromkeys(pieces[1::2]))
                cells = "".join(pieces[::2]).strip(), labels[0] if len(labels) == 1 else labels or None
                yield number, [cells[place] for place in places]

    return Table(header=["text", "label"], file_places=range(2), rows=rows, progress=input_file.progress, unit="line")
