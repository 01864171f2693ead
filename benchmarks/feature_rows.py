"""The speed rows on feature files. A group raises if the two sides did not do the same work."""

import filecmp
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.bench import SCRIPTS, Bench, Row, growth, require
from benchmarks.measure import Measured, measure

C = 1000
PATIENCE = 70  # Seconds. The original needs much longer for some inputs.


def gap(run: Measured) -> float:
    return run.number("pval=") - run.number("dval=")


def check_gaps(allowed: float, ours: Measured, theirs: Measured | None = None) -> str:
    """We must be within the gap, and the two sides' bounds on the optimum must overlap.

    The original sometimes stops short of the gap, which only helps its time. That is returned as a remark.
    """
    require(gap(ours) <= allowed, f"our gap is {gap(ours)}, above {allowed}")
    if not (theirs and theirs.finished):
        return ""
    lower, upper = ([run.number(bound) for run in (ours, theirs)] for bound in ("dval=", "pval="))
    require(max(lower) <= min(upper), f"the optima differ: at least {lower}, at most {upper}")
    return f" (gap {gap(theirs):.3g}, above {allowed:g})" if gap(theirs) > allowed else ""


@cache
def learn(bench: Bench, programs: Path | None, name: str, flags: str = "", c: float = C) -> Measured | None:
    if programs is None:
        return None
    stem, model = bench.input(name), bench.folder / ("ours.model" if programs == SCRIPTS else "theirs.model")
    arguments = "-c", c, *flags.split(), f"{stem}.txt", f"{stem}.latent", model
    return measure(programs / "svm_sle_learn", *arguments, repeats=3 if programs == SCRIPTS else 1, patience=PATIENCE)


def ours_learn(bench: Bench, name: str, flags: str = "", c: float = C) -> Measured:
    ours = learn(bench, SCRIPTS, name, flags, c)
    assert ours
    return ours


def solve(bench: Bench) -> Iterator[Row]:
    ours, theirs = bench.workload("solve", bench.input("movies"), C), learn(bench, bench.original, "movies")
    peer = "original" + check_gaps(0.05 * C, ours, theirs)
    yield Row("One solve in process", ours, peer, theirs, "170 times as fast")
    check_gaps(0.05 * C, whole := ours_learn(bench, "movies"), theirs)
    yield Row("`svm_sle_learn`", whole, peer, theirs, "30 times as fast")


def rounds(bench: Bench) -> Iterator[Row]:
    stem, model, latent = bench.input("movies"), bench.folder / "rounds.model", bench.folder / "rounds.latent"
    ours = bench.command("train", f"{stem}.txt", model, "-c", C, "--rounds", 10, "-v", repeats=3)
    gaps = [float(cell) for cell in re.findall(r"(?m)^ *\d+ +\S+ +(\S+) +\d+ ", ours.output)]
    require(len(gaps) == 10 and max(gaps) <= 0.05 * C, f"ten rounds within the gap were expected: {gaps}")
    theirs = None
    if bench.original:
        latent.write_bytes(stem.with_suffix(".latent").read_bytes())
        runs = []
        for _ in range(10):
            runs.append(measure(bench.original / "svm_sle_learn", "-c", C, f"{stem}.txt", latent, model))
            require(gap(runs[-1]) <= 0.06 * C, "a round of the original ended far from its gap")
            runs.append(measure(bench.original / "svm_sle_classify", "-l", f"{stem}.txt", model, latent))
        theirs = Measured(sum(run.seconds for run in runs), max(run.megabytes for run in runs), "")
    yield Row("`svmsle train --rounds 10`", ours, "original", theirs, "120 times as fast")


def classify(bench: Bench) -> Iterator[Row]:
    stem, model = bench.input("movies"), bench.folder / "classify.model"
    measure(SCRIPTS / "svm_sle_learn", "-c", C, f"{stem}.txt", f"{stem}.latent", model)
    for name, work, target in (
        ("movies10", "10 copies (370 MB)", "5 times as fast, in less memory"),
        ("movies200", "200 documents", ""),
    ):
        data, outputs = f"{bench.input(name)}.txt", (bench.folder / "ours.out", bench.folder / "theirs.out")
        ours = measure(SCRIPTS / "svm_sle_classify", data, model, outputs[0], repeats=5)
        theirs = (
            measure(bench.original / "svm_sle_classify", data, model, outputs[1], repeats=3) if bench.original else None
        )
        require(not theirs or filecmp.cmp(*outputs, shallow=False), "the predictions differ")
        yield Row(f"`svm_sle_classify`, {work}", ours, "original", theirs, target)


def startup(bench: Bench) -> Iterator[Row]:
    stem, model = bench.input("movies200"), bench.folder / "startup.model"
    for program, *arguments in (
        ("svm_sle_learn", "-c", C, f"{stem}.txt", f"{stem}.latent", model),
        ("svm_sle_classify", f"{stem}.txt", model, bench.folder / "ours.out"),
    ):
        ours, plain = (measure(SCRIPTS / program, *arguments, repeats=5, SVMSLE_PLAIN_START=flag) for flag in "01")
        yield Row(f"`{program}`, 200 documents", ours, "svmsle, without its start-up shortcuts", plain)


