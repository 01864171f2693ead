"""Where work runs: in this process, or on Ray."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

# Hears how many things are done, and how many there are.
OnProgress = Callable[[int, int], None]
# A `map` that may run its function in other processes.
Spread = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


class Job(NamedTuple):
    key: Hashable
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Executor(Protocol):
    """What `share` and `start` return stands for a value, and can be an argument of a later call."""

    def share(self, value: Any) -> Any: ...

    def start(self, function: Callable[..., Any], *arguments: Any) -> Any: ...

    def finish(self, jobs: Iterable[Job]) -> Iterator[tuple[Any, Any]]:
        """Each job's key, with its result or its exception, as it ends."""

    def spread(self, function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        """A `map` that yields each result once those before it are ready. It raises the first failure."""


class Serial:
    def share(self, value: Any) -> Any:
        return value

    def start(self, function: Callable[..., Any], *arguments: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, Exception):
                return argument
        try:
            return function(*arguments)
        except Exception as error:  # One failed trial must not lose the others.
            return error

    def finish(self, jobs: Iterable[Job]) -> Iterator[tuple[Any, Any]]:
        return ((job.key, self.start(job.function, *job.arguments)) for job in jobs)

    def spread(self, function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        return map(function, batches)
