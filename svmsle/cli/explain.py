"""`svmsle explain`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from svmsle.cli.arguments import EXPLANATION_FORMATS, TABLE_FORMATS, UsageError
from svmsle.cli.explain_batches import ExplainRun
from svmsle.formats.files import STANDARD_OUTPUT, check_writable, is_stream, status_stream


def explain(options: Namespace) -> None:
    output = STANDARD_OUTPUT if options.output in (None, "-") else options.output
    check_writable(output, options.data, options.model)
    kind = output_kind(options, output, EXPLANATION_FORMATS)
    if options.by_sentence and kind not in TABLE_FORMATS:
        raise UsageError(f"--by-sentence is for tables, not {kind}; write a .csv, .xlsx or .parquet file")

    work = ExplainRun(options, kind, output)
    work.write()
    for line in work.summary():
        print(line, file=sys.stdout if kind == "txt" else status_stream(output))


def output_kind(options: Namespace, output: str, kinds: tuple[str, ...]) -> str:
    kind = options.format or ("txt" if is_stream(output) else Path(output).suffix.lower().removeprefix("."))
    if kind not in kinds:
        *endings, last = (f".{name}" for name in kinds)
        raise UsageError(f"{output} does not end in {', '.join(endings)} or {last}; rename it, or give --format")
    if kind in ("xlsx", "parquet") and output == STANDARD_OUTPUT and os.isatty(1):
        raise UsageError(f"{kind} cannot be shown in a terminal; name an OUTPUT file")
    return kind
