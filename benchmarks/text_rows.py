"""The speed rows on text. The texts are 1.3 kB passages of movie reviews, and unseen ones are from other reviews."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.bench import Bench, Row, growth, require, times_as_long
from benchmarks.measure import Measured

TF_IDF = "tf-idf and `LinearSVC`"


@cache
def fitted(bench: Bench, learner: str) -> tuple[Measured, Path]:
    model = bench.folder / f"{learner}.pickle"
    return bench.workload("fit", learner, bench.table("texts25000"), model, repeats=3), model


@cache
def predicted(bench: Bench, learner: str) -> Measured:
    _, model = fitted(bench, learner)
    return bench.workload("predict", bench.table("unseen25000"), model, repeats=3)


@cache
def trained(bench: Bench, name: str) -> tuple[Measured, Path]:
    model = bench.folder / f"{name}.npz"
    return bench.command("train", bench.table(name), model), model


@cache
def warm_up(bench: Bench) -> None:
    """Fill Numba's cache, so that no row's time or memory is the compiler's."""
    table, model = bench.table("texts1000"), bench.folder / "warm.npz"
    bench.command("train", table, model)
    bench.command("explain", table, model, bench.folder / "out.html")


def megabytes_of(table: Path) -> float:
    return table.stat().st_size / 1e6


def fit(bench: Bench) -> Iterator[Row]:
    ours, _ = fitted(bench, "svmsle")
    for learner, peer, target in ("fasttext", "fastText", "1.5 times as fast"), ("tfidf", TF_IDF, ""):
        accuracies = (predicted(bench, own).number("Accuracy:") for own in ("svmsle", learner))
        work = "`SVMsle.fit`, 25,000 texts ({:.1f}% against {:.1f}% right on unseen ones)".format(*accuracies)
        yield Row(work, ours, peer, fitted(bench, learner)[0], target)


def predict(bench: Bench) -> Iterator[Row]:
    ours, theirs, peer = predicted(bench, "svmsle"), predicted(bench, "fasttext"), "fastText's `predict`"
    yield Row("`SVMsle.predict`, 25,000 texts", ours, peer, theirs, "2 times as fast")
    table, (_, model) = bench.table("unseen25000"), fitted(bench, "svmsle")
    in_process = bench.workload("explain_to_jsonl", table, model.with_suffix(".npz"), bench.folder / "out.jsonl")
    yield Row("`svmsle explain` to JSONL, without start-up", in_process, peer, theirs)
    whole = bench.command("explain", table, model.with_suffix(".npz"), bench.folder / "out.jsonl", repeats=3)
    require(whole.number("Accuracy:") == ours.number("Accuracy:"), "the command and the estimator differ")
    yield Row("`svmsle explain` to JSONL, as a whole process", whole, peer, theirs)


def one_document(bench: Bench) -> Iterator[Row]:
    table = bench.table("unseen25000")
    ours, theirs = (bench.workload("one_at_a_time", table, fitted(bench, own)[1]) for own in ("svmsle", "tfidf"))
    yield Row("One document at a time, with its explanation", ours, f"{TF_IDF}, a label alone", theirs, "0.5 ms")


def train(bench: Bench) -> Iterator[Row]:
    (large, _), (tenth, _), (tiny, _) = (trained(bench, f"texts{count}") for count in (25_000, 2_500, 200))
    yield growth("`svmsle train`, 25,000 texts", large, "svmsle, 2,500 texts", tenth)
    more_text = megabytes_of(bench.table("texts25000")) - megabytes_of(bench.table("texts200"))
    rate = f"{(large.megabytes - tiny.megabytes) / more_text:.1f} MB more for each MB of text"
    yield Row("`svmsle train`, its memory", large, "svmsle, 200 texts", tiny, "8 MB", rate)


def explain_formats(bench: Bench) -> Iterator[Row]:
    table = bench.table("unseen50000")
    model = fitted(bench, "svmsle")[1].with_suffix(".npz")
    labels_alone = bench.workload("load_and_predict", table, model, repeats=3)
    peer = "`SVMsle.predict`, as a whole process"
    for ending, most in ("jsonl", 2), ("csv", 2.5), ("html", 4):
        ours = bench.command("explain", table, model, bench.folder / f"out.{ending}", repeats=3)
        work = f"`svmsle explain` to .{ending}, 50,000 texts"
        yield growth(work, ours, peer, labels_alone, f"at most {most} times as long")


def explain_memory(bench: Bench) -> Iterator[Row]:
    table, (_, model), output = bench.table("unseen250000"), fitted(bench, "svmsle"), bench.folder / "large.jsonl"
    ours = bench.command("explain", table, model.with_suffix(".npz"), output)
    output.unlink()
    yield Row(f"`svmsle explain` to JSONL, {megabytes_of(table):.0f} MB", ours, target="under 600 MB")
    table = bench.table("intents1000")
    _, model = trained(bench, "intents1000")
    for output in bench.folder / "large.jsonl", bench.folder / "large.html":
        ours = bench.command("explain", table, model, output)
        output.unlink()
        yield Row(f"`svmsle explain` to {output.suffix}, 1,000 made-up intents", ours, target="under 600 MB")


def classes(bench: Bench) -> Iterator[Row]:
    nine, two = (bench.workload("fit_german", bench.table(name)) for name in ("news9", "news2"))
    comparison = f"{times_as_long(nine, two)}, in {nine.megabytes / two.megabytes:.2f} times the memory"
    target = "at most 4 times as long, in twice the memory"
    yield Row("`SVMsle.fit`, nine classes of German news", nine, "svmsle, two classes", two, target, comparison)


def vectors(bench: Bench) -> Iterator[Row]:
    """The median leaves out a first run that has to encode."""
    ours, plain = (bench.workload("fit_reviews", features, repeats=3) for features in ("encoder", "ngrams"))
    work = "`SVMsle.fit`, 2,000 reviews with cached vectors"
    yield growth(work, ours, "svmsle, n-grams alone", plain, "under twice as long")


def commands(bench: Bench) -> Iterator[Row]:
    folder, (_, model) = bench.folder, trained(bench, "texts2500")
    cases = {
        "`svmsle evaluate` with a model": ("evaluate", model),
        "`svmsle evaluate`, three folds": ("evaluate", "--folds", 3),
        "`svmsle themes`": ("themes", model),
        "`svmsle train`": ("train", folder / "out.npz"),
        "`svmsle train --self-train`": ("train", folder / "out.npz", "--self-train", "--label-column", "some_labels"),
        "`svmsle train --ordinal`": ("train", folder / "out.npz", "--ordinal", "--label-column", "stars"),
        **{f"`svmsle explain` to .{end}": ("explain", model, folder / f"out.{end}") for end in ("csv", "xlsx", "html")},
    }
    for work, (command, *arguments) in cases.items():
        large, small = (bench.command(command, bench.table(name), *arguments) for name in ("texts10000", "texts1000"))
        yield growth(f"{work}, 10,000 texts", large, "svmsle, 1,000 texts", small)


GROUPS = {
    group.__name__: group
    for group in (fit, predict, one_document, train, explain_formats, explain_memory, classes, vectors, commands)
}
