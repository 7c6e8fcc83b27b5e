"""Worker processes on this machine, one leg at a time in each."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from arena.conduct import show_exit
from arena.referee.leg import Leg, Report
from arena.tournament.bots.building import build_all
from arena.tournament.bots.players import Player, missing_program
from arena.tournament.pools.pool import Ended, Order, Pool, usable_cores


class _Worker:
    """A plain child process: `multiprocessing` would fork, which gRPC cannot bear, or import our caller."""

    def __init__(self, pool: Pool) -> None:
        ours, theirs = socket.socketpair()
        # The child inherits the mask, so a Ctrl-C for the whole group reaches the parent alone.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGHUP})
        try:
            with theirs:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "arena.tournament.pools.worker", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._socket = ours
        self._connection = Connection(os.dup(ours.fileno()))
        self._pool = pool
        self._lock = threading.Lock()
        self.job: int | None = None
        self.alive = True
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def take(self, job: int, leg: Leg) -> bool:
        with self._lock:
            if self.job is not None or not self.alive:
                return False
            self.job = job
        self.send(leg)
        return True

    def send(self, message: Leg | Order) -> None:
        with suppress(OSError):
            self._connection.send(message)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._listener.join()
        self._socket.close()
        self._connection.close()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                news, job = self._connection.recv(), self.job
                assert job is not None
                if not isinstance(news, Report):
                    news, self.job = Ended(news), None
                self._pool.tell(job, news)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0.5)
        self.process.kill()
        status = self.process.wait()
        with self._lock:
            job, self.alive = self.job, False
        if job is not None:
            hint = ", perhaps for want of memory" if status == -signal.SIGKILL else ""
            self._pool.tell(job, Ended(f"its worker process died ({show_exit(status)}{hint})"))


class LocalPool(Pool):
    def __init__(self, workers: int | None = None) -> None:
        """By default, as many workers as let every thinking bot have its cores."""
        super().__init__()
        self._cores = usable_cores()
        self._asked_for = workers
        self._bot_cores = 1
        self._workers: list[_Worker] = []

    @property
    def slots(self) -> int:
        return self._asked_for or max(1, self._cores // self._bot_cores)

    @property
    def starts_at_once(self) -> int:
        return min(self.slots, self._cores)

    def prepare(
        self, players: Sequence[Player], stop: threading.Event, on_build: Callable[[str], None]
    ) -> dict[str, str]:
        programs = [player.program for player in players if player.program]
        if sandbox := next((program.sandbox for program in programs if program.sandbox), None):
            sandbox.verify()
        self._bot_cores = max([program.cores for program in programs], default=1)
        problems = {program.name: problem for program in programs if (problem := missing_program(program))}
        return problems | build_all(
            [each for each in players if each.name not in problems], self._cores, stop, on_build
        )

    def fit(self, leg: Leg) -> Leg:
        # More workers than cores slow every start, which is no fault of the bot's.
        crowding = max(1.0, self.slots * self._bot_cores / self._cores) if leg.series else 1.0
        terms = replace(leg.terms, clock=replace(leg.terms.clock, start=leg.terms.clock.start * crowding))
        return replace(leg, terms=terms, cores=max(1, self._cores // self.slots))

    def submit(self, job: int, leg: Leg) -> None:
        for worker in [worker for worker in self._workers if not worker.alive]:
            worker.close()
            self._workers.remove(worker)
        while not any(worker.take(job, leg) for worker in self._workers):
            self._workers.append(_Worker(self))
            if not self._workers[-1].alive:
                self.tell(job, Ended("its worker process died as it started"))
                return

    def order(self, job: int, order: Order) -> None:
        for worker in self._workers:
            if worker.job == job:
                worker.send(order)

    def close(self) -> None:
        super().close()
        for worker in self._workers:
            worker.close()
