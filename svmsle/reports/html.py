"""The templates of pages that need no network, and the parts that those share."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import accumulate, pairwise
from typing import Any

import jinja2
from markupsafe import Markup

from svmsle.explaining.explanation import PlainExplanation
from svmsle.reports.cards import card_of
from svmsle.reports.safety import readable

_IN_NOTEBOOK = 25
# A page is one file, so its modules are put end to end, less the words that join them.
_JOINT = re.compile(r"^(import .*\n|export )", re.MULTILINE)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e900-\U0001e95f]")


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("svmsle.reports")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "readable": readable,
        "direction": _direction,
        "cut": _cut,
        "asset": _asset,
        "script": _script,
        "digest": _digest,
    }
    return environment


def notebook_html(explanations: Sequence[PlainExplanation]) -> str:
    """Documents with their styles and no script."""
    html = templates().get_template("documents.html").render(cards=map(card_of, explanations[:_IN_NOTEBOOK]))
    more = len(explanations) - _IN_NOTEBOOK
    if more > 0:
        html += f"<p>{more:,} more are not shown. Slice the list to see them.</p>"
    return html


@cache
def _asset(name: str) -> Markup:
    return Markup(files("svmsle.reports").joinpath("templates", name).read_text(encoding="utf-8"))


def _script(modules: Iterable[str]) -> Markup:
    return Markup("\n".join(_JOINT.sub("", str(_asset(name))) for name in modules))


def _digest(content: str) -> Markup:
    """What lets one style sheet or script, and no other, through a Content-Security-Policy."""
    return Markup(f"'sha256-{b64encode(sha256(content.encode()).digest()).decode()}'")


def _direction(text: str) -> str:
    """By most of the letters. The browser's own rule would turn a paragraph round for a leading Latin word."""
    letters = "".join(filter(str.isalpha, text))
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(letters)) > len(letters) else "ltr"


def _cut(whole: Sequence[Any], edges: list[int]) -> list[Sequence[Any]]:
    """Words that come from one character, as the dots of … do, have the same edges."""
    ordered = list(accumulate(edges, max))
    return [whole[start:stop] for start, stop in pairwise([0, *ordered, len(whole)])]
