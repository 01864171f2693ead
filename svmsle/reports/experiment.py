"""An experiment's `report.html`."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import orjson

from svmsle.reports.comparison import Row, comparison_table
from svmsle.reports.html import strong_score, templates
from svmsle.reports.records import Explanation

Curves = dict[str, dict[float, float]]


def report_html(
    name: str,
    credit: str,
    summary: list[Row],
    trials: list[Row],
    examples: tuple[str, list[Explanation]],
    failures: list[str],
    record: dict[str, Any],
) -> str:
    header, rows = comparison_table(summary)
    return (
        templates()
        .get_template("experiment.html")
        .render(
            title=f"Experiment: {name}",
            credit=credit,
            header=header,
            rows=rows,
            plots=_plots([row for row in trials if row["valid_accuracy"] is not None]),
            example_setting=examples[0],
            examples=examples[1],
            strongest=strong_score(examples[1]),
            failures=failures,
            record=orjson.dumps(record, option=orjson.OPT_INDENT_2).decode(),
        )
    )


def _means(points: Iterable[tuple[str, float, float]]) -> Curves:
    grouped: defaultdict[str, defaultdict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for setting, x, y in points:
        grouped[setting][x].append(y)
    return {setting: {x: fmean(ys) for x, ys in sorted(curve.items())} for setting, curve in grouped.items()}


def _plots(rows: list[Row]) -> list[tuple[str, str]]:
    """Captions and pictures, from validation figures only."""
    if not rows:
        return []
    C = "C_per_document" if rows[0]["C_per_document"] else "C"
    runs: defaultdict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        runs[row["setting"], row[C], row["fold"], row["split"]].append(row)
    by_C = _means((key[0], key[1], 100 * max(row["valid_accuracy"] for row in run)) for key, run in runs.items())
    best = {setting: max(curve, key=curve.__getitem__) for setting, curve in by_C.items()}
    longest = max(map(len, runs.values()))

    def by_round(column: str, scale: int) -> Curves:
        # A run that stopped early keeps its last value.
        return _means(
            (setting, place + 1, scale * run[min(place, len(run) - 1)][column])
            for (setting, value, *_), run in runs.items()
            if value == best[setting]
            for place in range(longest)
        )

    accuracy, objective = by_round("valid_accuracy", 100), by_round("objective", 1)
    return [
        (
            "Accuracy against C, at each run's best round",
            _plot(by_C, C.replace("_", " "), "validation accuracy (%)", xscale="log"),
        ),
        ("Accuracy against round, at each setting's best C", _plot(accuracy, "round", "validation accuracy (%)")),
        ("Objective against round, at each setting's best C", _plot(objective, "round", "objective", yscale="log")),
    ]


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
