"""Classify documents and extract the sentences that explain each label."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmsle.engine.corpus import Corpus
    from svmsle.errors import ConvergenceWarning, DataWarning, InputError
    from svmsle.estimator import SVMsle
    from svmsle.formats.original.data import read_corpus
    from svmsle.reports.notebook import Explanation

__version__ = "0.3.0"
__all__ = ["ConvergenceWarning", "Corpus", "DataWarning", "Explanation", "InputError", "SVMsle", "read_corpus"]

# Imported on first use, so that the commands start without scikit-learn.
_HOMES = {
    "ConvergenceWarning": "errors",
    "Corpus": "engine.corpus",
    "DataWarning": "errors",
    "Explanation": "reports.notebook",
    "InputError": "errors",
    "SVMsle": "estimator",
    "read_corpus": "formats.original.data",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'svmsle' has no attribute {name!r}")
    return getattr(import_module(f"svmsle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
