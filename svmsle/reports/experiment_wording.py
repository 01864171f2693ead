"""What an experiment found, and what its settings mean, in words."""

from statistics import fmean
from typing import NamedTuple

from svmsle.analysis import baseline
from svmsle.engine.settings import Mode
from svmsle.model.recipe import OPTIONS
from svmsle.reports.comparison import BASELINE, ResultRow

_SIGNIFICANCE = 0.05
_MODES = {
    Mode.FLAT: "An ordinary classifier of the whole document. It extracts no sentences.",
    Mode.SENTENCES: "Extracts sentences, and judges by those alone.",
    Mode.COMBINED: "Judges by the extracted sentences and by the whole document, with separate weights.",
    Mode.SMOOTHED: "Judges by the extracted sentences and by the whole document, which share weights.",
}


class Sizes(NamedTuple):
    """How many different documents took part, and how many each run trained and was tested on."""

    documents: int
    classes: int
    trained: list[int]
    tested: list[int]


def best_of(summary: list[ResultRow]) -> ResultRow | None:
    """By validation if all have it. The highest of several test scores would flatter its setting."""
    measure = "valid_accuracy" if _all_validated(summary) else "test_accuracy"
    return max(summary, key=lambda row: row[measure], default=None)


def verdict(summary: list[ResultRow]) -> list[str]:
    """A sentence on the best setting, and then one for each comparison."""
    best = best_of(summary)
    if best is None:
        return ["No setting finished."]
    accuracy = best["test_accuracy"]
    rivals = [row for row in summary if row is not best]
    merit = "The only setting is"
    if rivals:
        merit = "The best on validation is" if _all_validated(summary) else "The best on the test documents is"
    lines = [f"{merit} {best['setting']}, with a test accuracy of {accuracy:.1%}."]
    if rivals:
        rival = max(rivals, key=lambda row: row["test_accuracy"])
        lines.append(f"{_lead(accuracy, rival['test_accuracy'])} {rival['setting']}, which of the others tests best.")
    if best["p_value"] is not None:
        strength = "is more than chance would explain" if best["p_value"] < _SIGNIFICANCE else "could be chance"
        lines.append(f"Its difference from mode 0{_from_flat(best, rivals)} {strength} (p = {best['p_value']:.2g}).")
    if (theirs := best.get(f"{BASELINE}test_accuracy")) is not None:
        lines.append(f"{_lead(accuracy, theirs)} the {baseline.NAME}.")
    return lines


def sizes_text(sizes: Sizes) -> str:
    runs = len(sizes.tested)
    subject = "The one run" if runs == 1 else f"Each of {runs} runs"
    return (
        f"{sizes.documents:,} documents in {sizes.classes:,} classes. "
        f"{subject} trained on {_about(sizes.trained)} and was tested on {_about(sizes.tested)}."
    )


def meanings(summary: list[ResultRow]) -> dict[str, str]:
    """For each word in the names of the comparison's rows."""
    found = {f"mode {mode}": _MODES[mode] for mode in sorted({row["mode"] for row in summary})}
    named = (part.partition(" ")[0] for row in summary for part in row["setting"].split(", ")[1:])
    found |= {axis: OPTIONS[axis].help for axis in named if axis in OPTIONS}
    if any(f"{BASELINE}test_accuracy" in row for row in summary):
        found[baseline.NAME] = "A linear model of tf-idf words and bigrams, with the same training and test documents."
    return found


def _all_validated(summary: list[ResultRow]) -> bool:
    return all(row["valid_accuracy"] is not None for row in summary)


def _from_flat(best: ResultRow, rivals: list[ResultRow]) -> str:
    """The p-value is against the mode 0 setting that has the same features."""
    features = best["features"], best["encoder"]
    flat = next(row for row in rivals if row["mode"] == Mode.FLAT and (row["features"], row["encoder"]) == features)
    return f", {100 * (best['test_accuracy'] - flat['test_accuracy']):+z.1f} points,"


def _lead(ours: float, theirs: float) -> str:
    points = round(100 * (ours - theirs), 1)
    if not points:
        return "It is level with"
    return f"It is {abs(points)} points {'ahead of' if points > 0 else 'behind'}"


def _about(counts: list[int]) -> str:
    return f"{'about ' * (len(set(counts)) > 1)}{fmean(counts):,.0f}"
