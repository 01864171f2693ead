"""Explanations as HTML that needs no network."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from svmsle.explaining.explanation import Explanation
from svmsle.explaining.words import marked_runs
from svmsle.reports.safety import printable

_IN_NOTEBOOK = 25
_HUES = 9  # As many as documents.css has.
_PIECES_AT_ONCE = 2000


class Passage(NamedTuple):
    """A sentence. Every second one of its pieces is marked. `role` is "for", "against" or empty."""

    pieces: list[str]
    role: str = ""
    hue: int = 0
    tag: str = ""
    score: float = 0.0


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("svmsle.reports")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "printable": printable,
        "percent": _percent,
        "paragraphs": _paragraphs,
        "asset": _asset,
        "digest": _digest,
    }
    environment.globals |= {"hue": _hue, "zip": zip}
    return environment


def page_html(explanations: Iterable[Explanation], classes: tuple[Any, ...], title: str) -> Iterator[str]:
    """Documents are written as they come, and none is held. The page's script sorts, filters and counts them."""
    stream = (
        templates().get_template("explanations.html").stream(explanations=explanations, classes=classes, title=title)
    )
    stream.enable_buffering(_PIECES_AT_ONCE)
    return stream


def documents_html(explanations: Sequence[Explanation]) -> Markup:
    """Documents with their styles and no script, for a notebook or a page that extends base.html."""
    return Markup(templates().get_template("documents.html").render(explanations=explanations))


def notebook_html(explanations: Sequence[Explanation]) -> str:
    html = str(documents_html(explanations[:_IN_NOTEBOOK]))
    more = len(explanations) - _IN_NOTEBOOK
    if more > 0:
        html += f"<p>{more:,} more are not shown. Slice the list to see them.</p>"
    return html


@cache
def _asset(name: str) -> Markup:
    return Markup(files("svmsle.reports").joinpath("templates", name).read_text(encoding="utf-8"))


def _digest(name: str) -> Markup:
    """What lets one style sheet or script, and no other, through a Content-Security-Policy."""
    return Markup(f"'sha256-{b64encode(sha256(_asset(name).encode()).digest()).decode()}'")


def _percent(probability: float) -> str:
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def _hue(sides: Sequence[Any], side: Any) -> int:
    return sides.index(side) % _HUES


def _paragraphs(explanation: Explanation) -> list[list[Passage]]:
    texts = explanation.texts
    if texts is None:
        texts = [f"[sentence {index}]" for index in range(len(explanation.scores))]
    passages = [Passage([printable(text)]) for text in texts]
    for role, side, sentences in explanation.by_side():
        for index, _, score in sentences:
            earlier = passages[index]
            passages[index] = Passage(
                pieces=_pieces("".join(earlier.pieces), explanation, index),
                role=role,
                hue=_hue(explanation.side_names, explanation.speaks_for(index)),
                tag=", ".join(filter(None, [earlier.tag, _tag(explanation, role, side)])),
                score=max(score, earlier.score) if earlier.role else score,
            )
    edges = sorted({0, *explanation.paragraph_starts, len(passages)})
    return [passages[start:stop] for start, stop in pairwise(edges)]


def _tag(explanation: Explanation, role: str, side: Any) -> str:
    """Says in words what colour alone would. The header names the class that the rest speak for."""
    if explanation.is_rating:
        return "▲" if side == "up" else "▼"
    return printable(side) if role == "against" or explanation.is_multi_label else ""


def _pieces(text: str, explanation: Explanation, index: int) -> list[str]:
    """A sentence, cut where each run of marked words starts and stops."""
    cuts = marked_runs(text, explanation.marked_words(index))
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]
