"""Explanations as HTML that needs no network and runs no script."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from svmsle.learning.explanations import Explanation
from svmsle.reports.safety import printable

# A browser lays out only the groups that are open, which keeps a large page quick.
_GROUP = 100
_IN_NOTEBOOK = 25
_SHADES = 4


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("svmsle.reports")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"printable": printable, "passages": _passages}
    return environment


def _passages(explanation: Explanation, strongest: float) -> Iterator[tuple[str, float | None, int]]:
    """A document's text in order, with the score and shade of each extracted sentence."""
    texts = explanation.texts
    if texts is None:
        texts = [f"[sentence {index}]" for index in range(len(explanation.scores))]
    start = 0
    for index in explanation.extraction:
        score = explanation.scores.item(index)
        yield printable(" ".join(texts[start:index])), None, 0
        yield printable(texts[index]), score, max(1, min(_SHADES, 1 + int(_SHADES * score / strongest)))
        start = index + 1
    yield printable(" ".join(texts[start:])), None, 0


def strong_score(explanations: Sequence[Explanation]) -> float:
    """The score that gets the darkest shade. One scale for all documents lets them be compared."""
    scores = np.concatenate([[], *(explanation.scores[explanation.extraction] for explanation in explanations)])
    return float(np.quantile(scores[scores > 0], 0.95)) if (scores > 0).any() else 1.0


def page_html(explanations: Iterable[Explanation], classes: tuple[Any, ...], title: str) -> Iterator[str]:
    """Mistakes come first, the most confident at the top. The rest keep their order."""
    explanations = list(explanations)
    mistakes = sorted((found for found in explanations if found.is_mistake), key=lambda found: -abs(found.margin))
    others = [found for found in explanations if not found.is_mistake]
    labelled = sum(found.true_label is not None for found in explanations)
    sections = [("Mistakes", mistakes), ("Other documents" if mistakes else "Documents", others)]
    return (
        templates()
        .get_template("explanations.html")
        .generate(
            title=title,
            classes=classes,
            total=len(explanations),
            labelled=labelled,
            correct=labelled - len(mistakes),
            sections=sections,
            group=_GROUP,
            strongest=strong_score(explanations),
        )
    )


def notebook_html(explanations: Sequence[Explanation]) -> str:
    shown = explanations[:_IN_NOTEBOOK]
    template = templates().get_template("notebook.html")
    return template.render(shown=shown, more=len(explanations) - len(shown), strongest=strong_score(shown))


def documents_html(explanations: Sequence[Explanation]) -> Markup:
    """Documents with their styles, for a page that extends base.html."""
    template = templates().get_template("notebook.html")
    return Markup(template.render(shown=explanations, more=0, strongest=strong_score(explanations)))
