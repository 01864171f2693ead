"""An experiment's `report.html`."""

from typing import Any, NamedTuple

import orjson

from svmsle.explaining.explanation import PlainExplanation
from svmsle.model.classifier import Classifier
from svmsle.reports import experiment_wording as wording
from svmsle.reports.cards import Legend, card_of
from svmsle.reports.colours import HUES
from svmsle.reports.comparison import ResultRow, class_table, explanation_table, label_table
from svmsle.reports.experiment_plots import plots_of
from svmsle.reports.html import templates
from svmsle.reports.language import language_for


class Shown(NamedTuple):
    """Some test documents, as one setting's model explains them."""

    setting: str
    classifier: Classifier
    explanations: list[PlainExplanation]


class Report(NamedTuple):
    name: str
    credit: str
    sizes: wording.Sizes
    summary: list[ResultRow]
    trials: list[ResultRow]
    examples: Shown | None
    failures: list[str]
    record: dict[str, Any]


def report_html(report: Report) -> str:
    summary = report.summary
    plots = plots_of([row for row in report.trials if row["split"] != "refit"])
    best = wording.best_of(summary)
    template = templates().get_template("experiment.html")
    return template.render(
        title=f"Experiment: {report.name}",
        report=report,
        wording=wording,
        best=best and best["setting"],
        labels=label_table(summary),
        classes=class_table(summary),
        explanations=explanation_table(summary),
        plots=plots,
        curves=list(dict.fromkeys(name for plot in plots for name in plot.curves)),
        hues=HUES,
        examples=report.examples and _examples(report.examples),
        record=orjson.dumps(report.record, option=orjson.OPT_INDENT_2).decode(),
    )


def _examples(shown: Shown) -> dict[str, Any]:
    return {
        "setting": shown.setting,
        "key": Legend.of(shown.classifier),
        "cards": list(map(card_of, shown.explanations)),
        "language": language_for(shown.classifier, [explanation.texts for explanation in shown.explanations]),
    }
