"""Measure themes: against people's topics, against the shop sample's planted reasons, and for speed.

The league's folder `themes` has a NAME.jsonl.gz for each corpus, whose lines have `text`, a list of sentences, and
`topics`, with a topic or null for each. Agreement is adjusted mutual information, in percent.
"""

import argparse
import gzip
import json
import random
import resource
import runpy
import tempfile
from pathlib import Path
from statistics import mean

from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.bench import SCRIPTS
from benchmarks.measure import measure
from benchmarks.tables import print_header, print_row
from benchmarks.tasks import League, add_league_argument
from svmsle import SVMsle
from svmsle.reports.safety import csv_bytes

PARTS = ("speed", "topics", "shop")
SPEED_DOCUMENTS = 100_000
SAMPLE = Path(__file__).parents[1] / "data_sample"


def agreement(path: Path, encoder: bool) -> float:
    """A sentence counts for the largest theme that has it, and those in none make one more group."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    themes = SVMsle(encoder=encoder).themes([row["text"] for row in rows])
    theme_of = {place: theme.name for theme in reversed(themes) for place in theme.sentences}
    pairs = [
        (topic, theme_of.get((document, index), ""))
        for document, row in enumerate(rows)
        for index, topic in enumerate(row["topics"])
        if topic
    ]
    return 100 * adjusted_mutual_info_score(*zip(*pairs, strict=True))


def compare_topics(folder: Path) -> None:
    print_header("Agreement with people's topics", "No encoder", "Encoder")
    scores = []
    for path in sorted(folder.glob("*.jsonl.gz")):
        scores.append([agreement(path, encoder) for encoder in (False, True)])
        print_row(f"`{path.name.removesuffix('.jsonl.gz')}`", *(f"{score:.1f}" for score in scores[-1]))
    print_row("Mean", *(f"{mean(column):.1f}" for column in zip(*scores, strict=True)))


def compare_shop() -> None:
    """Each reason is matched with the theme whose documents are most nearly its own."""
    generator = runpy.run_path(str(SAMPLE / "generate_shop.py"))
    reviews = generator["reviews"]()[: generator["TRAINING"]]
    texts = [f"{review.title}\n\n{review.text}" for review in reviews]
    products = [review.product for review in reviews]
    stars = [review.stars for review in reviews]
    runs = [SVMsle(ordinal=True, encoder=wanted).fit(texts, stars).themes(texts, products) for wanted in (False, True)]

    print_header("Worst error for a product, in points", "No encoder", "Encoder")
    for reason in generator["WORDING"]["reasons"]:
        givers = {number for number, review in enumerate(reviews) if reason in review.reasons}
        cells = []
        for themes in runs:
            match = min(themes, key=lambda theme: len(givers.symmetric_difference(theme.documents)))
            errors = [
                match.shares[product] - sum(products[giver] == product for giver in givers) / size
                for product, size in themes.sizes.items()
            ]
            cells.append(f"{100 * max(map(abs, errors)):.1f} ({match.name})")
        print_row(reason, *cells)


def time_command(league: League) -> None:
    """Each document is two halves of hotel reviews. Its number is in each sentence, so that none is a copy."""
    reviews = league.documents("hotels")
    draw = random.Random(0)
    rows = []
    for number in range(SPEED_DOCUMENTS):
        first, second = draw.choices(reviews, k=2)
        text = f"{first.text[: len(first.text) // 2]} {second.text[len(second.text) // 2 :]}"
        rows.append((text.replace(". ", f" {number}. "), first.label, number % 12))

    print_header(f"{SPEED_DOCUMENTS:,} documents to a page, by 12 groups", "CPU time", "Time and memory")
    with tempfile.TemporaryDirectory() as folder:
        data, model, page = (Path(folder, name) for name in ("data.csv", "model.npz", "themes.html"))
        data.write_bytes(csv_bytes(("text", "label", "group"), [(review.text, review.label, 0) for review in reviews]))
        measure(SCRIPTS / "svmsle", "train", data, model)
        data.write_bytes(csv_bytes(("text", "label", "group"), rows))
        for title, models in ("No model", []), ("With a model", [model]):
            before = _children_seconds()
            run = measure(SCRIPTS / "svmsle", "themes", data, *models, "--by", "group", "--output", page)
            print_row(title, f"{_children_seconds() - before:.1f} s", run)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.themes", description=__doc__)
    add_league_argument(parser)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    options = parser.parse_args()
    league = League.at(options.league)
    # A child starts with this process's peak memory, so the commands run first.
    if "speed" in options.only:
        time_command(league)
    if "topics" in options.only:
        compare_topics(league.folder / "themes")
    if "shop" in options.only:
        compare_shop()


if __name__ == "__main__":
    main()
