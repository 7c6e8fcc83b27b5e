"""Where bots that the referee does not start dial in, and stay from leg to leg."""

import asyncio
import secrets
from collections.abc import Mapping
from typing import NamedTuple

import grpc

from arena.errors import ArenaError
from arena.referee.grpc_line import Code, GrpcLine, new_server, wrong_token
from arena.referee.process import Remains
from arena.referee.seat import Absent, Failure, Line, Seat

HELLO_SECONDS = 20.0
_KEEPALIVE = (
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_concurrent_streams", 16),
)


class Certificate(NamedTuple):
    """Both in PEM."""

    key: bytes
    chain: bytes


class Lobby:
    def __init__(self, tokens: Mapping[str, str], message_limit: int) -> None:
        self._tokens = tokens
        self._lines: dict[str, GrpcLine] = {}
        self._server = new_server(self._admit, lambda _: None, message_limit, HELLO_SECONDS, _KEEPALIVE)

    async def listen(self, host: str, port: int, certificate: Certificate | None = None) -> int:
        """Returns the port, which the system chooses if it is 0."""
        address = f"{host}:{port}"
        try:
            if certificate:
                port = self._server.add_secure_port(address, grpc.ssl_server_credentials([certificate]))
            else:
                port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise ArenaError(
                f"Cannot listen on {address}: the port is in use, or the address is not this machine's. "
                "Choose another with --listen."
            ) from None
        await self._server.start()
        return port

    def line(self, bot: str) -> Line | None:
        """None while the bot is not connected."""
        line = self._lines.get(bot)
        return line if line and not line.failure else None

    async def close(self, for_good: bool = True) -> None:
        """Unless it is for good, a bot that reconnects keeps trying, and so finds a resumed run."""
        for line in self._lines.values():
            if for_good:
                line.finish()
            else:
                line.end(Code.UNAVAILABLE, "The run has stopped. It may be resumed.")
        await self._server.stop(0.5)

    def _admit(self, offered: str, line: GrpcLine) -> None:
        for bot, token in self._tokens.items():
            if secrets.compare_digest(offered.encode(), token.encode()):
                if old := self._lines.get(bot):
                    old.end(Code.ABORTED, "A newer connection with this token has taken its place.")
                    old.fail(Failure("crash", "dropped the stream for a new one"))
                self._lines[bot] = line
                return
        raise wrong_token()


class RemoteSeat(Seat):
    def __init__(self, lobby: Lobby, bot: str, patience: float, move_seconds: float) -> None:
        """Waits `patience` seconds for the bot, and `move_seconds` for each answer owed to a past leg."""
        self._lobby = lobby
        self._bot = bot
        self._patience = patience
        self._move_seconds = move_seconds

    async def open(self) -> Line:
        clock = asyncio.get_running_loop().time
        since, stale = clock(), 0
        while (line := self._lobby.line(self._bot)) is None or line.stale_turns:
            if (line.stale_turns if line else 0) != stale:
                since, stale = clock(), line.stale_turns if line else 0
            if line and clock() - since > self._move_seconds:
                line.time_out()
            elif not line and clock() - since > self._patience:
                raise Absent
            await asyncio.sleep(0.02)
        return line

    async def close(self, failure: Failure | None) -> tuple[Failure | None, Remains]:
        return failure, Remains()
