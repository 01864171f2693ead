"""An experiment's `report.html`."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import orjson

from svmsle.explaining.explanation import Explanation
from svmsle.reports.comparison import ResultRow, class_table, explanation_table, label_table
from svmsle.reports.html import documents_html, templates
from svmsle.training.selection import at_round

Curves = dict[str, dict[float, float]]

_ACCURACY = "validation accuracy (%)"


def report_html(
    name: str,
    credit: str,
    summary: list[ResultRow],
    trials: list[ResultRow],
    examples: tuple[str, list[Explanation]],
    failures: list[str],
    record: dict[str, Any],
) -> str:
    return (
        templates()
        .get_template("experiment.html")
        .render(
            title=f"Experiment: {name}",
            credit=credit,
            labels=label_table(summary),
            classes=class_table(summary),
            explanations=explanation_table(summary),
            plots=_plots([row for row in trials if row["split"] != "refit"]),
            example_setting=examples[0],
            examples=documents_html(examples[1]) if examples[1] else None,
            failures=failures,
            record=orjson.dumps(record, option=orjson.OPT_INDENT_2).decode(),
        )
    )


def _means(points: Iterable[tuple[str, float, float]]) -> Curves:
    grouped: defaultdict[str, defaultdict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for setting, x, y in points:
        grouped[setting][x].append(y)
    return {setting: {x: fmean(ys) for x, ys in sorted(curve.items())} for setting, curve in grouped.items()}


def _plots(rows: list[ResultRow]) -> list[tuple[str, str]]:
    """Captions and pictures, from validation figures only."""
    if not rows:
        return []
    has_styles = len({(row["setting"], row["style"]) for row in rows}) > len({row["setting"] for row in rows})
    has_ratios = any(row["C_per_document"] for row in rows)
    runs: defaultdict[tuple[Any, ...], list[ResultRow]] = defaultdict(list)
    for row in rows:
        curve = f"{row['setting']} ({row['style']})" if has_styles else row["setting"]
        runs[curve, row["given_C"] or 0, row["fold"], row["split"]].append(row)
    by_C = _means((key[0], key[1], 100 * max(row["valid_accuracy"] for row in run)) for key, run in runs.items())
    best = {setting: max(curve, key=curve.__getitem__) for setting, curve in by_C.items()}
    longest = max(map(len, runs.values()))

    def by_round(column: str, scale: int) -> Curves:
        return _means(
            (setting, number, scale * at_round(run, number)[column])
            for (setting, value, *_), run in runs.items()
            if value == best[setting]
            for number in range(1, longest + 1)
        )

    accuracy = by_round("valid_accuracy", 100)
    objective = by_round("objective", 1)
    plots = [
        ("Accuracy against round, at each setting's best C", _plot(accuracy, "round", _ACCURACY)),
        ("Objective against round, at each setting's best C", _plot(objective, "round", "objective", yscale="log")),
    ]
    if with_C := {setting: curve for setting, curve in by_C.items() if best[setting]}:
        picture = _plot(with_C, "C per document" if has_ratios else "C", _ACCURACY, xscale="log")
        plots.insert(0, ("Accuracy against C, at each run's best round", picture))
    return plots


def _plot(curves: Curves, across: str, up: str, **scales: str) -> str:
    """An SVG picture as a data address."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9.5, max(3.4, 0.2 * len(curves))), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up, **scales)
    for number, (setting, curve) in enumerate(curves.items()):
        axes.plot(list(curve), list(curve.values()), marker="osD^v"[number // 10 % 5], markersize=4, label=setting)
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right upper", fontsize="small", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
