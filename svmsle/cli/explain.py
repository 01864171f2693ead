"""`svmsle explain`."""

import sys
from argparse import Namespace

from svmsle.cli.arguments import EXPLANATION_FORMATS
from svmsle.cli.explain_batches import ExplainRun
from svmsle.cli.outputs import output_format, output_path
from svmsle.formats.files import check_writable, status_stream


def explain(options: Namespace) -> None:
    output = output_path(options.output)
    check_writable(output, options.data, options.model)
    file_format = output_format(options, output, EXPLANATION_FORMATS)

    work = ExplainRun(options, file_format, output)
    work.write()
    for line in work.summary():
        print(line, file=sys.stdout if file_format == "txt" else status_stream(output))