def beside_original(bench: Bench, work: str, name: str, flags: str = "", target: str = "") -> Row:
    ours, theirs = ours_learn(bench, name, flags), learn(bench, bench.original, name, flags)
    remark = check_gaps((0.001 if "-e" in flags else 0.05) * C, ours, theirs)
    return Row(f"`svm_sle_learn`, {work}", ours, f"original{remark}", theirs, target)


def variety(bench: Bench) -> Iterator[Row]:
    cases = {
        **{f"`-m {mode}`": ("movies", f"-m {mode}") for mode in range(3)},
        "`-i`": ("movies", "-i"),
        "`-e 0.001`": ("movies", "-e 0.001"),
        "the debates": ("debates", ""),
        "33,000 two-sentence documents": ("short", ""),
        "6 documents of 20,000 sentences": ("long20000", ""),
        "the same with `-i`": ("long20000", "-i"),
        "128 dense features": ("dense", ""),
    }
    for work, (name, flags) in cases.items():
        yield beside_original(bench, work, name, flags)


def million(bench: Bench) -> Iterator[Row]:
    row = beside_original(bench, "a million ids", "million", target="6 times as fast")
    yield row
    check_gaps(0.05 * C, spread := ours_learn(bench, "hashed"), row.ours)
    yield Row("`svm_sle_learn`, the same ids hashed to 32 bits", spread, "svmsle, not hashed", row.ours)


def flat(bench: Bench) -> Iterator[Row]:
    for name, c, work in ("movies", C, ""), ("short", 20 * C, ", 33,000 short documents"):
        stem = bench.input(name)
        optimum = bench.workload("solve", stem, c, 0, 1e-4).number("dval=")
        # The tolerance is epsilon * (C - optimum), and this makes it 1% of the optimum.
        ours = bench.workload("solve", stem, c, 0, 0.0099 * optimum / (c - optimum))
        theirs = bench.workload("linear_svc", stem, c, 1.01 * optimum)
        require(max(ours.number("pval="), theirs.number("pval=")) <= 1.01 * optimum, "one side is over 1% off")
        yield Row(f"Mode 0 in process, to 1%{work}", ours, "`LinearSVC`", theirs, "level")


def tenfold(bench: Bench, what: str, small: str, large: str, c: float, most: int = 12) -> Iterator[Row]:
    """`c` is the larger input's C. It grows with the documents, so that each of them weighs the same."""
    whole, tenth = ours_learn(bench, large, c=c), ours_learn(bench, small)
    check_gaps(0.05 * c, whole)
    passes = " against ".join(f"{run.number('iterations:'):.0f}" for run in (whole, tenth))
    yield growth(f"`svm_sle_learn`, {what} ({passes} passes)", whole, "svmsle, a tenth", tenth)
    whole, tenth = bench.workload("solve", bench.input(large), c), bench.workload("solve", bench.input(small), C)
    yield growth(f"One solve in process, {what}", whole, "svmsle, a tenth", tenth, f"at most {most} times as long")


def documents(bench: Bench) -> Iterator[Row]:
    return tenfold(bench, "ten times the documents", "movies", "movies10", 10 * C)


def sentences(bench: Bench) -> Iterator[Row]:
    return tenfold(bench, "ten times the sentences", "long2000", "long20000", C, most=15)


def one_word(bench: Bench) -> Iterator[Row]:
    return tenfold(bench, "500,000 one-word documents", "words50000", "words500000", 10 * C)


def first_run(bench: Bench) -> Iterator[Row]:
    stem = bench.input("movies")
    with tempfile.TemporaryDirectory() as empty:
        command = SCRIPTS / "svm_sle_learn", "-c", C, f"{stem}.txt", f"{stem}.latent", "/dev/null"
        cold = measure(*command, NUMBA_CACHE_DIR=empty)
    require("compiling" in cold.output, "the first run does not say that it compiles")
    warm = ours_learn(bench, "movies")
    comparison = f"{cold.seconds - warm.seconds:.1f} s more"
    yield Row("The first `svm_sle_learn`", cold, "svmsle, warm", warm, "under 10 s more", comparison)


def experiment(bench: Bench) -> Iterator[Row]:
    runs, summaries = [], set()
    for workers in 2, 1:
        with tempfile.TemporaryDirectory(dir=bench.folder) as output:
            overrides = "+experiment=movie", f"ray.workers={workers}", f"hydra.run.dir='{output}'"
            runs.append(measure(sys.executable, "-m", "svmsle.run", *overrides))
            summaries.add(Path(output, "summary.csv").read_text())
    require(len(summaries) == 1, "one and two workers give different results")
    yield Row("`+experiment=movie`, two workers", runs[0], "svmsle, one worker", runs[1], "1.7 times as fast")


_BESIDE_PEERS = solve, rounds, classify, flat, million, variety
_BESIDE_ITSELF = documents, sentences, one_word, startup, first_run, experiment
GROUPS = {group.__name__: group for group in (*_BESIDE_PEERS, *_BESIDE_ITSELF)}
