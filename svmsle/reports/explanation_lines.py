"""Explanations as lines for a terminal or a text file."""

from collections.abc import Iterator
from typing import Any

from svmsle.explaining.columns import ExplanationColumns
from svmsle.explaining.explanation import PlainExplanation
from svmsle.explaining.words import PlainWord
from svmsle.reports.safety import printable
from svmsle.reports.table_columns import label_cell

# What goes before and after some text. Blue and yellow stay apart in the common kinds of colour blindness.
_Emphasis = tuple[str, str]
_BOLD, _BLUE, _YELLOW = (("\x1b[" + codes + "m", "\x1b[0m") for codes in ("1", "1;4;34", "1;4;33"))
_STARS = ("*", "*")
_NOTHING = ("", "")


def explanation_lines(found: ExplanationColumns, colour: bool) -> Iterator[str]:
    """Each document's label, and the sentences for and against it. Without colour, marked words get asterisks."""
    for explanation, marked_words in zip(found.records(), found.marked_words(), strict=True):
        yield f"{_heading(explanation, _BOLD if colour else _NOTHING)}\n"
        for role, side, sentences in explanation.by_side():
            yield f"  {_title(explanation, role, printable(side))}:\n"
            emphasis = (_BLUE if role == "for" else _YELLOW) if colour else _STARS
            for index, text, score in sentences:
                marked = _marked(printable(text or ""), marked_words[index], emphasis)
                yield f"  {index:>3} {score:+.2f}  {marked}".rstrip() + "\n"
        yield "\n"


def _heading(explanation: PlainExplanation, emphasis: _Emphasis) -> str:
    name = "(no id)" if explanation.id is None else printable(explanation.id)
    if not explanation.has_evidence:
        return f"{name}: no label (no evidence)"
    if explanation.is_declined:
        return f"{name}: declined (best guess {_spelt(explanation.guess)}, probability {explanation.probability:.2f})"
    if explanation.is_score:
        truth = "" if explanation.true_label is None else f", and scored {explanation.true_label:g}"
        return f"{name}: {str(explanation.label).join(emphasis)}{truth}"
    if explanation.is_multi_label:
        chances = explanation.probabilities
        labels = [f"{printable(label).join(emphasis)} ({chances[label]:.2f})" for label in explanation.labels]
        truth = f", but labelled {_spelt(explanation.true_label)}" * explanation.is_mistake
        return f"{name}: {', '.join(labels) or 'none of the labels'}{truth}"
    label = printable(explanation.label).join(emphasis)
    heading = f"{name}: {label} (probability {explanation.probability:.2f}, margin {explanation.margin:+.2f})"
    if explanation.is_mistake:
        return f"{heading}, but labelled {printable(explanation.true_label)}"
    return heading


def _spelt(label: Any) -> str:
    return "none" if label == [] else printable(label_cell(label))


def _title(explanation: PlainExplanation, role: str, side: str) -> str:
    if explanation.is_rating:
        return f"pulls {side}"
    return f"against, for {side}" if role == "against" else f"for {side}"


def _marked(text: str, words: list[PlainWord], emphasis: _Emphasis) -> str:
    """Words that follow one another share their emphasis."""
    opening, closing = emphasis
    pieces: list[str] = []
    done = 0
    for _, start, stop, _ in words:
        gap = text[done:start]
        if pieces and not gap.strip():
            pieces[-1] = text[done:stop]
            pieces.append(closing)
        else:
            pieces += gap, opening, text[start:stop], closing
        done = stop
    return "".join(pieces) + text[done:]
