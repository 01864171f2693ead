"""Explanations as JSON Lines and CSV."""

from collections.abc import Iterator, Sequence

import orjson

from svmsle.reports.records import Explanation
from svmsle.reports.safety import csv_bytes, printable


def json_lines(explanations: Sequence[Explanation]) -> Iterator[bytes]:
    for explanation in explanations:
        record = {
            "id": explanation.id,
            "label": explanation.label,
            "margin": explanation.margin,
            "sentences": [
                {"index": index, "text": text, "score": score} for index, text, score in explanation.sentences
            ],
        }
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def csv_table(explanations: Sequence[Explanation]) -> bytes:
    rows = (
        (
            *(explanation.id, explanation.label, explanation.margin, explanation.true_label),
            " ".join(map(str, explanation.extraction)),
            " ".join(printable(sentence.text) for sentence in explanation.sentences if sentence.text),
        )
        for explanation in explanations
    )
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    return csv_bytes(("id", "label", "margin", "true_label", "indexes", "sentences"), rows, "utf-8-sig")
