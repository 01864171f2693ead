"""Classes, from labels as people type them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.errors import InputError, abridged

Targets = NDArray[np.int64]
# The target of a document that has no label, and of one whose label belongs to no class.
UNLABELLED, FOREIGN = -1, -2

_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*|,\d\d?)?|\.\d+)(e[-+]?\d\d?)?")
_LEADING_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
# R, Excel and pandas write these for a missing value.
_MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "null", "<na>"}
# This one is the name of a class as often, so it is missing only beside exactly two others, or among numbers.
_NONE = "none"


def label_key(label: Any) -> str | int | float | None:
    """What a label is compared by: `Pos` equals `pos `, and `1` equals `1.0`. None if it is blank."""
    from svmsle.formats.spelling import plain  # Feature files need no text library.

    if label is None or (isinstance(label, float) and math.isnan(label)):
        return None
    text = " ".join(plain(str(label)).casefold().split())
    if not _NUMBER.fullmatch(text):
        return text or None
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def is_missing(label: Any) -> bool:
    return label_key(label) in (None, _NONE, *_MISSING_MARKS)


@dataclass(frozen=True)
class Classes:
    """The names of the classes, in order. If the user listed them, `members` has the labels of each."""

    names: tuple[Any, ...]
    members: tuple[tuple[Any, ...], ...] | None = None

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def found_in(cls, labels: Sequence[Any], ordinal: bool = False) -> Classes:
        """Each as a number, as a boolean or in its commonest spelling."""
        spellings = _spellings(labels)
        named = {key: found for key, found in spellings.items() if key not in _MISSING_MARKS}
        others = [key for key in named if key != _NONE]
        if len(others) == 2 or (len(others) > 2 and not any(isinstance(key, str) for key in others)):
            named.pop(_NONE, None)
        names = _names(named if len(named) >= 2 else spellings)
        if len(names) < 2:
            raise InputError(
                f"learning needs two classes or more, but the labels are: {abridged(names) or 'all blank'}"
            )
        return cls(in_order(names, ordinal))

    @classmethod
    def listed(cls, entries: Sequence[str], labels: Sequence[Any], ordinal: bool = False) -> Classes:
        """Each entry is a label, or a name and its labels, such as `neg=1,2`. Ratings keep the order of the list."""
        spellings = _spellings(labels)
        groups: dict[Any, Counter[str]] = {}
        members: list[tuple[Any, ...]] = []
        for entry in map(str, entries):
            name, is_group, listed = entry.partition("=")
            own: tuple[str, ...]
            if not is_group or label_key(entry) in spellings:
                name, own, spelt = entry, (entry,), spellings.get(label_key(entry))
            else:
                own, spelt = tuple(filter(None, map(str.strip, listed.split(",")))), None
            if label_key(name) is None or label_key(name) in groups:
                raise InputError(f"each class needs a name of its own, unlike {entry!r}")
            if not any(label_key(member) in spellings for member in own):
                present = abridged([found.most_common(1)[0][0] for found in spellings.values()])
                raise InputError(f"no document has the class {entry!r}; its labels are: {present}")
            groups[label_key(name)] = spelt or Counter([name.strip()])
            members.append(own)
        uses = Counter(key for own in members for key in set(map(label_key, own)))
        if shared := [key for key, count in uses.items() if count > 1]:
            raise InputError(f"the label {shared[0]!r} is listed for more than one class")
        if len(groups) < 2:
            raise InputError("list two classes or more, such as neg=1,2 pos=4,5")
        by_name = dict(zip(_names(groups), members, strict=True))
        names = tuple(by_name) if ordinal else in_order(list(by_name))
        return cls(names, tuple(by_name[name] for name in names))

    def described(self) -> list[str]:
        """Each class as a user would list it, such as `pos` or `neg=1,2`."""
        members = self.members or [(name,) for name in self.names]
        return [
            str(name) if [label_key(name)] == list(map(label_key, own)) else f"{name}={','.join(map(str, own))}"
            for name, own in zip(self.names, members, strict=True)
        ]

    def targets(self, labels: Sequence[Any]) -> Targets:
        """The number of each label's class, or UNLABELLED or FOREIGN."""
        spelt = [None if label is None else str(label) for label in labels]
        numbers = {spelling: self._target(spelling) for spelling in set(spelt)}
        return np.fromiter(map(numbers.__getitem__, spelt), np.int64, len(spelt))

    def _target(self, spelling: str | None) -> int:
        exact, alike = self._numbers
        if spelling in exact:
            return exact[spelling]
        return alike.get(label_key(spelling), UNLABELLED if is_missing(spelling) else FOREIGN)

    @cached_property
    def _numbers(self) -> tuple[dict[str | None, int], dict[Any, int]]:
        """By exact spelling, for classes that differ only in case, and by key."""
        labels = [(member, number) for number, own in enumerate(self.members or ()) for member in own]
        # A group's name is a label too, unless it could be taken for a rating that was left out.
        if not self.members or all(isinstance(name, str | bool) for name in self.names):
            labels = [*((name, number) for number, name in enumerate(self.names)), *labels]
        return {str(label): number for label, number in labels}, {label_key(label): number for label, number in labels}


