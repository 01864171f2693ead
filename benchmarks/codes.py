"""Score the estimator on documents with several labels, and its evidence against people's marks, over three folds.

The league's folder `codes` has a NAME.jsonl.gz for each corpus, whose lines have `text`, `labels`, `fold` and perhaps
`marks`, with each label's sentences. The peers' scores are read from its peers.json. All are in percent.
"""

import argparse
from collections import Counter
from statistics import mean
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.tables import print_header, print_row
from benchmarks.tasks import League, add_league_argument
from svmsle import SVMsle

FOLDS = 3
Row = dict[str, Any]


def ticks(rows: list[Row], codes: list[str]) -> pd.DataFrame:
    return pd.DataFrame([[int(code in row["labels"]) for code in codes] for row in rows], columns=codes)


def first_marks(rows: list[Row], count: int) -> list[dict[str, list[int]]]:
    """Those of the first documents of each code."""
    seen: Counter[str] = Counter()
    kept = []
    for row in rows:
        marks = {code: sentences for code, sentences in row.get("marks", {}).items() if sentences}
        seen.update(list(marks))
        kept.append({code: sentences for code, sentences in marks.items() if seen[code] <= count})
    return kept


def scores(rows: list[Row], encoder: bool, marked: int) -> tuple[float, float | None]:
    """The mean of micro-F1 and macro-F1, and the F1 of the sentences for each label that a document really has."""
    codes = sorted({code for row in rows for code in row["labels"]})
    truth = []
    predicted = []
    shared = total = 0
    for fold in range(FOLDS):
        training = [row for row in rows if row["fold"] != fold]
        test = [row for row in rows if row["fold"] == fold]
        rationales = first_marks(training, marked) if marked else None
        model = SVMsle(encoder=encoder)
        model.fit([row["text"] for row in training], ticks(training, codes), rationales=rationales)
        truth.append(ticks(test, codes))
        predicted.append(model.predict([row["text"] for row in test]))
        for code in codes:
            if read := [row for row in test if row.get("marks", {}).get(code)]:
                for row, explanation in zip(
                    read, model.explain([row["text"] for row in read], label=code), strict=True
                ):
                    shared += len(set(row["marks"][code]) & set(explanation.extraction))
                    total += len(set(row["marks"][code])) + len(explanation.extraction)
    f1 = mean(f1_score(np.vstack(truth), np.vstack(predicted), average=way) for way in ("micro", "macro"))
    return 100 * f1, 200 * shared / total if total else None


def training_times(rows: list[Row]) -> tuple[float, float]:
    """Processor seconds for all labels at once, and for a two-class model of each."""
    texts = [row["text"] for row in rows]
    table = ticks(rows, sorted({code for row in rows for code in row["labels"]}))
    SVMsle().fit(texts[:150], table[:150])  # Imports and kernels are left out of the times.
    start = process_time()
    SVMsle().fit(texts, table)
    middle = process_time()
    for code in table:
        SVMsle().fit(texts, table[code])
    return middle - start, process_time() - middle


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.codes", description=__doc__)
    add_league_argument(parser)
    parser.add_argument("--encoder", action="store_true", help="add the default encoder")
    parser.add_argument("--marked", type=int, default=0, metavar="N", help="learn from N marked documents of each code")
    parser.add_argument("--times", action="store_true", help="time the training instead")
    options = parser.parse_args()
    league = League(League.at(options.league).folder / "codes")
    if options.times:
        print_header("Corpus", "All labels at once", "One by one", "Ratio")
        for name in league.names():
            together, apart = training_times(league.rows(name))
            print_row(f"`{name}`", f"{together:.1f} s", f"{apart:.1f} s", f"{together / apart:.2f}")
        return

    peer = "tf-idf and e5" if options.encoder else "tf-idf"
    print_header("Corpus", "Labels", f"Labels by {peer}", "Evidence", f"Evidence by {peer}")
    table = []
    for name in league.names():
        labels, evidence = scores(league.rows(name), options.encoder, options.marked)
        theirs = league.peer_scores(name)[peer]
        table.append((labels, theirs["labels"], evidence, theirs.get("evidence")))
        print_row(f"`{name}`", *("" if value is None else f"{value:.1f}" for value in table[-1]))
    print_row("Mean", *(f"{mean(filter(None, column)):.2f}" for column in zip(*table, strict=True)))


if __name__ == "__main__":
    main()
