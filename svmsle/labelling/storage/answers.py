"""What is known of one row, and the cells that say so."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from svmsle.data.codes import Codes, as_literal
from svmsle.data.labels import label_key, label_keys
from svmsle.data.partly_labelled import without_exported_blanks
from svmsle.errors import InputError
from svmsle.reports.safety import json_line, printable

_LONGEST_NAME = 200
_MOST_CLASSES = 1000

LabelNames = tuple[str, ...]


class Answer(NamedTuple):
    """`labels` is None for a row that is unlabelled, and empty for one that has none of several codes.

    `rationale` is the cell as it stands in the file.
    """

    labels: LabelNames | None = None
    rationale: str = ""
    # It was shown as the next row of the random order.
    is_drawn: bool = False
    is_skipped: bool = False
    # The labels are the model's guess, which was in view.
    is_prompted: bool = False
    # The review doubted the labels, and the user has looked again.
    is_checked: bool = False

    @property
    def cells(self) -> tuple[LabelNames | None, str]:
        """The part that the file shows."""
        return self.labels, self.rationale

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Answer":
        answer = cls(**record)
        return answer if answer.labels is None else answer._replace(labels=tuple(answer.labels))

    def renamed(self, old: str, new: str) -> "Answer":
        if old not in (self.labels or ()):
            return self
        rationale = self.rationale
        if isinstance(by_code := as_literal(rationale), dict):
            rationale = json_cell({new if name == old else name: marks for name, marks in by_code.items()})
        labels = tuple(new if name == old else name for name in self.labels or ())
        return self._replace(labels=labels, rationale=rationale)


BLANK = Answer()


def json_cell(value: Any) -> str:
    return json_line(value).decode().rstrip("\n")


def label_cell(labels: LabelNames | None, multi_label: bool) -> str:
    if labels is None:
        return ""
    return json_cell(labels) if multi_label else labels[0]


def labels_in(cells: Sequence[Any], classes: Sequence[str], multi_label: bool) -> list[LabelNames | None]:
    """What a column of labels says, with each of `classes` in its own spelling and any other in its first."""
    cells = without_exported_blanks(cells, classes)
    found: list[list[Any] | None]
    if multi_label:
        ticks = next((list(cell) for cell in cells if isinstance(cell, dict) and len(cell) > 1), [])
        found = Codes((*classes, *ticks), blanks_are_unlabelled=True).listed_in(cells)
    else:
        keys = label_keys([*classes, *cells])[len(classes) :]
        found = [None if key is None else [cell] for cell, key in zip(cells, keys, strict=True)]
    spelling_of = {label_key(name): name for name in classes}
    names = {
        label: spelling_of.setdefault(label_key(label), _spelt(label))
        for label in dict.fromkeys(str(label) for labels in found for label in labels or ())
    }
    return [None if labels is None else tuple(dict.fromkeys(names[str(name)] for name in labels)) for labels in found]


def _spelt(label: str) -> str:
    """A spreadsheet or pandas may have turned 1 into 1.0."""
    key = label_key(label)
    return str(key) if isinstance(key, int) and not label.startswith("+") else tidy_name(label)


def tidy_name(name: str) -> str:
    return " ".join(printable(name).split())


def names_among(answers: Iterable[Answer]) -> list[str]:
    return list(dict.fromkeys(name for answer in answers for name in answer.labels or ()))


def check_classes(names: Sequence[str]) -> None:
    """Refuse names that `train` would not read back as the same classes."""
    if len(names) > _MOST_CLASSES:
        raise InputError(f"there would be {len(names):,} classes, and the most is {_MOST_CLASSES:,}")
    earlier: dict[Any, str] = {}
    for name, key in zip(names, label_keys(names), strict=True):
        if label_key(name) is None:
            raise InputError("a class needs a name")
        if key is None:
            raise InputError(f"the class {name!r} would be read as a missing label; name it otherwise")
        if len(name) > _LONGEST_NAME:
            raise InputError(f"the name {name[:30]!r}… is longer than {_LONGEST_NAME} characters")
        if isinstance(as_literal(name), list | tuple | set):
            raise InputError(f"the class {name!r} would be read as a list of labels, which needs --multi-label")
        if key in earlier:
            raise InputError(f"there is already a class {earlier[key]!r}")
        earlier[key] = name