def in_order(names: Sequence[Any], ordinal: bool = False) -> tuple[Any, ...]:
    """Numbers by value, and strings whatever their case. Ratings that are strings must start with a number."""
    if not any(isinstance(name, str) for name in names):
        return tuple(sorted(names))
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


def refuse_ids(names: Sequence[Any], targets: Targets) -> None:
    labelled = np.count_nonzero(targets >= 0)
    if len(names) > 5 and len(names) > labelled / (2 if len(names) <= 20 else 4):
        raise InputError(
            f"the labels have {len(names):,} different values in {labelled:,} documents ({abridged(names, 3)}), "
            "so they look like ids, texts or continuous measurements and not like classes"
        )


def stray_classes(names: Sequence[Any], targets: Targets, ordinal: bool) -> list[int]:
    """Classes that look like slips of the hand: tiny ones, and small ones that are nearly spelt as a large one is."""
    counts = np.bincount(targets[targets >= 0], minlength=len(names)).tolist()
    if ordinal:
        return _off_the_scale(names, counts)

    def is_tiny(count: int) -> bool:
        return len(names) > 2 and ((count == 1 and max(counts) >= 5) or (count < 5 and 50 * count <= max(counts)))

    def is_typo(name: Any, count: int) -> bool:
        if len(names) == 2 and count > 2:  # Such as a rare `type B` beside `type A`.
            return False
        large = [other for other, size in zip(names, counts, strict=True) if size >= 20 * count]
        return any(_is_misspelling(str(name).casefold(), str(other).casefold()) for other in large)

    return [
        number
        for number, (name, count) in enumerate(zip(names, counts, strict=True))
        if is_tiny(count) or is_typo(name, count)
    ]


def _off_the_scale(ratings: Sequence[Any], counts: list[int]) -> list[int]:
    """A rare rating is real, unless a wide gap parts it from nearly all documents, as with 55 or 99 beside 1 to 5."""
    if not look_like_ratings(ratings):
        return []
    values = np.array(ratings, float)
    steps = np.diff(values)
    stretches = np.cumulative_sum(steps > 3 * np.quantile(steps, 0.5, method="lower"), include_initial=True)
    sizes = np.bincount(stretches, counts)
    main = values[stretches == sizes.argmax()]
    # Many rows that are not far off are the other end of a lopsided scale.
    is_slip = (sizes[stretches] < 5) | (np.abs(values - main.mean()) > 4 * np.ptp(main))
    return np.flatnonzero(is_slip & (20 * sizes[stretches] < sum(counts))).tolist()


def look_like_ratings(names: Sequence[Any]) -> bool:
    return len(names) > 2 and not any(isinstance(name, str) for name in names)


def _is_misspelling(name: str, other: str) -> bool:
    """Not so for a name with a prefix or a number of its own, such as `unhappy` or `topic 2`."""
    same_numbers = re.findall(r"\d+", name) == re.findall(r"\d+", other)
    return same_numbers and abs(len(name) - len(other)) <= 1 and SequenceMatcher(None, name, other).ratio() >= 0.8


def _spellings(labels: Sequence[Any]) -> dict[Any, Counter[str]]:
    spellings: dict[Any, Counter[str]] = {}
    for spelling, count in Counter(
        str(label).strip() for label in labels if label is not None and label == label
    ).items():
        if label_key(spelling) is not None:
            spellings.setdefault(label_key(spelling), Counter())[spelling] += count
    return spellings


def _names(spellings: dict[Any, Counter[str]]) -> list[Any]:
    if spellings.keys() == {"false", "true"}:
        return [key == "true" for key in spellings]
    if not any(isinstance(key, str) for key in spellings):
        return list(spellings)
    return [max(found, key=lambda spelling: (found[spelling], spelling)) for found in spellings.values()]
