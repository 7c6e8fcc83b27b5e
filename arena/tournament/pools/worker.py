"""A worker process: `python -m arena.tournament.pools.worker FD` plays the legs that its parent sends."""

import asyncio
import gc
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection

from arena.errors import ArenaError
from arena.referee.leg import Leg, Orders, Report
from arena.referee.match import Match
from arena.referee.play import play_leg
from arena.referee.seat import Seat


async def play_and_tell(
    leg: Leg,
    orders: Orders,
    tell: Callable[[Report], None],
    guests: Mapping[str, Seat] | None = None,
    unfinished: dict[int, Match] | None = None,
) -> str | None:
    """Returns the error that broke the leg off, if one did."""
    try:
        async for report in play_leg(leg, orders, guests, unfinished):
            tell(report)
    except ArenaError as error:
        return str(error)
    except Exception:
        return traceback.format_exc()
    return None


async def _serve(parent: Connection) -> None:
    legs: asyncio.Queue[tuple[Leg, Orders]] = asyncio.Queue()
    orders = Orders()

    def hear() -> None:
        nonlocal orders
        try:
            message = parent.recv()
        except (EOFError, OSError):
            # The parent has gone. Each keeper ends its bot as our end of its socket closes.
            os._exit(0)
        if isinstance(message, Leg):
            orders = Orders()
            legs.put_nowait((message, orders))
        else:
            setattr(orders, message, True)

    def tell(news: Report | str | None) -> None:
        try:
            parent.send(news)
        except OSError:
            os._exit(0)

    asyncio.get_running_loop().add_reader(parent.fileno(), hear)
    while True:
        tell(await play_and_tell(*await legs.get(), tell))
        gc.collect()


if __name__ == "__main__":
    # Games make many objects and no cycles, so frequent collections would only walk the caches.
    gc.freeze()
    gc.set_threshold(100_000)
    asyncio.run(_serve(Connection(int(sys.argv[1]))))
