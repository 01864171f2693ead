"""One experiment, from its config to the files in its output folder."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import orjson

from svmsle.engine.corpus import Corpus
from svmsle.engine.settings import Mode
from svmsle.errors import InputError
from svmsle.experiments import datasets, plan, provenance, results, trials
from svmsle.experiments.config import Config
from svmsle.experiments.datasets import Dataset
from svmsle.experiments.executors import Executor
from svmsle.experiments.plan import Setting
from svmsle.experiments.protocol import Choice, run_protocol
from svmsle.experiments.runner import Runner
from svmsle.formats.files import check_writable, write_bytes
from svmsle.learning.classifier import Classifier
from svmsle.reports.comparison import Row
from svmsle.reports.experiment import report_html
from svmsle.reports.records import Explanation
from svmsle.reports.safety import csv_bytes

_EXAMPLES = 6


class Findings(NamedTuple):
    summary: list[Row]
    failures: list[str]
    reused: int
    unconverged: int
    credit: str


def run_experiment(
    config: Config,
    folder: Path,
    open_executor: Callable[[], Executor],
    on_progress: Callable[[int, int], None] = lambda done, planned: None,
) -> Findings:
    folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder / "summary.csv")
    plan.compared(config, "last")  # A mistake in the grid is reported before the data is read.
    dataset = datasets.load(config)
    compared = plan.compared(config, "given" if any(source.given for source in dataset.sources) else "last")
    dataset = _with_hints(dataset, {setting.init for setting in compared}, config)
    runner = Runner(dataset, folder / "trials", open_executor, on_progress)
    record = {
        "config": asdict(config),
        "seed": config.seed,
        "versions": provenance.versions(),
        "data_sha256": runner.data_digest,
        "source_sha256": provenance.source_digest(),
    }
    # An earlier run's results must not pass for this one's. Its trials stay, and can make them again.
    for pattern in "summary.csv", "trials.csv", "report.html", "models/mode-*/fold*.npz", "models/mode-*/fold*.model":
        for path in folder.glob(pattern):
            path.unlink()
    write_bytes(folder / "run.json", orjson.dumps(record, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))

    choices, settings = run_protocol(runner, compared), list(compared)
    rows, summary = results.trial_rows(runner, choices, settings), results.summary_rows(runner, choices, config.seed)
    write_table(folder / "trials.csv", rows)
    write_table(folder / "summary.csv", summary)
    models = {choice: _save_model(runner, choice, folder) for own in choices.values() for choice in own}
    failures = sorted(
        f"fold {dataset.folds[trial.fold].name}, {trial.setting.name(settings)}, "
        f"C {trial.recipe.C or f'{trial.recipe.C_per_document} per document'}: {type(error).__name__}: {error}"
        for trial, error in runner.failures.items()
    )

    def named(table: list[Row]) -> list[Row]:
        return [{"setting": Setting(*(row[axis] for axis in Setting._fields)).name(settings), **row} for row in table]

    examples = _examples(runner, choices, models, settings)
    page = report_html(config.name, dataset.credit, named(summary), named(rows), examples, failures, record)
    write_bytes(folder / "report.html", page.encode())
    return Findings(named(summary), failures, runner.reused, sum(not row["converged"] for row in rows), dataset.credit)


def write_table(path: Path, rows: list[Row]) -> None:
    write_bytes(path, csv_bytes(rows[0] if rows else Setting._fields, (row.values() for row in rows)))


def _with_hints(dataset: Dataset, inits: set[Any], config: Config) -> Dataset:
    """Make sure now that every first guess can be made, not in each trial."""
    training = {split.train.source for fold in dataset.folds for split in fold.tuning}
    for init, hint, remedy in ("given", "given", "data.latent"), ("rationales", "rationales", "data.rationale_column"):
        if init in inits and any(getattr(dataset.sources[source], hint) is None for source in training):
            raise InputError(f"the first guess {init!r} needs {remedy}, or a corpus that comes with them")
    if "lexicon" not in inits:
        return dataset
    sources = [
        source.with_lexicon(config.data.lexicon) if number in training else source
        for number, source in enumerate(dataset.sources)
    ]
    return dataset._replace(sources=sources)


def _save_model(runner: Runner, choice: Choice, folder: Path) -> Path:
    suffix = "model" if isinstance(runner.dataset.sources[0].documents, Corpus) else "npz"
    name = quote(runner.dataset.folds[choice.trial.fold].name, safe="")  # It can be any text of the user's.
    path = folder / "models" / choice.trial.setting.slug / f"fold{name}.{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, trials.read_model_bytes(runner.path(choice.trial)))
    return path


def _examples(
    runner: Runner, choices: dict[Setting, list[Choice]], models: dict[Choice, Path], settings: list[Setting]
) -> tuple[str, list[Explanation]]:
    """Evenly spaced test documents, under the setting that did best on validation."""
    extracting = [setting for setting in choices if setting.mode != Mode.FLAT]
    if not extracting:
        return "", []
    best = max(extracting, key=lambda setting: sum(choice.valid_accuracy for choice in choices[setting]))
    test = runner.dataset.folds[0].test
    picks = np.unique(test.picks[np.linspace(0, len(test.picks) - 1, _EXAMPLES).astype(int)])
    shown = runner.dataset.sources[test.source][picks]
    classifier = Classifier.load(models[choices[best][0]])
    return best.name(settings), classifier.explain(shown.documents, (picks + 1).tolist(), shown.labels)
