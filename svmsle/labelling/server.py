"""Serve the labelling page until the user stops it."""

import errno
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from waitress.server import create_server

from svmsle.errors import InputError
from svmsle.labelling.learning.adviser import Adviser
from svmsle.labelling.privacy import Gate
from svmsle.labelling.routes import create_app
from svmsle.labelling.session import Session
from svmsle.labelling.storage.mirror import Mirror
from svmsle.labelling.storage.store import Store
from svmsle.model.recipe import Recipe

_HOST = "127.0.0.1"
# Searches and guesses wait for the learning process, and must leave threads for answers.
_THREADS = 16
_LONGEST_REQUEST = 1 << 20


class Page(NamedTuple):
    """`server.run()` returns on Ctrl-C."""

    server: Any
    gate: Gate

    @property
    def port(self) -> int:
        return int(self.server.effective_port)

    @property
    def address(self) -> str:
        return f"http://{_HOST}:{self.port}/{self.gate.token}/"

    def address_for_one_use(self) -> str:
        return f"http://{_HOST}:{self.port}/{self.gate.ticket()}"


@contextmanager
def serving(store: Store, mirror: Mirror, recipe: Recipe, port: int) -> Iterator[Page]:
    """On leaving, LABELS has every answer, or else an error says why not."""
    logging.getLogger("waitress").setLevel(logging.ERROR)
    with ExitStack() as cleanup:
        adviser = Adviser(store, recipe)
        cleanup.callback(adviser.close)
        gate = Gate()
        app = create_app(Session(store, adviser), mirror, gate, recipe.has_encoder)
        try:
            server = create_server(app, host=_HOST, port=port, threads=_THREADS, max_request_body_size=_LONGEST_REQUEST)
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
            raise InputError(f"the port {port} cannot be used ({error.strerror}); give another, or none") from error
        mirror.start()
        cleanup.callback(mirror.stop)
        cleanup.callback(server.close)
        yield Page(server, gate)
