"""What looks wrong with a command's DATA, gathered over all batches so that each warning is given once."""

import warnings
from typing import Any

import numpy as np

from svmsle.data.classes import Targets
from svmsle.errors import DataWarning, plural
from svmsle.features.featuriser import Familiarity
from svmsle.formats.documents import RawDocuments
from svmsle.formats.formulas import without_formula
from svmsle.model.classifier import Classifier

_MOST_NAMED = 10
# Later ids are compared with these alone, which bounds the memory.
_MOST_IDS = 500_000


class _Cases:
    """How many things were seen, and the first few different ones."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[str] = []

    def add(self, values: list[Any], rows: Targets) -> None:
        self.count += len(rows)
        if len(self._first) <= _MOST_NAMED:
            names = [str(values[row])[:60] for row in rows.tolist()]
            self._first = list(dict.fromkeys(self._first + names))[: _MOST_NAMED + 1]

    def as_places(self, unit: str) -> str:
        """Such as "rows 4, 5"."""
        return f"{unit}{'' if self.count == 1 else 's'} {self}"

    def __str__(self) -> str:
        return ", ".join(self._first[:_MOST_NAMED]) + (" and more" if len(self._first) > _MOST_NAMED else "")


class DocumentCheck:
    """Documents that a model cannot judge, and labels that it does not have."""

    def __init__(self, path: str, classifier: Classifier) -> None:
        self._path = path
        self._classifier = classifier
        self._unit = "row"
        self._without_evidence = _Cases()
        self._foreign = _Cases()
        self._words = self._unknown_words = 0

    def note(self, table: RawDocuments, truth: Targets, familiarity: Familiarity) -> None:
        self._unit = table.unit
        self._without_evidence.add(table.places, np.flatnonzero(~familiarity.has_evidence))
        foreign = self._classifier.classes.foreign(table.labels, truth)
        self._foreign.add(foreign, np.flatnonzero([label is not None for label in foreign]))
        self._words += familiarity.words
        self._unknown_words += familiarity.unknown_words

    def warn(self) -> None:
        if count := self._without_evidence.count:
            outcome = "no label" if self._classifier.is_trained else "no features"
            _say(
                self._path,
                f"{outcome} for {plural(count, 'document')} with no evidence, being empty or having no word "
                f"that the model knows ({self._without_evidence.as_places(self._unit)})",
            )
        if count := self._foreign.count:
            classes = " or ".join(self._classifier.classes.described())
            outcome = (
                "have a label that is passed over" if self._classifier.classes.are_codes else "counted as unlabelled"
            )
            _say(
                self._path,
                f"{plural(count, 'document')} {outcome}, because the labels ({self._foreign}) are not {classes}",
            )
        familiarity = Familiarity(np.zeros(0, np.bool_), self._words, self._unknown_words)
        if familiarity.is_mostly_unknown:
            _say(self._path, familiarity.complaint())


class IdCheck:
    """Ids on which a join would go wrong: blank or repeated ones, and those that CSV output has to alter."""

    def __init__(self, path: str, writes_csv: bool) -> None:
        self._path = path
        self._writes_csv = writes_csv
        self._unit = "row"
        self._seen: set[Any] = {None}
        self._unusable = _Cases()
        self._altered = _Cases()

    def note(self, table: RawDocuments) -> None:
        self._unit = table.unit
        rows = []
        for row, given in enumerate(table.ids):
            if given in self._seen:
                rows.append(row)
            elif len(self._seen) < _MOST_IDS:
                self._seen.add(given)
        self._unusable.add(table.places, np.array(rows, np.int64))
        if self._writes_csv:
            is_altered = [isinstance(given, str) and without_formula(given) != given for given in table.ids]
            self._altered.add(table.ids, np.flatnonzero(is_altered))

    def warn(self) -> None:
        if self._altered.count:
            cause = f"some ids ({self._altered}) got an apostrophe, so that no spreadsheet takes them for formulas"
            _say(self._path, f"{cause}; .xlsx, .parquet and .jsonl keep them as they are")
        if count := self._unusable.count:
            _say(
                self._path,
                f"the id is blank or repeats an earlier one in {plural(count, 'document')} "
                f"({self._unusable.as_places(self._unit)}), so a join on id would go wrong; "
                "--id-column names another column",
            )


def _say(path: str, message: str) -> None:
    warnings.warn(f"{path}: {message}", DataWarning, stacklevel=3)
