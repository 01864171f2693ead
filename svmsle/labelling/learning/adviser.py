"""The server's side of the learning process."""

import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing import Pipe
from queue import SimpleQueue
from typing import Any

from svmsle.labelling.learning.messages import Knowledge, NewAnswers, News, Question, Reply, Start
from svmsle.labelling.storage.store import Store
from svmsle.model.recipe import Recipe

_SECONDS_FOR_A_REPLY = 30


class Adviser:
    """Tells the process of every answer, and keeps its `knowledge`. Only `ask` ever waits for it."""

    def __init__(self, store: Store, recipe: Recipe) -> None:
        self.knowledge = Knowledge()
        self._store = store
        self._outbox: SimpleQueue[Start | NewAnswers | Question] = SimpleQueue()
        self._numbers = count()
        self._waiting: dict[int, Future[Any]] = {}
        self._has_ended = False
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "svmsle.labelling.learning.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the server alone.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        with store.lock:
            self._outbox.put(Start(store.sheet.texts, [store.row_of[key] for key in store.order.keys], recipe))
            self._pass_on(list(store.history.answers))
            store.listeners.append(self._pass_on)
        for task in self._keep_sending, self._keep_receiving:
            threading.Thread(target=task, daemon=True).start()

    def ask(self, method: str, argument: Any) -> Any:
        """None if the process fails, or is too slow."""
        number = next(self._numbers)
        reply = self._waiting[number] = Future()
        self._outbox.put(Question(number, method, argument))
        try:
            return None if self._has_ended else reply.result(_SECONDS_FOR_A_REPLY)
        except TimeoutError:
            return None
        finally:
            del self._waiting[number]

    def begin_check(self, wants_curve: bool) -> None:
        self.knowledge.is_checking = not self._has_ended
        self._outbox.put(Question(next(self._numbers), "check", wants_curve))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _pass_on(self, keys: list[str]) -> None:
        store = self._store
        first_labelled = store.history.first_labelled
        answers = {store.row_of[key]: (store.answer_of(key), first_labelled.get(key, 0)) for key in keys}
        self._outbox.put(NewAnswers(store.classes, answers, store.order.reached))

    def _keep_sending(self) -> None:
        with suppress(OSError):
            while True:
                self._connection.send(self._outbox.get())

    def _keep_receiving(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                match self._connection.recv():
                    case News(name, value):
                        setattr(self.knowledge, name, value)
                    case Reply(number, value) if reply := self._waiting.get(number):
                        reply.set_result(value)
        self._has_ended = True
        self.knowledge.is_checking = False
        self.knowledge.problem = self.knowledge.problem or "its process has ended; run svmsle label again"
        for reply in list(self._waiting.values()):
            if not reply.done():
                reply.set_result(None)
