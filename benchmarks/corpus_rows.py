"""The speed rows on other texts than the movies': the league's corpora, small samples, many classes, a million rows."""

from collections.abc import Iterator

from benchmarks.bench import Bench, Row, growth

LANGUAGES = {"hotels": "en", "speakers": "en", "banking77": "en", "german_news": "de", "chinese": "zh", "arabic": "ar"}


def corpora(bench: Bench) -> Iterator[Row]:
    """Each model predicts 20,000 texts, which are its own corpus over again."""
    for name, language in LANGUAGES.items():
        ours, theirs = (
            bench.workload("predict_repeated", learner, bench.table(name), language, 20_000)
            for learner in ("svmsle", "fasttext")
        )
        yield Row(
            f"`SVMsle.predict`, 20,000 texts of `{name}`", ours, "fastText's `predict`", theirs, "2 times as fast"
        )


def small_fits(bench: Bench) -> Iterator[Row]:
    peer = "tf-idf words and characters in `LinearSVC`, with a tuned threshold"
    for name, counts in {"hotels": (200, 1000), "speakers": (200, 2000), "texts2500": (200, 2000)}.items():
        for count in counts:
            ours, theirs = (
                bench.workload("fit_first", learner, bench.table(name), count) for learner in ("svmsle", "tuned")
            )
            yield Row(f"`SVMsle.fit`, {count:,} texts of `{name}`", ours, peer, theirs, "level")


def many_classes(bench: Bench) -> Iterator[Row]:
    peer = "tf-idf words and characters in `LinearSVC`"
    for name, work in ("banking77", "77 intents"), ("intents150", "150 made-up intents"):
        ours, theirs = (
            bench.workload("fit_first", learner, bench.table(name), 10**6) for learner in ("svmsle", "letters")
        )
        yield Row(f"`SVMsle.fit`, {work}", ours, peer, theirs, "level")
    for count, target in (150, "a model under 10 MB"), (1000, "under a minute and 2 GB"):
        model = bench.folder / "intents.npz"
        ours = bench.command("train", bench.table(f"intents{count}"), model)
        size = f"a model of {model.stat().st_size / 1e6:.1f} MB"
        yield Row(f"`svmsle train`, {count:,} made-up intents", ours, target=target, comparison=size)


def million_rows(bench: Bench) -> Iterator[Row]:
    model = bench.folder / "million.npz"
    commands = {
        "train": (model,),
        "explain": (model, bench.folder / "out.jsonl"),
        "count": ("--label-column", "some_labels"),
        "themes": (),
    }
    for command, arguments in commands.items():
        tenth, whole = (
            bench.command(command, bench.table(f"short{count}"), *arguments) for count in (100_000, 1_000_000)
        )
        yield growth(f"`svmsle {command}`, a million short texts", whole, "svmsle, 100,000 texts", tenth)


GROUPS = {group.__name__: group for group in (corpora, small_fits, many_classes, million_rows)}
