"""One experiment, from its config to the files in its output folder."""

import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import orjson

from svmsle.errors import DataWarning, InputError
from svmsle.experiments import datasets, grid, provenance, results, trials
from svmsle.experiments.config import Config
from svmsle.experiments.datasets import Dataset
from svmsle.experiments.protocol import ChosenTrials, run_protocol
from svmsle.experiments.runner import OnTrials, Runner, Trial
from svmsle.explaining.explain import explain
from svmsle.formats.files import check_apart, check_writable, write_bytes
from svmsle.model import storage
from svmsle.reports.comparison import ResultRow
from svmsle.reports.experiment import Report, Shown, report_html
from svmsle.reports.experiment_wording import Sizes
from svmsle.reports.safety import csv_bytes
from svmsle.runtime.executors import Executor
from svmsle.training.first_guess import with_lexicon_polarity

_EXAMPLES = 6
# The report needs these, but in a file they would repeat other columns.
_FOR_DISPLAY = ("setting", "given_C")


class ExperimentResults(NamedTuple):
    summary: list[ResultRow]
    failures: list[str]
    reused: int
    unconverged: int
    credit: str


def run_experiment(
    config: Config, folder: Path, open_executor: Callable[[], Executor], on_progress: OnTrials
) -> ExperimentResults:
    check_apart(folder, config.data.path, config.data.train, config.data.valid, config.data.test)
    folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder / "summary.csv")
    grid.compared(config)  # A mistake in the grid is reported before the data is read.
    dataset = datasets.load(config)
    settings = grid.compared(config, dataset.is_text, has_latent=dataset.sources[0].examples.given is not None)
    dataset = _with_hints(dataset, {setting.axes["init"] for setting in settings}, config.data.lexicon)
    runner = Runner(dataset, folder, open_executor, on_progress)
    for setting in settings:
        runner.encode(setting.recipes[0])
    record = _start_record(config, runner, folder)

    choices = run_protocol(runner, settings)
    for note in sorted({note for result in runner.results.values() for note in result.notes}):
        warnings.warn(note, DataWarning, stacklevel=2)
    baseline = runner.baseline(grid.base_recipe(config).ordinal) if dataset.is_text else None
    rows = results.trial_rows(runner, choices, settings)
    summary = results.summary_rows(runner, choices, baseline, config.seed)
    write_table(folder / "trials.csv", rows)
    write_table(folder / "summary.csv", summary)
    for of_setting in choices.values():
        for choice in of_setting:
            _save_model(runner, choice.trial, folder)
    failures = sorted(_failure(dataset, trial, error) for trial, error in runner.failures.items())
    report = Report(
        name=config.name,
        credit=dataset.credit,
        sizes=_sizes(dataset),
        summary=summary,
        trials=rows,
        examples=_examples(runner, choices, folder),
        failures=failures,
        record=record,
    )
    write_bytes(folder / "report.html", report_html(report).encode())
    return ExperimentResults(
        summary, failures, runner.reused, sum(not row["converged"] for row in rows), dataset.credit
    )


def write_table(path: Path, rows: list[ResultRow], left_out: tuple[str, ...] = _FOR_DISPLAY) -> None:
    """The rows of a sweep can have different classes, and so different columns."""
    columns = dict.fromkeys(name for row in rows for name in row if name not in left_out) or grid.MODEL_AXES
    write_bytes(path, csv_bytes(columns, (map(row.get, columns) for row in rows)))


def _with_hints(dataset: Dataset, inits: set[Any], lexicon: str | None) -> Dataset:
    """Make sure at once that every first guess can be made. A worker may not have the lexicon's file."""
    sources = list(dataset.sources)
    for number in {fold.train.source for fold in dataset.folds}:
        examples = sources[number].examples
        for init, remedy in ("given", "data.latent"), ("rationales", "data.rationale_column"):
            if init in inits and getattr(examples, init) is None:
                raise InputError(f"the first guess {init!r} needs {remedy}, or a corpus that comes with them")
        if "lexicon" in inits:
            sources[number] = sources[number]._replace(examples=with_lexicon_polarity(examples, lexicon))
    return dataset._replace(sources=sources)


def _start_record(config: Config, runner: Runner, folder: Path) -> dict[str, Any]:
    # An earlier run's results must not pass for this one's. Its trials stay, and can make them again.
    for pattern in "summary.csv", "trials.csv", "report.html", "models/mode-*/fold*.npz", "models/mode-*/fold*.model":
        for path in folder.glob(pattern):
            path.unlink()
    record = {
        "config": asdict(config),
        "seed": config.seed,
        "versions": provenance.versions(),
        "encoders": [encoder for encoder in runner.encoders.values() if encoder],
        "data_sha256": runner.data_digest,
        "source_sha256": provenance.source_digest(),
    }
    write_bytes(folder / "run.json", orjson.dumps(record, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    return record


def _failure(dataset: Dataset, trial: Trial, error: Exception) -> str:
    place = f"fold {dataset.folds[trial.fold].name}, {trial.setting.name}"
    if trial.recipe.C:
        place += f", C {trial.recipe.C}"
    elif trial.recipe.C_per_document:
        place += f", C {trial.recipe.C_per_document} per document"
    return f"{place}: {type(error).__name__}: {error}"


def _model_path(dataset: Dataset, trial: Trial, folder: Path) -> Path:
    name = quote(dataset.folds[trial.fold].name, safe="")  # It can be any text of the user's.
    return folder / "models" / trial.setting.folder / f"fold{name}.{'npz' if dataset.is_text else 'model'}"


def _save_model(runner: Runner, trial: Trial, folder: Path) -> None:
    path = _model_path(runner.dataset, trial, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, trials.read_model_bytes(runner.path(trial)))


def _sizes(dataset: Dataset) -> Sizes:
    # In the authors' layout each run has its own files of the same documents, so one run tells how many there are.
    first = dataset.folds[0]
    sources = {part.source for part in (first.train, first.tuning[0].valid, first.test)}
    return Sizes(
        documents=sum(len(dataset.sources[source].examples) for source in sources),
        classes=len(dataset.classes),
        trained=[len(fold.train.picks) for fold in dataset.folds],
        tested=[len(fold.test.picks) for fold in dataset.folds],
    )


def _examples(runner: Runner, choices: ChosenTrials, folder: Path) -> Shown | None:
    """Evenly spaced test documents, under the setting that did best on validation."""
    extracting = [setting for setting in choices if not setting.is_flat]
    if not extracting:
        return None
    best = max(extracting, key=lambda setting: sum(choice.valid_accuracy or 0 for choice in choices[setting]))
    test = runner.dataset.folds[0].test
    source = runner.sources[best.axes["encoder"]][test.source]
    picks = np.unique(test.picks[np.linspace(0, len(test.picks) - 1, _EXAMPLES).astype(int)])
    shown = source.examples[picks]
    ids = [source.table.ids[at] if source.table else at + 1 for at in picks.tolist()]
    classifier = storage.load(_model_path(runner.dataset, choices[best][0].trial, folder))
    return Shown(
        best.name, classifier, list(explain(classifier, classifier.judge(shown.documents), ids, shown.targets))
    )
