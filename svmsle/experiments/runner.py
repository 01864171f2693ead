"""Run the trials that a folder does not have yet, and save each as it ends."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from svmsle.errors import FileError
from svmsle.experiments import provenance, trials
from svmsle.experiments.datasets import Dataset
from svmsle.experiments.executors import Executor, Job
from svmsle.experiments.folds import Part
from svmsle.experiments.plan import Setting
from svmsle.experiments.trials import TrialResult
from svmsle.formats.files import write_bytes
from svmsle.learning.fitting import Recipe


class Trial(NamedTuple):
    """`split` numbers one of the fold's tuning splits, or is None for its refit."""

    fold: int
    split: int | None
    setting: Setting
    recipe: Recipe


class Runner:
    """`open_executor` is called only if there is work. `on_progress` gets the trials done and planned."""

    def __init__(
        self,
        dataset: Dataset,
        folder: Path,
        open_executor: Callable[[], Executor],
        on_progress: Callable[[int, int], None],
    ) -> None:
        self.dataset = dataset
        self.results: dict[Trial, TrialResult] = {}
        self.failures: dict[Trial, Exception] = {}
        self.reused = 0
        self._folder, self._open_executor, self._on_progress = folder, open_executor, on_progress
        self._source_digests = [provenance.digest(replace(source, lexicon=None)) for source in dataset.sources]
        self._lexicon_digest = provenance.digest(*(source.lexicon for source in dataset.sources))
        self._shared: dict[int, Any] = {}
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def data_digest(self) -> str:
        return provenance.digest(self._source_digests, self.dataset.classes)

    def parts(self, trial: Trial) -> tuple[Part, Part | None, Part | None]:
        """The documents that it trains, validates and tests on."""
        fold = self.dataset.folds[trial.fold]
        split = fold.refit if trial.split is None else fold.tuning[trial.split]
        assert split is not None
        return split.train, split.valid, fold.test if trial.split is None or fold.refit is None else None

    def path(self, trial: Trial) -> Path:
        """Named by all that the result depends on, so that nothing stale is ever reused."""
        parts = tuple(part and (self._source_digests[part.source], part.picks) for part in self.parts(trial))
        lexicon = self._lexicon_digest if trial.recipe.init == "lexicon" else None
        code = provenance.source_digest(), provenance.versions()
        return self._folder / f"{provenance.digest(parts, self.dataset.classes, lexicon, trial.recipe, code)[:32]}.npz"

    def run(self, planned: list[Trial]) -> None:
        """Trials of one split must be next to each other."""
        missing = [trial for trial in planned if not self._reuse(trial)]
        done = len(planned) - len(missing)
        self.reused += done
        if not missing:
            return
        executor = self._open_executor()
        self._on_progress(done, len(planned))
        for trial, content in executor.finish(self._jobs(executor, missing)):
            if isinstance(content, Exception):
                self.failures[trial] = content
            else:
                write_bytes(path := self.path(trial), content)
                self.results[trial] = trials.read_result(path)
            self._on_progress(done := done + 1, len(planned))

    def _reuse(self, trial: Trial) -> bool:
        try:
            self.results[trial] = trials.read_result(self.path(trial))
        except (FileNotFoundError, FileError):
            return False
        return True

    def _jobs(self, executor: Executor, missing: list[Trial]) -> Iterator[Job]:
        def shared(source: int) -> Any:
            if source not in self._shared:
                self._shared[source] = executor.share(self.dataset.sources[source])
            return self._shared[source]

        for _, group in groupby(missing, key=lambda trial: (trial.fold, trial.split)):
            together = list(group)
            parts = self.parts(together[0])
            picks, sources = [part and part.picks for part in parts], [part and shared(part.source) for part in parts]
            features = executor.start(trials.build_features, together[0].recipe, self.dataset.classes, picks, *sources)
            for trial in together:
                yield Job(trial, trials.run_trial, (trial.recipe, features))
