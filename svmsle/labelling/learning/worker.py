"""The learning process. It is not a thread of the server, so that training can never hold up the page."""

import os
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from svmsle.errors import InputError
from svmsle.labelling.learning.messages import NewAnswers, News, Question, Reply

_NICENESS = 5


class Worker:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._sending = threading.Lock()

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        from svmsle.labelling.learning.learner import (
            ActiveLearner,  # Slow, so the server's messages are taken meanwhile.
        )

        learner = self._attempt(lambda: ActiveLearner(self._inbox.get(), self._tell))
        if learner is None:
            return
        threading.Thread(target=self._attempt, args=[learner.read_table], daemon=True).start()
        for task in learner.tasks:
            threading.Thread(target=self._repeat, args=[task], daemon=True).start()
        while True:
            match self._inbox.get():
                case NewAnswers() as changes:
                    learner.take(changes)
                case Question(number, method, argument):
                    self._send(Reply(number, self._attempt(partial(getattr(learner, method), argument))))

    def _listen(self) -> None:
        """The connection closes when the server ends, even by a kill, and then nothing here is worth finishing."""
        with suppress(EOFError, OSError):
            while True:
                self._inbox.put(self._connection.recv())
        os._exit(0)

    def _attempt(self, task: Callable[[], Any]) -> Any:
        """Labelling can go on without a model, so a failure is only shown."""
        try:
            return task()
        except (InputError, OSError) as error:
            self._tell("problem", str(error))
        except Exception as error:
            self._tell("problem", f"{type(error).__name__}: {error}")
        return None

    def _repeat(self, task: Callable[[], None]) -> None:
        while True:
            self._attempt(task)

    def _tell(self, name: str, value: Any) -> None:
        self._send(News(name, value))

    def _send(self, message: News | Reply) -> None:
        with self._sending, suppress(OSError):
            self._connection.send(message)


if __name__ == "__main__":
    os.nice(_NICENESS)
    warnings.simplefilter("ignore")
    Worker(Connection(int(sys.argv[1]))).run()
