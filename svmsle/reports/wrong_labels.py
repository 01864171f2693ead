"""The labels that may be wrong, as columns of a table and as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmsle.analysis.wrong_labels import Doubt, ranking
from svmsle.reports.cards import Badge, Card, Mark, Remark, card, chance
from svmsle.reports.colours import GREY, ORANGE
from svmsle.reports.html import templates
from svmsle.reports.language import language_of
from svmsle.reports.table_columns import label_cell
from svmsle.reports.tables import Columns

_MOST_ON_A_PAGE = 1000


def doubt_columns(doubts: Sequence[Doubt]) -> Columns:
    """Only a suspect has a rival and sentences."""
    return {
        "doubt_rank": (np.argsort(ranking(doubts)) + 1).tolist(),
        "belief": [doubt.belief for doubt in doubts],
        "likelier_label": [_cell(doubt.rival) if doubt.is_suspect else None for doubt in doubts],
        "against": [" ".join(text for text, is_against in _sentences(doubt) if is_against) for doubt in doubts],
    }


def doubts_page(doubts: Sequence[Doubt], ids: Sequence[Any], labels: Sequence[Any], is_held_out: bool) -> str:
    places = [place for place in ranking(doubts) if doubts[place].is_suspect]
    cards = [_card(doubts[place], ids[place], labels[place]) for place in places[:_MOST_ON_A_PAGE]]
    template = templates().get_template("wrong_labels.html")
    return template.render(
        title="Labels that may be wrong",
        cards=cards,
        language=language_of([doubt.sentences for doubt in doubts if doubt.sentences]),
        count=len(places),
        total=len(doubts),
        is_held_out=is_held_out,
    )


def _card(doubt: Doubt, document_id: Any, label: Any) -> Card:
    sentences = _sentences(doubt)
    remarks: list[Remark] = [
        ("Labelled", _badges(label), ""),
        ("The model says", _badges(doubt.rival), ""),
        (f"Belief in the label: {chance(doubt.belief)}", [], ""),
    ]
    against = [index for index, (_, is_against) in enumerate(sentences) if is_against]
    marks: list[Mark] = [(index, "against", ORANGE, "", None, []) for index in against]
    return card(document_id, remarks, [text for text, _ in sentences], [], marks)


def _sentences(doubt: Doubt) -> list[tuple[str, bool]]:
    """Of a document of features, only the indexes can be shown."""
    if not doubt.is_suspect:
        return []
    if doubt.sentences is None:
        return [(f"[sentence {index}]", True) for index in doubt.against]
    return [(text, index in doubt.against) for index, text in enumerate(doubt.sentences)]


def _cell(label: Any) -> Any:
    """A blank would say that the label is not in doubt."""
    return "[]" if label == [] else label_cell(label)


def _badges(label: Any) -> list[Badge]:
    names = (label or ["none"]) if isinstance(label, list) else [label]
    return [(str(name), GREY, "") for name in names]
