"""What the commands with an optional MODEL and an `--output` share."""

from argparse import Namespace
from collections.abc import Collection
from pathlib import Path

from svmsle.cli.arguments import UsageError


def refuse_output_as_model(options: Namespace, formats: Collection[str]) -> None:
    if options.model and Path(options.model).suffix.lower()[1:] in formats and not Path(options.model).exists():
        raise UsageError(
            f"there is no model {options.model}; to write that file with no model, give --output before it"
        )


def page_title(subject: str, options: Namespace) -> str:
    source = "standard input" if options.data == "-" else Path(options.data).resolve().name
    return f"{subject} in {source}" + (f", by {options.by}" if options.by else "")
