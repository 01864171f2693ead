"""The part of a recipe that bears on reading."""

from typing import Protocol


class DataOptions(Protocol):
    ordinal: bool
    self_train: bool
    multi_label: bool

    @property
    def language_code(self) -> str: ...
