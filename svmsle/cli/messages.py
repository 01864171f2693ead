"""How every entry point speaks of failures, warnings and compiling."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from svmsle.cli.arguments import UsageError
from svmsle.errors import DataWarning, InputError, cause_of
from svmsle.reports.safety import printable


def say(program: str, message: object) -> None:
    print(f"{program}: {printable(message)}", file=sys.stderr, flush=True)


def exit_status(program: str, action: Callable[[], int | None]) -> int:
    """Run an action. What a user can mend is one line on standard error; only a bug gets a traceback."""
    try:
        with _saying_notes(program):
            status = action()
        sys.stdout.flush()
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        say(program, "interrupted")
        return 130
    except (InputError, OSError) as error:
        say(program, f"error: {cause_of(error)}")
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        say(program, "error: the input needs more memory than there is")
        return 1
    return status or 0


@contextmanager
def _saying_notes(program: str) -> Iterator[None]:
    """Each warning is one line, said once however many folds raise it. So is the news of a download."""
    said: set[str] = set()

    def show(message: object, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            sys.stdout.flush()  # In a log of both streams, a warning follows the figures that it is about.
            say(program, f"warning: {message}")

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(program, record.getMessage())

    logger = logging.getLogger("svmsle.downloads")
    handler = Relay()
    logger.addHandler(handler)
    logger.propagate = False  # Hydra gives the root logger a handler, which would say it again.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = show
            yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


@contextmanager
def noting_compilation(program: str) -> Iterator[None]:
    """Say once why this run is slow to start, if it has to compile."""
    from numba.core import event

    class Note(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                say(program, "compiling for this machine, which takes a few seconds on the first run only")

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Note()):
        yield
