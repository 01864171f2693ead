"""`svmsle count`."""

from argparse import Namespace

from svmsle.analysis.counting.records import Estimates
from svmsle.analysis.counting.tallying import tally
from svmsle.cli import count_input
from svmsle.cli.arguments import COUNT_FORMATS, TABLE_FORMATS, refuse
from svmsle.cli.explain import output_kind
from svmsle.cli.messages import say
from svmsle.cli.outputs import page_title, refuse_output_as_model
from svmsle.cli.training_options import latent_file
from svmsle.formats.files import STANDARD_OUTPUT, check_writable, write_bytes
from svmsle.reports import counts_tables
from svmsle.reports.counts_terminal import counts_text
from svmsle.reports.safety import json_line
from svmsle.reports.tables import table_writer


def count(options: Namespace) -> None:
    refuse_output_as_model(options, COUNT_FORMATS)
    output = STANDARD_OUTPUT if options.output in (None, "-") else options.output
    check_writable(output, options.data, options.model, options.lexicon, latent_file(options), options.prior)
    kind = output_kind(options, output, COUNT_FORMATS)
    if options.by is None:
        refuse(options, ["period", "against"], "is about the groups of a column; name it with --by")

    rows, predicted = count_input.by_folds(options) if options.model is None else count_input.by_model(options)
    found = tally(rows, predicted, options.against)
    _write(found, output, kind, options)
    if kind in TABLE_FORMATS:  # A table has no place for them.
        for note in found.notes:
            say("svmsle", note)


def _write(found: Estimates, output: str, kind: str, options: Namespace) -> None:
    if kind == "json":
        write_bytes(output, json_line(counts_tables.as_json(found)))
    elif kind == "txt":
        write_bytes(output, counts_text(found, options.by or "group").encode())
    elif kind == "html":
        from svmsle.reports.counts_page import counts_page  # Jinja is slow to import.

        write_bytes(output, counts_page(found, page_title("Counts", options)).encode())
    else:
        with table_writer(output, kind, counts_tables.COLUMN_TYPES) as writer:
            writer.write(counts_tables.as_columns(found))
