"""The classes that some labels stand for, in order."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from svmsle.data.labels import BOOLEANS, MISSING_MARKS, Key, are_words, label_key, label_keys, number_in
from svmsle.errors import InputError, abridged
from svmsle.formats.blanks import is_blank
from svmsle.runtime.arrays import Mask, Vector

# The number of each document's class or, for codes, a row of 0 and 1.
Targets = NDArray[np.int64]
# The target of a document that has no label, and of one whose label belongs to no class.
UNLABELLED = -1
FOREIGN = -2

_LEADING_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


@dataclass(frozen=True)
class Classes:
    """The names of the classes, in order. If the user listed them, `members` has the labels of each."""

    names: tuple[Any, ...]
    members: tuple[tuple[Any, ...], ...] | None = None

    are_codes: ClassVar[bool] = False
    are_scores: ClassVar[bool] = False
    # What users call one of them, and several.
    noun: ClassVar[str] = "class"
    plural: ClassVar[str] = "classes"

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def found_in(cls, labels: Sequence[Any], ordinal: bool = False, keeps_types: bool = False) -> Classes:
        """Each class has its commonest spelling. Unless it `keeps_types`, numbers and booleans become such."""
        spellings = commonest_spellings(labels)
        if len(spellings) < 2:
            raise InputError(_too_few(list(spellings.values()), sum(map(is_blank, labels))))
        _refuse_unclear_commas(spellings, ordinal)
        return cls(in_order(list(spellings.values()) if keeps_types else typed(spellings), ordinal))

    @classmethod
    def listed(cls, entries: Sequence[str], labels: Sequence[Any], ordinal: bool = False) -> Classes:
        """Each entry is a label, or a name and its labels, such as `neg=1,2`. Ratings keep the order of the list."""
        present = {label_key(label): label for label in labels if not is_blank(label)}
        present.update(commonest_spellings(labels).items())
        spellings: dict[Key, Any] = {}
        members: list[tuple[str, ...]] = []
        for entry in map(str, entries):
            name, is_group, listed = entry.partition("=")
            if is_group and label_key(entry) not in present:
                members.append(tuple(filter(None, map(str.strip, listed.split(",")))))
            else:
                members.append((entry,))
                name = present.get(label_key(entry), entry)
            key = label_key(name)
            if key is None or key in spellings:
                raise InputError(f"each class needs a name of its own, unlike {entry!r}")
            if not any(label_key(member) in present for member in members[-1]):
                found = abridged(list(present.values()))
                raise InputError(f"no document has the class {entry!r}; its labels are: {found}")
            spellings[key] = name
        uses = Counter(key for group in members for key in set(map(label_key, group)))
        if shared := [key for key, count in uses.items() if count > 1]:
            raise InputError(f"the label {shared[0]!r} is listed for more than one class")
        if len(spellings) < 2:
            raise InputError("list two classes or more, such as neg=1,2 pos=4,5")
        members_of = dict(zip(typed(spellings), members, strict=True))
        names = tuple(members_of) if ordinal else in_order(list(members_of))
        return cls(names, tuple(members_of[name] for name in names))

    def known_labels(self) -> list[Any]:
        """The names, and the labels that were grouped under them."""
        return [*self.names, *(label for group in self.members or () for label in group)]

    def described(self) -> list[str]:
        """Each class as a user would list it, such as `pos` or `neg=1,2`."""
        entries = []
        for name, group in zip(self.names, self.members or [(name,) for name in self.names], strict=True):
            is_itself = [label_key(name)] == list(map(label_key, group))
            entries.append(str(name) if is_itself else f"{name}={','.join(map(str, group))}")
        return entries

    def in_brief(self) -> str:
        """Such as "classes neg and pos"."""
        return f"classes {self.names[0]} and {self.names[1]}" if len(self) == 2 else f"{len(self)} classes"

    def targets(self, labels: Sequence[Any]) -> Targets:
        """The number of each label's class, or UNLABELLED or FOREIGN."""
        spellings = [None if is_blank(label) else str(label) for label in labels]
        target_of = {spelling: self._target(spelling) for spelling in set(spellings)}
        return np.fromiter(map(target_of.__getitem__, spellings), np.int64, len(spellings))

    def exact_scores(self, labels: Sequence[Any]) -> Vector | None:
        """The labels as numbers, if their classes say less than they do."""
        return None

    def as_numbers(self) -> Vector:
        """For ratings. Words count from 1, unless they start with a number."""
        found = [_LEADING_NUMBER.match(name) if isinstance(name, str) else [repr(float(name))] for name in self.names]
        numbers = [float(match[0].replace(",", ".")) for match in found if match]
        return np.array(numbers) if len(set(numbers)) == len(self) else np.arange(1.0, len(self) + 1)

    def foreign(self, labels: Sequence[Any], targets: Targets) -> list[Any]:
        """Each document's label if it is none of ours, and else None."""
        return [label if target == FOREIGN else None for label, target in zip(labels, targets.tolist(), strict=True)]

    def named(self, targets: Targets) -> list[Any]:
        """The name of each target's class, or None."""
        return [self.names[target] if target >= 0 else None for target in targets.tolist()]

    def presence(self, targets: Targets) -> Mask:
        """A row for each document, and a column for each class."""
        return targets[:, None] == np.arange(len(self))

    def having(self, targets: Targets, target: int) -> Mask:
        """One column of `presence`."""
        return targets == target

    def lacking(self, targets: Targets, weights: Vector | None = None) -> Mask:
        """The classes that training needs a document of, and that these have none of."""
        return self.counts(targets, weights) == 0

    def counts(self, targets: Targets, weights: Vector | None = None) -> Vector:
        """How many documents have each class, or how much they weigh."""
        known = targets >= 0
        return np.bincount(targets[known], None if weights is None else weights[known], len(self)).astype(np.float64)

    def strata(self, targets: Targets) -> Targets:
        """What folds should each have their share of."""
        return targets

    def _target(self, spelling: str | None) -> int:
        key = label_key(spelling)
        for form in ("spelling", spelling), ("key", key), ("value", number_in(key)):
            if form in self._targets_by_form:
                return self._targets_by_form[form]
        known = (label for form, label in self._targets_by_form if form == "key")
        return UNLABELLED if key is None or (key in MISSING_MARKS and not are_words(known)) else FOREIGN

    @cached_property
    def _targets_by_form(self) -> dict[tuple[str, Any], int]:
        """The exact spelling tells apart classes that differ only in case. The value makes `1,50` the number 1.5."""
        labels = [(member, target) for target, group in enumerate(self.members or ()) for member in group]
        # A group's name is a label too, unless it could be taken for a rating that was left out.
        if not self.members or all(isinstance(name, str | bool) for name in self.names):
            labels = [*((name, target) for target, name in enumerate(self.names)), *labels]
        forms: dict[tuple[str, Any], int] = {}
        for label, target in labels:
            forms["spelling", str(label)] = forms["key", label_key(label)] = target
            if type(label) in (int, float):
                forms["value", label] = target
        return forms


