"""`svmsle themes`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from svmsle.analysis.grouping import Grouping
from svmsle.analysis.themes import Findings, Sides, find_themes
from svmsle.cli.arguments import THEME_FORMATS, columns_of, recipe_of, refuse
from svmsle.cli.input_checks import IdCheck
from svmsle.cli.model_input import judged_batches
from svmsle.cli.outputs import output_format, output_path, page_title, refuse_output_as_model
from svmsle.formats.documents import RawDocuments, read_documents
from svmsle.formats.files import check_writable, write_bytes
from svmsle.model import storage
from svmsle.model.classifier import Judgement
from svmsle.reports.progress import ENCODING, ProgressBar
from svmsle.reports.tables import Columns, table_writer
from svmsle.reports.themes_page import themes_page
from svmsle.reports.themes_tables import COLUMN_TYPES, document_columns, sentence_columns, theme_columns
from svmsle.reports.themes_terminal import themes_lines


def themes(options: Namespace) -> None:
    output = _output_of(options)
    check_writable(output, options.data, options.model)
    file_format = output_format(options, output, THEME_FORMATS)
    if options.by is None:
        refuse(options, ["period"], "groups the dates of a column; name it with --by")

    tables, found = _find(options)
    if file_format == "html":
        ids = [given for table in tables for given in table.ids]
        write_bytes(output, themes_page(found, page_title("Themes", options), ids).encode())
    elif file_format == "txt":
        write_bytes(output, "".join(f"{line}\n" for line in themes_lines(found)).encode())
    else:
        with table_writer(output, file_format, COLUMN_TYPES) as writer:
            writer.write(_columns(options, file_format, tables, found))


def _output_of(options: Namespace) -> str:
    refuse_output_as_model(options, THEME_FORMATS)
    if options.third_file is not None:
        refuse(options, ["output"], f"and {options.third_file} both name the output; give one")
    return output_path(options.output or options.third_file)


def _find(options: Namespace) -> tuple[list[RawDocuments], Findings]:
    """The batches of DATA, and their themes."""
    others = (options.by,) if options.by else ()
    tables: list[RawDocuments] = []
    sides = None
    if options.model is None:
        recipe = recipe_of(options)
        tables.append(read_documents(options.data, replace(columns_of(options), other_columns=others)))
    else:
        refuse(options, ["language"], "is the model's to say; leave it out")
        classifier = storage.load(options.model)
        recipe = classifier.recipe

        def judgements() -> Iterator[Judgement]:
            for table, _, judgement in judged_batches(options, classifier, others, uses_labels=False):
                tables.append(table)
                yield judgement

        sides = Sides.of(classifier, judgements())

    grouping = None
    if options.by:
        cells = [cell for table in tables for cell in table.others[options.by]]
        grouping = Grouping.of(cells, options.period, f"the column {options.by!r}")
    with ProgressBar() as bar:
        findings = find_themes(
            [text for table in tables for text in table.texts],
            recipe.language_code,
            sides=sides,
            encoder=options.encoder,
            topics=options.topics,
            grouping=grouping,
            on_progress=bar.counting(ENCODING),
        )
    return tables, findings


def _columns(options: Namespace, file_format: str, tables: list[RawDocuments], found: Findings) -> Columns:
    if not (options.by_sentence or options.by_document):
        return theme_columns(found)
    check = IdCheck(options.data, writes_csv=file_format == "csv")
    for table in tables:
        check.note(table)
    check.warn()
    ids = [given for table in tables for given in table.ids]
    if options.by_sentence:
        return sentence_columns(found, ids)
    return document_columns(found, ids, [text for table in tables for text in table.texts])
