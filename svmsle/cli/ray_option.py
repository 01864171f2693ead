"""What `--ray` opens."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING

from svmsle.runtime.executors import Spread

if TYPE_CHECKING:
    from svmsle.runtime.ray_executor import OnRay


@contextmanager
def ray_for_command(address: str) -> Iterator[OnRay]:
    from svmsle.runtime.ray_connection import RayOptions, connected
    from svmsle.runtime.ray_executor import OnRay

    options = RayOptions(address)
    # Ray prints its notice of a dead worker, which must not land among results on standard output.
    with redirect_stdout(sys.stderr), connected(options):
        yield OnRay(options)


@contextmanager
def spread_for(address: str | None) -> Iterator[Spread | None]:
    """A `map` over Ray, which is started only when it is first called, so that a wrong file is refused at once."""
    with ExitStack() as stack:
        ray = cache(lambda: stack.enter_context(ray_for_command(str(address))))
        yield None if address is None else lambda function, items: ray().spread(function, items)
