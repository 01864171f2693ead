"""How often the intervals of `count` cover the truth, and how wide they are beside the labelled sample's own.

A corpus is the population. Each resample draws a table of its size from it, with replacement, and keeps the labels of
a random sample. The sample's own interval is Wilson's for a share, Student's for a mean and Welch's for a difference.
Where whole people are labelled, it is Student's on each person's mean or change.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from benchmarks.tables import print_header, print_row
from benchmarks.tasks import League, add_league_argument
from svmsle import DataWarning, SVMsle
from svmsle.reports.counts import Counts

Array = NDArray[Any]
WAVES = (1, 2)
# The commonest code but `neutral`.
EMOTION = "admiration"


class Population(NamedTuple):
    """`people` has a row of places for each person. For ratings, there is no `label` whose share is measured."""

    texts: Array
    labels: Array
    people: Array
    label: Any = None
    waves: Array | None = None
    labels_whole_people: bool = False

    @property
    def values(self) -> Array:
        return (self.labels if self.label is None else self.labels == self.label).astype(np.float64)


class Trial(NamedTuple):
    truth: float
    estimate: float
    low: float
    high: float
    sample_estimate: float
    sample_low: float
    sample_high: float


def worries(league: League) -> Population:
    rows = sorted(league.rows("worries"), key=lambda row: (row["person"], row["wave"]))
    texts, labels, waves = (np.array([row[key] for row in rows], object) for key in ("text", "label", "wave"))
    return Population(texts, labels, np.arange(len(rows)).reshape(-1, len(WAVES)), waves=waves)


def independent(texts: list[str], labels: list[Any], label: Any) -> Population:
    return Population(np.array(texts, object), np.array(labels, object), np.arange(len(texts))[:, None], label)


def hotels(league: League, task: str, label: Any) -> Population:
    documents = league.documents(task)
    return independent([document.text for document in documents], [document.label for document in documents], label)


def emotions(league: League) -> Population:
    rows = league.rows("codes/emotions")
    return independent([row["text"] for row in rows], [EMOTION in row["labels"] for row in rows], True)


POPULATIONS: dict[str, Callable[[League], Population]] = {
    "worries": worries,
    "worries_paired": lambda league: worries(league)._replace(labels_whole_people=True),
    "hotels": lambda league: hotels(league, "hotels", "neg"),
    "hotel_stars": lambda league: hotels(league, "hotel_stars", None),
    "emotions": emotions,
}


def resample(population: Population, seed: int, options: argparse.Namespace) -> tuple[Counts, Array]:
    """The counts of one table, and the places of its labelled rows in the population."""
    random = np.random.default_rng(seed)
    people = population.people
    table = people if options.fixed_table else people[random.integers(len(people), size=len(people))]
    rows = table.ravel()
    sample = random.choice(len(rows), options.labels, replace=False)
    if population.labels_whole_people:
        drawn = random.choice(len(table), options.labels // table.shape[1], replace=False)
        sample = np.arange(len(rows)).reshape(table.shape)[drawn].ravel()
    labels = np.full(len(rows), None)
    labels[sample] = population.labels[rows[sample]]
    panel: dict[str, Any] = {}
    if population.waves is not None:
        panel = {"by": population.waves[rows], "groups": np.arange(len(rows)) // table.shape[1]}
    model = SVMsle(ordinal=population.label is None, encoder=options.encoder or None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        return model.count(population.texts[rows], labels, **panel), rows[sample]


def trials(population: Population, counts: Counts, sample: Array) -> Iterator[tuple[str, Trial]]:
    values = population.values
    if population.label is not None:
        share = next(share for share in counts.shares if share.label == population.label)
        alone = stats.binomtest(int(values[sample].sum()), len(sample)).proportion_ci(method="wilson")
        yield "share", Trial._make((values.mean(), share.share, share.low, share.high, values[sample].mean(), *alone))
        return
    for mean in counts.means:
        is_in = np.full(len(values), True) if mean.group is None else population.waves == mean.group
        labelled = values[sample[is_in[sample]]]
        if population.labels_whole_people and mean.group is None:
            labelled = labelled.reshape(-1, len(WAVES)).mean(axis=1)
        alone = stats.ttest_1samp(labelled, 0).confidence_interval()
        name = "mean" if mean.group is None else f"mean in wave {mean.group}"
        yield name, Trial._make((values[is_in].mean(), mean.mean, mean.low, mean.high, labelled.mean(), *alone))
    if population.waves is not None:
        change = next(difference for difference in counts.differences if difference.label is None)
        first, second = (values[sample[population.waves[sample] == wave]] for wave in WAVES)
        test = (
            stats.ttest_rel(second, first)
            if population.labels_whole_people
            else stats.ttest_ind(second, first, equal_var=False)
        )
        truth = values[population.waves == WAVES[1]].mean() - values[population.waves == WAVES[0]].mean()
        ours = change.difference, change.low, change.high
        yield "change", Trial._make((truth, *ours, second.mean() - first.mean(), *test.confidence_interval()))


def shares_covered(population: Population, counts: Counts) -> list[bool]:
    """Of every class in every group, rare ones too."""
    covered = []
    for share in counts.shares:
        labels = population.labels if share.group is None else population.labels[population.waves == share.group]
        covered.append(bool(share.low <= np.mean(labels == share.label) <= share.high))
    return covered


def summary(found: list[Trial]) -> list[str]:
    columns = Trial._make(np.array(found).T)
    truth = columns.truth
    width = np.mean(columns.high - columns.low)
    sample_width = np.mean(columns.sample_high - columns.sample_low)
    return [
        f"{np.mean(truth):.3f}",
        f"{np.mean((columns.low <= truth) & (truth <= columns.high)):.1%}",
        f"{np.mean((columns.sample_low <= truth) & (truth <= columns.sample_high)):.1%}",
        f"{width:.3f}",
        f"{width / sample_width:.3f}",
        f"{np.mean(np.abs(columns.estimate - truth)):.3f}",
        f"{np.mean(np.abs(columns.sample_estimate - truth)):.3f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.counting", description=__doc__)
    add_league_argument(parser)
    parser.add_argument("--only", nargs="+", choices=POPULATIONS, default=list(POPULATIONS))
    parser.add_argument("--resamples", type=int, default=200, metavar="N")
    parser.add_argument("--labels", type=int, default=300, metavar="N", help="how many rows of a table are labelled")
    parser.add_argument("--fixed-table", action="store_true", help="keep the corpus as the table, and draw only labels")
    parser.add_argument("--encoder", action="store_true", help="add the default encoder")
    options = parser.parse_args()
    league = League.at(options.league)

    print_header(
        "Corpus", "Figure", "Truth", "Coverage", "The sample's", "Width", "Over the sample's", "Error", "The sample's"
    )
    remarks = []
    for name in options.only:
        population = POPULATIONS[name](league)
        found = defaultdict(list)
        covered = []
        warned = 0
        for seed in range(options.resamples):
            counts, sample = resample(population, seed, options)
            for figure, trial in trials(population, counts, sample):
                found[figure].append(trial)
            covered += shares_covered(population, counts)
            warned += bool(counts.warnings)
        for figure, of_figure in found.items():
            print_row(name, figure, *summary(of_figure))
        remarks.append(f"{name}: {np.mean(covered):.1%} of all shares covered; {warned} of the samples drew a warning.")
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    main()