def labels_listed(entries: Sequence[Any] | None) -> list[str]:
    """Every name and label in entries such as `pos` and `neg=1,2`."""
    return [label for entry in entries or () for label in re.split("[=,]", str(entry))]


def has_label(targets: Targets) -> Mask:
    return (targets if targets.ndim == 1 else targets[:, 0]) >= 0


def is_unlabelled(targets: Targets) -> Mask:
    """A document with a FOREIGN label neither is this nor `has_label`."""
    return (targets if targets.ndim == 1 else targets[:, 0]) == UNLABELLED


def are_right(predicted: Targets, truth: Targets) -> Mask:
    """With codes, a document is right if all of them are."""
    return predicted == truth if truth.ndim == 1 else (predicted == truth).all(axis=1)


def in_order(names: Sequence[Any], ordinal: bool = False) -> tuple[Any, ...]:
    """Numbers by value, and strings whatever their case. Ratings that are strings must start with a number."""
    if not any(isinstance(name, str) for name in names):
        return tuple(sorted(names))
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"the labels mix strings with numbers: {abridged(list(map(repr, names)))}")
    values = {name: float(found[0].replace(",", ".")) for name in names if (found := _LEADING_NUMBER.match(name))}
    are_numbered = len(set(values.values())) == len(names)
    if not ordinal or (len(names) == 2 and not are_numbered):
        return tuple(sorted(names, key=lambda name: (name.casefold(), name)))
    if not are_numbered:
        raise InputError(
            f"ratings need an order, and {abridged([repr(name) for name in names if name not in values] or names)} "
            "give none; use numbers, or list the classes from low to high (in Python, as an ordered Categorical)"
        )
    return tuple(sorted(names, key=values.__getitem__))


def commonest_spellings(labels: Sequence[Any]) -> dict[Key, Any]:
    counts: defaultdict[Key, Counter[Any]] = defaultdict(Counter)
    for key, label in zip(label_keys(labels), labels, strict=True):
        if key is not None:
            counts[key][label] += 1
    return {
        key: max(uses, key=lambda label: (uses[label], -len(str(label)), str(label))) for key, uses in counts.items()
    }


def typed(spellings: dict[Key, Any]) -> list[Any]:
    """Booleans, or numbers if that merges no two of them, or else text."""
    if spellings.keys() == BOOLEANS:
        return [key == "true" for key in spellings]
    numbers = list(map(number_in, spellings))
    if None not in numbers and len(set(numbers)) == len(numbers):
        return numbers
    return [str(spelling).strip() for spelling in spellings.values()]


def _refuse_unclear_commas(spellings: dict[Key, Any], ordinal: bool) -> None:
    """Among whole numbers, `1,2` may be two labels. Several ratings that all end in `,5` are half steps."""
    if are_words(spellings) or not any(str(label).strip().lstrip("+-").isdecimal() for label in spellings.values()):
        return
    with_commas = [key for key in spellings if isinstance(key, str) and "," in key]
    are_halves = ordinal and len(with_commas) > 1 and all(key.endswith(",5") for key in with_commas)
    if with_commas and not are_halves:
        raise InputError(
            f"among whole numbers, the label {with_commas[0]!r} could be two labels or a decimal; "
            "add --multi-label for the first, and write decimals with a point"
        )


def _too_few(names: list[Any], blanks: int) -> str:
    if not names:
        return "learning needs two classes or more, but the labels are all blank"
    message = f"learning needs two classes or more, but the labels have 1 class: {abridged(names)}"
    return (
        f"{message}; blanks ({blanks:,}) count as missing labels, unless --multi-label makes them a no"
        if blanks
        else message
    )
