"""`python -m svmsle.run +experiment=NAME`: experiments and sweeps."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from svmsle.cli.messages import exit_status, noting_compilation, say
from svmsle.errors import InputError
from svmsle.experiments.config import Config
from svmsle.experiments.hydra_fixes import mended_hydra
from svmsle.reports import terminal
from svmsle.reports.comparison import PrintedTable, ResultRow, class_table, explanation_table, label_table
from svmsle.reports.progress import ProgressBar
from svmsle.reports.safety import printable
from svmsle.runtime.executors import Executor, Serial

PROGRAM = "svmsle.run"

ConfigStore.instance().store("schema", Config)


class Invocation:
    """One command line. Under `-m` its jobs share a Ray connection and end with one table."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._connection: tuple[Any, ...] | None = None
        self._combined: list[ResultRow] = []
        self._sweep_folder: Path | None = None
        self._status = 0

    def job(self, raw: DictConfig) -> None:
        self._status = exit_status(PROGRAM, lambda: self._run(raw)) or self._status
        if self._status == 130:
            raise SystemExit(self._status)

    def finish(self) -> int:
        if self._sweep_folder and self._combined:
            from svmsle.experiments.experiment import write_table

            write_table(self._sweep_folder / "summary.csv", self._combined, left_out=())
            print("\nAll runs")
            _print_tables(label_table(self._combined), explanation_table(self._combined))
            print(printable(f"Combined table: {self._sweep_folder / 'summary.csv'}"))
        return self._status

    def _run(self, raw: DictConfig) -> int:
        config = _checked(raw)
        hydra_config = HydraConfig.get()
        folder = _lasting(hydra_config.runtime.output_dir)
        with noting_compilation(PROGRAM), _progress() as on_progress:
            from svmsle.experiments.experiment import run_experiment

            findings = run_experiment(config, folder, lambda: self._executor(config), on_progress)
        print(printable(f"Experiment {config.name}. {findings.credit}".strip()))
        _print_tables(*(table(findings.summary) for table in (label_table, class_table, explanation_table)))
        if findings.reused:
            print(f"Reused {findings.reused} finished trials.")
        print(printable(f"Report: {folder / 'report.html'}"))
        if findings.unconverged:
            stalled = f"{findings.unconverged} rounds stalled short of their gap, as trials.csv shows"
            say(PROGRAM, f"warning: {stalled}; raise training.epsilon, or lower C")
        for failure in findings.failures:
            say(PROGRAM, f"error: a trial failed: {failure}")
        if hydra_config.mode == RunMode.MULTIRUN:
            self._sweep_folder = _lasting(hydra_config.sweep.dir)
            job = {"job": hydra_config.job.num, "overrides": " ".join(hydra_config.overrides.task)}
            self._combined += [{**job, **row} for row in findings.summary]
        return int(bool(findings.failures))

    def _executor(self, config: Config) -> Executor:
        if config.executor == "serial":
            return Serial()
        from svmsle.runtime.ray_executor import OnRay, connected

        wanted = config.ray.address, config.ray.workers, config.ray.threads, config.ray.pip
        if self._connection is None:
            self._stack.enter_context(connected(config.ray))
            self._connection = wanted
        if self._connection != wanted:
            raise InputError("the jobs of one -m run share a Ray connection, so they need the same ray settings")
        return OnRay(config.ray)


def _print_tables(*tables: PrintedTable) -> None:
    for table in tables:
        if table.rows:
            terminal.print_table(*table)
            print()


def _checked(raw: DictConfig) -> Config:
    if OmegaConf.is_missing(raw, "name"):
        raise InputError("choose an experiment: +experiment=sample, movie, movie_cv, debates or custom")
    try:
        # Merging again catches keys that were forced in with a plus sign.
        config = cast(Config, OmegaConf.to_object(OmegaConf.merge(Config, OmegaConf.to_container(raw, resolve=True))))
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
    if config.executor not in ("ray", "serial"):
        raise InputError(f"executor must be ray or serial, not {config.executor!r}")
    if config.ray.threads < 1 or (config.ray.workers is not None and config.ray.workers < 1) or config.ray.retries < 0:
        raise InputError("ray.threads and ray.workers must be at least 1, and ray.retries at least 0")
    return config


def _lasting(folder: str) -> Path:
    """A Ray job's working folder is deleted after it, so output that would land there goes under HOME."""
    from svmsle.runtime.ray_executor import in_ray_job

    path = Path(folder).absolute()
    if in_ray_job() and "runtime_resources" in Path.cwd().parts and path.is_relative_to(Path.cwd()):
        return Path.home() / "svmsle-results" / path.relative_to(Path.cwd())
    return path


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and in a log a line for each tenth."""
    with ProgressBar(is_eager=True) as bar:
        bar.show("starting")
        tenths: dict[str, int] = {}

        def update(what: str, done: int, planned: int) -> None:
            state = f"{done}/{planned} {what}"
            tenth = done * 10 // planned
            bar.show(state, done, planned)
            if not bar.is_shown and tenth != tenths.get(what):
                say(PROGRAM, state)
            tenths[what] = tenth

        yield update


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, mended_hydra():
        invocation = Invocation(stack)

        @hydra.main(
            config_path=str(Path(__file__).absolute().parent / "conf"), config_name="config", version_base="1.3"
        )
        def job(raw: DictConfig) -> None:
            invocation.job(raw)

        job()
    return invocation.finish()


if __name__ == "__main__":
    sys.exit(exit_status(PROGRAM, main))
