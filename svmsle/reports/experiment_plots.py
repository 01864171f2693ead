"""How validation accuracy and the objective depend on C and on the round."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

from svmsle.reports.axis import Axis
from svmsle.reports.comparison import ResultRow
from svmsle.training.selection import at_round

Curves = dict[str, dict[float, float]]


class Plot(NamedTuple):
    """`across` names the x axis. The y axis is in percent."""

    title: str
    across: str
    curves: Curves
    x: Axis
    y: Axis


def plots_of(rows: list[ResultRow]) -> list[Plot]:
    """From validation figures only. A plot in which nothing varies is left out."""
    if not rows:
        return []
    has_styles = len({(row["setting"], row["style"]) for row in rows}) > len({row["setting"] for row in rows})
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

    with_C = {setting: curve for setting, curve in by_C.items() if best[setting]}
    C_name = "C per document" if any(row["C_per_document"] for row in rows) else "C"
    objectives = {setting: _as_percentages(curve) for setting, curve in by_round("objective", 1).items()}
    plots = [
        _plot("Validation accuracy by C, at each run’s best round", C_name, with_C, is_logarithmic=True),
        _plot("Validation accuracy by round, at each setting’s best C", "Round", by_round("valid_accuracy", 100)),
        _plot("Objective by round, as a share of the first round’s", "Round", objectives),
    ]
    return list(filter(None, plots))


def _plot(title: str, across: str, curves: Curves, is_logarithmic: bool = False) -> Plot | None:
    if all(len(curve) < 2 for curve in curves.values()):
        return None
    x = Axis.at((x for curve in curves.values() for x in curve), is_logarithmic)
    y = Axis.around(y for curve in curves.values() for y in curve.values())
    return Plot(title, across, curves, x, y)


def _means(points: Iterable[tuple[str, float, float]]) -> Curves:
    grouped: defaultdict[str, defaultdict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for setting, x, y in points:
        grouped[setting][x].append(y)
    return {setting: {x: fmean(ys) for x, ys in sorted(curve.items())} for setting, curve in grouped.items()}


def _as_percentages(curve: dict[float, float]) -> dict[float, float]:
    """Objectives grow with C, so only their changes can share an axis."""
    return {number: 100 * objective / (curve[1] or 1) for number, objective in curve.items()}
