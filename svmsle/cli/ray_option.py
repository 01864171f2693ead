"""What `--ray` opens."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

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
