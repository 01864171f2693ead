"""Explanations that a notebook shows as highlighted text."""

from typing import Any

from svmsle.explaining.explanation import PlainExplanation


class Explanation(PlainExplanation):
    __doc__ = PlainExplanation.__doc__
    __slots__ = ()

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()


class Explanations(list[PlainExplanation]):
    """A list that a notebook shows as highlighted text."""

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Explanations(found) if isinstance(key, slice) else found

    def _repr_html_(self) -> str:
        from svmsle.reports.html import notebook_html  # Its templates are slow to import.

        return notebook_html(self)
