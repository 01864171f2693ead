"""`svmsle themes`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from svmsle.analysis.themes import ThemeFinder
from svmsle.cli.arguments import THEME_FORMATS
from svmsle.cli.explain import output_kind
from svmsle.cli.model_input import judged_batches
from svmsle.formats.files import STANDARD_OUTPUT, check_writable, whole_file
from svmsle.model import storage
from svmsle.reports.tables import table_writer
from svmsle.reports.themes import COLUMN_TYPES, Themes, themes_columns, themes_lines, themes_page


def themes(options: Namespace) -> None:
    output = STANDARD_OUTPUT if options.output in (None, "-") else options.output
    check_writable(output, options.data, options.model)
    kind = output_kind(options, output, THEME_FORMATS)
    found = _find(options)
    if kind == "html":
        title = f"Themes in {'standard input' if options.data == '-' else Path(options.data).resolve().name}"
        _write(output, themes_page(found, f"{title}, by {options.by}" if options.by else title))
    elif kind == "txt":
        _write(output, "".join(f"{line}\n" for line in themes_lines(found)))
    else:
        with table_writer(output, kind, COLUMN_TYPES) as table:
            table.write(themes_columns(found))


def _find(options: Namespace) -> Themes:
    classifier = storage.load(options.model)
    finder = ThemeFinder(classifier)
    by = list[Any]()
    for table, _, judgement in judged_batches(
        options, classifier, [options.by] if options.by else [], uses_labels=False
    ):
        finder.add(judgement)
        if options.by:
            by += table.others[options.by]
    return Themes(*finder.themes(by if options.by else None))


def _write(output: str, text: str) -> None:
    with whole_file(output) as file:
        file.write(text.encode())
