"""Time each interface beside its peer, and print a Markdown table. The corpora come from SVMSLE_DATA."""

import argparse
import sys
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.rows import GROUPS, Bench


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--original", type=Path, metavar="FOLDER", help="holds the original's two programs")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the groups of rows to run")
    parser.add_argument(
        "--work", type=Path, default=Path("outputs/benchmarks"), metavar="FOLDER", help="for 1 GB of inputs"
    )
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.work.resolve(), options.original and options.original.resolve())
    measure(sys.executable, "-c", "import svmsle.cli.featurize, svmsle.formats.original.data")  # Warms Numba's cache.

    print("| Work | svmsle | Peer | The peer's figures | Speed ratio | Target |\n|---|---|---|---|---|---|")
    for name in options.only:
        for work, ours, peer, theirs, target in GROUPS[name](bench):
            ratio = f"{'' if theirs.finished else 'over '}{theirs.seconds / ours.seconds:.3g}×" if theirs else ""
            print(f"| {work} | {ours} | {peer} | {theirs or 'not run'} | {ratio} | {target} |", flush=True)


if __name__ == "__main__":
    main()
