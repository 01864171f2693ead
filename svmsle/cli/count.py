"""`svmsle count`."""

from argparse import Namespace

from svmsle.analysis.counting.estimating import estimate
from svmsle.analysis.counting.records import Estimates
from svmsle.cli import count_input
from svmsle.cli.arguments import COUNT_FORMATS, TABLE_FORMATS, refuse
from svmsle.cli.messages import say
from svmsle.cli.outputs import output_format, output_path, page_title, refuse_output_as_model
from svmsle.cli.training_options import latent_file
from svmsle.formats.files import check_writable, write_bytes
from svmsle.reports import counts_tables
from svmsle.reports.counts_terminal import counts_text
from svmsle.reports.safety import json_line
from svmsle.reports.tables import table_writer


def count(options: Namespace) -> None:
    refuse_output_as_model(options, COUNT_FORMATS)
    output = output_path(options.output)
    check_writable(output, options.data, options.model, options.lexicon, latent_file(options), options.prior)
    file_format = output_format(options, output, COUNT_FORMATS)
    if options.by is None:
        refuse(options, ["period", "against"], "is about the groups of a column; name it with --by")

    rows, predicted = count_input.by_folds(options) if options.model is None else count_input.by_model(options)
    found = estimate(rows, predicted, options.against)
    _write(found, output, file_format, options)
    if file_format in TABLE_FORMATS:  # A table has no place for them.
        for note in found.notes:
            say("svmsle", note)


def _write(found: Estimates, output: str, file_format: str, options: Namespace) -> None:
    if file_format == "json":
        write_bytes(output, json_line(counts_tables.as_json(found)))
    elif file_format == "txt":
        write_bytes(output, counts_text(found, options.by or "group").encode())
    elif file_format == "html":
        from svmsle.reports.counts_page import counts_page  # Jinja is slow to import.

        write_bytes(output, counts_page(found, page_title("Counts", options)).encode())
    else:
        with table_writer(output, file_format, counts_tables.COLUMN_TYPES) as writer:
            writer.write(counts_tables.as_columns(found))
