"""What the groups of speed rows share: their inputs, the rows, and the ways of comparing two runs."""

import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Measured, measure

SCRIPTS = Path(sys.executable).parent


class Row(NamedTuple):
    """Without a `comparison`, the two speeds are compared."""

    work: str
    ours: Measured
    peer: str = ""
    theirs: Measured | None = None
    target: str = ""
    comparison: str = ""

    def cells(self) -> tuple[object, ...]:
        theirs = self.theirs or ("not run" if self.peer else "")
        return self.work, self.ours, self.peer, theirs, self.comparison or self._speeds(), self.target

    def _speeds(self) -> str:
        if self.theirs is None:
            return ""
        if self.ours.seconds > self.theirs.seconds:
            return times_as_long(self.ours, self.theirs)
        return f"{'' if self.theirs.finished else 'over '}{self.theirs.seconds / self.ours.seconds:.3g} times as fast"


def times_as_long(larger: Measured, smaller: Measured) -> str:
    return f"{larger.seconds / smaller.seconds:.3g} times as long"


def growth(work: str, larger: Measured, peer: str, smaller: Measured, target: str = "at most 12 times as long") -> Row:
    return Row(work, larger, peer, smaller, target, times_as_long(larger, smaller))


class Bench(NamedTuple):
    folder: Path
    original: Path | None

    def input(self, name: str) -> Path:
        if not any(self.folder.glob(f"{name}.latent")) and not any(self.folder.glob(f"{name}.csv")):
            measure(sys.executable, "-m", "benchmarks.inputs", self.folder, name)
        return self.folder / name

    def table(self, name: str) -> Path:
        return self.input(name).with_suffix(".csv")

    def workload(self, *arguments: object, repeats: int = 1) -> Measured:
        return measure(sys.executable, "-m", "benchmarks.workloads", *arguments, repeats=repeats)

    def command(self, *arguments: object, repeats: int = 1) -> Measured:
        return measure(SCRIPTS / "svmsle", *arguments, repeats=repeats)


def require(condition: bool, what: str) -> None:
    if not condition:
        raise RuntimeError(f"the comparison is void: {what}")
