"""What the other commands do first when their DATA is a table that `svmsle label` wrote."""

import warnings
from argparse import Namespace
from typing import Any

from svmsle.errors import DataWarning
from svmsle.formats import labels_file


def prepare_labels_files(options: Namespace) -> None:
    """Bring each such input up to date, and let the options that were not given follow the labelling."""
    for name in "data", "valid":
        path = getattr(options, name, None)
        if options.command != "label" and path and labels_file.may_be_labels_file(path):
            from svmsle.labelling.storage.recovery import bring_up_to_date  # Feature files need none of it.

            settings, notes = bring_up_to_date(path)
            for note in notes:
                warnings.warn(note, DataWarning, stacklevel=1)
            if settings and name == "data" and (options.command == "train" or getattr(options, "model", None) is None):
                _follow(settings, options)


def _follow(settings: dict[str, Any], options: Namespace) -> None:
    from svmsle.data.labels import is_missing  # NumPy must not be imported before the command is known.

    defaults = {"text_columns": settings.get("texts_in_labels"), "language": settings.get("language")}
    if getattr(options, "label_columns", None) in (None, [labels_file.LABEL]):
        defaults["multi_label"] = settings["multi_label"] or None
        # The marks for a code go by its name, which listed classes may change or leave out.
        if not (settings["multi_label"] and getattr(options, "classes", None)):
            defaults["rationale_columns"] = [labels_file.RATIONALE]
        if settings.get("ordinal"):
            defaults["ordinal"] = True
        # Listing gives ratings their order, and tells a class called NA from a missing label.
        if settings.get("ordinal") or any(map(is_missing, settings.get("classes", ()))):
            defaults["classes"] = settings["classes"]
    for name, value in defaults.items():
        if hasattr(options, name) and getattr(options, name) is None:
            setattr(options, name, value)
