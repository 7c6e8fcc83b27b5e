"""The one way in which games are played."""

import asyncio
from collections.abc import AsyncIterator, Mapping

from arena.referee.leg import Leg, Orders, Report
from arena.referee.local_seat import local_seat
from arena.referee.match import Match
from arena.referee.referee import Referee
from arena.referee.seat import Seat

REPORT_SECONDS = 0.2
QUIET_SECONDS = 1.0
"""Between the reports of a leg in which no game ends."""


async def play_leg(
    leg: Leg,
    orders: Orders | None = None,
    guests: Mapping[str, Seat] | None = None,
    unfinished: dict[int, Match] | None = None,
) -> AsyncIterator[Report]:
    """Yields the game records as they come, a few times a second. No bot outlives it.

    A leg that ends early puts its open games into `unfinished`, and one that finds its games there
    goes on with them.
    """
    seats = {program.name: local_seat(program) for program in leg.programs} | dict(guests or {})
    referee = Referee(leg, seats, orders or Orders(), {} if unfinished is None else unfinished)
    loop = asyncio.get_running_loop()
    reported = loop.time()
    try:
        while (await asyncio.wait([referee.done], timeout=REPORT_SECONDS))[1]:
            if referee.has_news or loop.time() - reported >= QUIET_SECONDS:
                reported = loop.time()
                yield referee.take_report()
        referee.done.result()
    finally:
        await referee.close()
    yield referee.take_report()
