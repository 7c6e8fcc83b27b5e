"""Legs with remote bots. They run in the parent process, where those bots' streams last the whole run."""

import asyncio
import ipaddress
import re
import ssl
import threading
from collections.abc import Callable, Collection, Coroutine, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from arena.errors import UsageError
from arena.referee.leg import Leg, Orders, Report
from arena.referee.lobby import Certificate, Lobby, RemoteSeat
from arena.referee.match import Match
from arena.tournament.bots.players import resolve
from arena.tournament.config import RemoteSection
from arena.tournament.pools.pool import Ended, Order
from arena.tournament.pools.worker import play_and_tell
from arena.tournament.schedule.dealer import keyed_hash

T = TypeVar("T")

PATIENCE_SECONDS = 3.0
"""How long a leg waits for a remote bot that has dropped, before it makes way for other tables."""


class Door(NamedTuple):
    """Where and how remote bots come in."""

    host: str
    port: int
    certificate: Certificate | None = None

    @property
    def exposed(self) -> bool:
        """Tokens would cross a network in the clear."""
        try:
            return not self.certificate and not ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return not self.certificate and self.host != "localhost"


def door_of(remote: RemoteSection, base: Path) -> Door:
    match = re.fullmatch(r"(?:([^:\s]*|\[[^\]]+\]):)?(\d{1,5})", remote.listen.strip())
    if not match or int(match[2]) > 65535:
        raise UsageError(f'Cannot listen on "{remote.listen}". Write HOST:PORT, such as "127.0.0.1:7070".')
    door = Door(match[1] or "127.0.0.1", int(match[2]))
    if not (remote.cert and remote.key):
        return door
    cert, key = resolve(remote.cert, base), resolve(remote.key, base)
    try:
        certificate = Certificate(key.read_bytes(), cert.read_bytes())
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise UsageError(
            f"{cert} and {key} must be a certificate and its key, in PEM, without a password."
        ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot read {error.filename}: {error.strerror}. Check remote.cert and remote.key."
        ) from None
    return door._replace(certificate=certificate)


def token_of(secret: str, bot: str) -> str:
    return keyed_hash(secret, "token", bot)[:16].hex()


class Guests:
    def __init__(
        self,
        door: Door,
        tokens: Mapping[str, str],
        message_limit: int,
        tell: Callable[[int, Report | Ended], None],
    ) -> None:
        self.names = set(tokens)
        self.for_good = False
        """Whether closing sends the bots home, or leaves them dialling for a resumed run."""
        self._tell = tell
        self._orders: dict[int, Orders] = {}
        self._unfinished: dict[int, Match] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

        async def listen() -> tuple[Lobby, int]:
            lobby = Lobby(tokens, message_limit)
            return lobby, await lobby.listen(*door)

        self._lobby, port = self._call(listen())
        self.address = f"{door.host}:{port}"

    def absent(self) -> set[str]:
        return {name for name in self.names if self._lobby.line(name) is None}

    def submit(self, job: int, leg: Leg, guests: Collection[str]) -> None:
        clock = leg.terms.clock
        seats = {
            name: RemoteSeat(self._lobby, name, PATIENCE_SECONDS, clock.move + clock.overtime)
            for name in guests
        }
        orders = self._orders[job] = Orders()

        async def play() -> None:
            error = await play_and_tell(leg, orders, partial(self._tell, job), seats, self._unfinished)
            del self._orders[job]
            self._tell(job, Ended(error))

        asyncio.run_coroutine_threadsafe(play(), self._loop)

    def order(self, job: int, order: Order) -> None:
        if orders := self._orders.get(job):
            setattr(orders, order, True)

    def close(self) -> None:
        self._call(self._lobby.close(self.for_good))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()
