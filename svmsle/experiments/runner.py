"""Run the trials that a folder does not have yet, and save each as it ends."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from svmsle.data.classes import Targets
from svmsle.data.from_files import LabelledFile
from svmsle.errors import DataWarning, FileError
from svmsle.experiments import provenance, trials
from svmsle.experiments.datasets import Dataset
from svmsle.experiments.folds import Subset
from svmsle.experiments.grid import GridPoint
from svmsle.experiments.trials import TrialResult
from svmsle.features.featuriser import Featuriser
from svmsle.formats.files import write_bytes
from svmsle.model.recipe import Recipe
from svmsle.runtime.executors import Executor, Job
from svmsle.training.class_names import names_as_texts
from svmsle.training.plans import featuriser_for, read_by

# What is being counted, how many are done, and how many are planned.
OnTrials = Callable[[str, int, int], None]


class Trial(NamedTuple):
    """`split` numbers one of the fold's tuning splits, or is None for its refit."""

    fold: int
    split: int | None
    setting: GridPoint
    recipe: Recipe


class Runner:
    """`open_executor` is called only if there is work. `sources` has the dataset's, as each encoder reads them."""

    def __init__(
        self, dataset: Dataset, folder: Path, open_executor: Callable[[], Executor], on_progress: OnTrials
    ) -> None:
        self.dataset = dataset
        self.sources: dict[Any, list[LabelledFile]] = {}
        self._featurisers: dict[Any, Featuriser] = {}
        self.results: dict[Trial, TrialResult] = {}
        self.failures: dict[Trial, Exception] = {}
        self.reused = 0
        self._folder = folder
        self._open_executor = open_executor
        self._on_progress = on_progress
        self._source_digests = [
            provenance.digest(replace(examples, lexicon_polarity=None), columns.text_columns, columns.label_column)
            for examples, _, columns in dataset.sources
        ]
        self._lexicon_digest = provenance.digest(*(source.examples.lexicon_polarity for source in dataset.sources))
        self.encoders: dict[Any, dict[str, Any] | None] = {}
        self._shared: dict[tuple[Any, int], Any] = {}

    @property
    def data_digest(self) -> str:
        return provenance.digest(self._source_digests, self.dataset.classes)

    def encode(self, recipe: Recipe) -> None:
        """Give every sentence its vector from the recipe's encoder, so that no trial needs the network."""
        if recipe.encoder in self.sources:
            return
        featuriser = featuriser_for(recipe, self.dataset.sources[0].examples)

        def spread(function: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
            return self._open_executor().spread(function, batches)

        def encoded(source: LabelledFile) -> LabelledFile:
            on_progress = partial(self._on_progress, "sentences encoded")
            return source._replace(examples=read_by(featuriser, source.examples, on_progress, spread))

        self.sources[recipe.encoder] = list(map(encoded, self.dataset.sources))
        if featuriser.encoder and (names := names_as_texts(self.dataset.classes)):
            featuriser.read(names)
        self.encoders[recipe.encoder] = featuriser.encoder.describe() if featuriser.encoder else None
        self._featurisers[recipe.encoder] = featuriser

    def parts(self, trial: Trial) -> tuple[Subset, Subset | None, Subset | None]:
        """The documents that it trains, validates and tests on."""
        fold = self.dataset.folds[trial.fold]
        if trial.split is None:
            return fold.train, None, fold.test
        return *fold.tuning[trial.split], None if fold.refit else fold.test

    def path(self, trial: Trial) -> Path:
        recipe = trial.recipe
        lexicon = self._lexicon_digest if recipe.init == "lexicon" else None
        return self._path("trials", self.parts(trial), recipe, lexicon, self.encoders[recipe.encoder])

    def run(self, planned: list[Trial]) -> None:
        """Trials of one split must be next to each other."""
        paths = {trial: self.path(trial) for trial in planned}
        self.results |= _finished(paths, trials.read_result)
        missing = [trial for trial in planned if trial not in self.results]
        self.reused += len(planned) - len(missing)
        if not missing:
            return
        for trial, error in self._saved("trials", self._jobs(missing), paths, len(missing)):
            if error:
                self.failures[trial] = error
            else:
                self.results[trial] = trials.read_result(paths[trial])

    def baseline(self, ordinal: bool) -> list[Targets] | None:
        """The tf-idf baseline's predictions for each fold, unless it fails. It has the tested model's documents."""
        folds = dict(enumerate(self.dataset.folds))
        paths = {number: self._path("baselines", (fold.train, fold.test), ordinal) for number, fold in folds.items()}
        found = _finished(paths, trials.read_baseline)

        def job(number: int) -> Job:
            train = folds[number].train
            test = folds[number].test
            sources = self._share(None, train), self._share(None, test)
            return Job(number, trials.run_baseline, (ordinal, train.picks, test.picks, *sources))

        missing = [number for number in folds if number not in found]
        ended = self._saved("baselines", map(job, missing), paths, len(missing)) if missing else ()
        if errors := [error for _, error in ended if error]:
            warnings.warn(f"the baseline failed, so it is left out: {errors[0]}", DataWarning, stacklevel=2)
            return None
        return [trials.read_baseline(path) for path in paths.values()]

    def _path(self, stage: str, parts: tuple[Subset | None, ...], *rest: Any) -> Path:
        """Named by all that the result depends on, so that nothing stale is ever reused."""
        data = tuple((self._source_digests[part.source], part.picks) if part else None for part in parts)
        code = provenance.source_digest(), provenance.versions()
        return self._folder / stage / f"{provenance.digest(data, self.dataset.classes, rest, code)[:32]}.npz"

    def _saved(
        self, stage: str, jobs: Iterable[Job], paths: dict[Any, Path], count: int
    ) -> Iterator[tuple[Any, Exception | None]]:
        """Run `count` jobs and write their files. Gives each one's key as it ends, and its error if it failed."""
        (self._folder / stage).mkdir(exist_ok=True)
        executor = self._open_executor()
        done = len(paths) - count
        self._on_progress(stage, done, len(paths))
        for key, content in executor.finish(jobs):
            if isinstance(content, Exception):
                yield key, content
            else:
                write_bytes(paths[key], content)
                yield key, None
            done += 1
            self._on_progress(stage, done, len(paths))

    def _share(self, encoder: Any, part: Subset | None) -> Any:
        if part is None:
            return None
        key = encoder, part.source
        if key not in self._shared:
            source = self.dataset.sources[part.source] if encoder is None else self.sources[encoder][part.source]
            self._shared[key] = self._open_executor().share(source._replace(table=None))
        return self._shared[key]

    def _jobs(self, missing: list[Trial]) -> Iterator[Job]:
        for _, together in groupby(missing, key=lambda trial: (trial.fold, trial.split)):
            priors: dict[Recipe | None, Any] = {None: None}
            for trial in together:
                parts = self.parts(trial)
                picks = tuple(part.picks if part else None for part in parts)
                sources = [self._share(trial.recipe.encoder, part) for part in parts]
                featuriser = self._featurisers[trial.recipe.encoder]
                flat = trials.shared_prior(trial.recipe, has_validation=trial.split is not None)
                if flat not in priors:
                    priors[flat] = self._open_executor().start(trials.fit_prior, flat, featuriser, picks[0], sources[0])
                yield Job(trial, trials.run_trial, (trial.recipe, featuriser, priors[flat], picks, *sources))


def _finished(paths: dict[Any, Path], read: Callable[[Path], Any]) -> dict[Any, Any]:
    """The results whose files are there and whole."""
    found = {}
    for key, path in paths.items():
        with suppress(FileNotFoundError, FileError):
            found[key] = read(path)
    return found
