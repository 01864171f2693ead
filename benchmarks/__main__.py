"""Time each interface beside its peer, and print a Markdown table.

The corpora come from SVMSLE_DATA and SVMSLE_LEAGUE, and fastText from the `benchmark` extra.
"""

import argparse
import sys
from pathlib import Path

from benchmarks import corpus_rows, feature_rows, text_rows
from benchmarks.bench import Bench
from benchmarks.tables import print_header, print_row

GROUPS = text_rows.GROUPS | corpus_rows.GROUPS | feature_rows.GROUPS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--original", type=Path, metavar="FOLDER", help="holds the original's two programs")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the groups of rows to run")
    parser.add_argument(
        "--work", type=Path, default=Path("outputs/benchmarks"), metavar="FOLDER", help="for 2 GB of inputs and outputs"
    )
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.work.resolve(), options.original and options.original.resolve())

    print_header("Work", "svmsle", "Peer", "The peer's figures", "Comparison", "Target")
    failed = []
    for name in options.only:
        try:
            if name not in feature_rows.GROUPS:
                text_rows.warm_up(bench)
            for row in GROUPS[name](bench):
                print_row(*row.cells())
        except RuntimeError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
    if failed:
        sys.exit(f"These groups failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
