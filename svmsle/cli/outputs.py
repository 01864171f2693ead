"""What `explain`, `count` and `themes` share: where their output goes, its format and its title."""

import os
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path

from svmsle.cli.arguments import TABLE_FORMATS, UsageError, endings
from svmsle.formats.files import STANDARD_OUTPUT, is_stream


def output_path(given: str | None) -> str:
    return STANDARD_OUTPUT if given is None or given == "-" else given


def output_format(options: Namespace, output: str, formats: tuple[str, ...]) -> str:
    file_format = options.format or ("txt" if is_stream(output) else Path(output).suffix.lower().removeprefix("."))
    if file_format not in formats:
        raise UsageError(f"{output} does not end in {endings(formats)}; rename it, or give --format")
    if file_format in ("xlsx", "parquet") and output == STANDARD_OUTPUT and os.isatty(1):
        raise UsageError(f"{file_format} cannot be shown in a terminal; name an OUTPUT file")
    for rows in "sentence", "document":
        if getattr(options, f"by_{rows}", False) and file_format not in TABLE_FORMATS:
            raise UsageError(f"--by-{rows} is for tables, not {file_format}; write a {endings(TABLE_FORMATS)} file")
    return file_format


def refuse_output_as_model(options: Namespace, formats: Collection[str]) -> None:
    if options.model and Path(options.model).suffix.lower()[1:] in formats and not Path(options.model).exists():
        raise UsageError(
            f"there is no model {options.model}; to write that file with no model, give --output before it"
        )


def source_name(data: str) -> str:
    return "standard input" if data == "-" else Path(data).resolve().name


def page_title(subject: str, options: Namespace) -> str:
    return f"{subject} in {source_name(options.data)}" + (f", by {options.by}" if options.by else "")
