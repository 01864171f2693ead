"""Keep a spreadsheet from taking the text of a CSV cell for a formula."""

import re

_SIGN = r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")
# Where lists are separated by semicolons or tabs, a spreadsheet starts new cells and rows inside ours.
_INNER_START = r"([;\t\n\r] *+)"
_INNER_SIGN = r'"*+(?:=|[-+@][-+@\w.]*+[(|])'

_FORMULA = re.compile(_SIGN)
_INNER_FORMULA = re.compile(rf"{_INNER_START}(?={_INNER_SIGN})")
_NEEDS_GUARD = re.compile(rf"'*+{_SIGN}")
_NEEDS_INNER_GUARD = re.compile(rf"{_INNER_START}(?='*+{_INNER_SIGN})")
_INNER_GUARD = re.compile(rf"{_INNER_START}'(?='*+{_INNER_SIGN})")


def without_formula(text: str) -> str:
    """A CSV cell with an apostrophe in front of whatever a spreadsheet could take for a formula."""
    return _with_apostrophes(text, _FORMULA, _INNER_FORMULA)


def guarded(text: str) -> str:
    """The same, but apostrophes that are there already get one more, so that `unguarded` can restore any text."""
    return _with_apostrophes(text, _NEEDS_GUARD, _NEEDS_INNER_GUARD)


def unguarded(cell: str) -> str:
    if "'" not in cell:
        return cell
    text = _INNER_GUARD.sub(r"\1", cell)
    return text[1:] if text[0] == "'" and _starts_formula(text[1:], _NEEDS_GUARD) else text


def _with_apostrophes(text: str, at_start: re.Pattern[str], inside: re.Pattern[str]) -> str:
    if _starts_formula(text, at_start):
        text = f"'{text}"
    if ";" in text or "\t" in text or "\n" in text or "\r" in text:
        return inside.sub(r"\1'", text)
    return text


def _starts_formula(text: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.match(text)) and not _NUMBER.fullmatch(text)
