"""A dask.distributed cluster, on which each thread of each worker plays one leg at a time."""

import logging
import pickle
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import arena
from arena.errors import ArenaError, Setback, UsageError
from arena.referee.leg import Leg
from arena.referee.program import Program
from arena.tournament.bots.players import Player
from arena.tournament.pools.pool import Ended, Order, Pool
from arena.tournament.pools.shipping import Label, pack

try:
    from arena.tournament.pools.cluster_job import dask, play, signal_name
except ModuleNotFoundError:
    raise UsageError(
        '--scheduler needs Dask. In the arena\'s folder, run: pip install ".[cluster]"'
    ) from None

CONNECT_SECONDS = 10
POLL_SECONDS = 0.2


class ClusterPool(Pool):
    def __init__(self, address: str) -> None:
        super().__init__()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "Sending large graph")
        self._address = address
        try:
            self._client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ArenaError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Start one with `dask scheduler`, "
                "and give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from None
        self._channel = f"arena-{secrets.token_hex(8)}"
        self._reports = dask.Queue(self._channel, self._client)
        self._parcels: dict[str, tuple[Label, Any, Program]] = {}
        self._futures: dict[int, Any] = {}
        self._threads: list[int] = list(self._client.nthreads().values())
        self._bot_cores = 1
        self._lost = False
        self._look_now = threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def slots(self) -> int:
        if self._lost:
            raise Setback(
                f"The Dask scheduler at {self._address} is gone. The games so far are stored. "
                "Start it again, and run the same command."
            )
        return sum(max(1, threads // self._bot_cores) for threads in self._threads)

    def prepare(
        self, players: Sequence[Player], stop: threading.Event, on_build: Callable[[str], None]
    ) -> dict[str, str]:
        problems = {}
        for player in players:
            if player.program and player.files and not stop.is_set():
                try:
                    label, data, program = pack(player.program, player.files)
                except UsageError as error:
                    problems[player.name] = str(error)
                    continue
                # A task, unlike scattered data, is made again when the worker that held it dies.
                parcel = self._client.submit(bytes, data, key=f"arena-bot-{label.key}")
                self._parcels[player.name] = (label, parcel, program)
                self._bot_cores = max(self._bot_cores, program.cores)
        return problems

    def forget(self, bot: str) -> None:
        self._parcels.pop(bot, None)

    def fit(self, leg: Leg) -> Leg:
        return replace(leg, cores=self._bot_cores)

    def submit(self, job: int, leg: Leg) -> None:
        shipped = [self._parcels[program.name] for program in leg.programs]
        pickled = pickle.dumps(replace(leg, programs=[program for _, _, program in shipped]))
        labels = {program.name: label for label, _, program in shipped}
        arguments = (
            self._channel,
            job,
            arena.__version__,
            pickled,
            labels,
            *[parcel for _, parcel, _ in shipped],
        )
        try:
            future = self._futures[job] = self._client.submit(play, *arguments, key=f"{self._channel}-{job}")
            future.add_done_callback(lambda _: self._look_now.set())
        except Exception as error:
            self.tell(job, Ended(f"the scheduler did not take it ({error})"))

    def order(self, job: int, order: Order) -> None:
        if (future := self._futures.get(job)) is None or self._client.status != "running":
            return
        with suppress(OSError):
            if order == "drain":
                self._signal(job, "drain").set()
            else:
                future.cancel()

    def close(self) -> None:
        super().close()
        self._look_now.set()
        self._listener.join(0.5)
        with suppress(Exception):
            self._reports.close()
            self._client.close(timeout=0.5)

    def _signal(self, job: int, what: str) -> Any:
        return dask.Event(signal_name(self._channel, job, what), self._client)

    def _listen(self) -> None:
        next_count = 0.0
        try:
            while not self._closing.is_set():
                # Noted first: whatever such a task has reported is on the queue by now.
                ended = [job for job, future in self._futures.copy().items() if future.done()]
                for pickled in self._reports.get(batch=True):
                    self.tell(*pickle.loads(pickled))
                for job in ended:
                    self.tell(job, Ended(_error_of(self._futures.pop(job))))
                    for what in ("begun", "drain"):
                        self._signal(job, what).clear()
                if time.monotonic() > next_count:
                    next_count, self._threads = time.monotonic() + 0.5, list(self._client.nthreads().values())
                self._look_now.wait(POLL_SECONDS)
                self._look_now.clear()
        except Exception:
            self._lost = True


def _error_of(future: Any) -> str | None:
    if future.cancelled():
        return None
    try:
        error: str | None = future.result(timeout=CONNECT_SECONDS)
    except Exception as failure:
        return f"Dask reports {failure!r}. The scheduler and every worker need this version of durak-arena"
    return error
