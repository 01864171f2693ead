"""Show how far training has come."""

import time

from svmsle.engine.training.solver import Certificate
from svmsle.reports.progress import ProgressBar
from svmsle.training.fitting import Observer

# Before this much tuning, most of the time has gone into loading the model.
_LEAST_SECONDS = 5


class Display(Observer):
    """Shows the solver's passes. Their number is not known beforehand, so only folds fill the bar."""

    def __init__(self, bar: ProgressBar) -> None:
        self._bar = bar
        self._folds: tuple[int, int | None] = 0, None
        self._stage = ""
        self._tuning_since: float | None = None

    def on_fold(self, done: int, total: int) -> None:
        self._folds = done, total

    def on_stage(self, stage: str) -> None:
        self._stage = f"{self._fold()}{stage} run"

    def on_pass(self, certificate: Certificate) -> None:
        state = f"pass {certificate.passes}, gap {certificate.gap:.3g} of {certificate.tolerance:.3g}"
        self._bar.show(f"{self._stage}: {state:<32}", *self._folds)

    def on_tuning(self, done: float) -> None:
        """The bar's own estimate goes by the last seconds alone, which here are often unlike the rest."""
        if self._tuning_since is None:
            self._tuning_since = time.monotonic()
        seconds = time.monotonic() - self._tuning_since
        folds_done, folds = self._folds
        share = (folds_done + done) / (folds or 1)
        left = f", about {_duration(seconds * (1 - share) / share)} left" if share and seconds > _LEAST_SECONDS else ""
        self._bar.show(f"{self._fold()}tuning the encoder: {f'{share:.0%}{left}':<28}")

    def _fold(self) -> str:
        done, total = self._folds
        return f"fold {done + 1} of {total}, " if total else ""


def _duration(seconds: float) -> str:
    return f"{round(seconds / 60)} min" if seconds >= 90 else f"{max(round(seconds / 5), 1) * 5} s"
