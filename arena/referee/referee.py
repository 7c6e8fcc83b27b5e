"""The referee of one leg: whom to ask what, and what each fault costs. docs/protocol.md has the rules.

It is driven by callbacks on one event loop. Each ends in `_move_on`, which hands out whatever can go next.
"""

import asyncio
import math
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

from arena.conduct import Fault, MoveTimes, show_exit
from arena.referee.chair import Chair
from arena.referee.leg import Fixture, Leg, Orders, Report
from arena.referee.match import Match, next_leader
from arena.referee.pace import Pace
from arena.referee.process import CannotStart, Remains
from arena.referee.seat import DRILL, Absent, Failure, Seat, too_many_answers
from arena.referee.stopwatch import Stopwatch
from arena.text import indent, show_seconds
from arena.view import NO_MOVE

LAST_LOOK_SECONDS = 0.005
"""Between seeing that a bot is overdue and calling it, so that an answer which has arrived is read."""


class Referee:
    def __init__(
        self, leg: Leg, seats: Mapping[str, Seat], orders: Orders, unfinished: dict[int, Match]
    ) -> None:
        self._leg = leg
        self._clock = leg.terms.clock
        self._orders = orders
        self._unfinished = unfinished
        self._series = iter(leg.series)
        self._chairs = {name: Chair(name, seat) for name, seat in seats.items()}
        for name, moves in leg.restart_after.items():
            self._chairs[name].moves_to_drill = moves
        self._queue = list(self._chairs.values())
        """The order in which the bots get the cores."""
        self._pace = Pace(self._clock, list(seats))
        self._watch = Stopwatch(min(max(self._clock.move / 10, 0.002), 0.025))
        self._open: dict[int, Match] = {}
        self._most_open = 0
        """0 until every bot has said hello, and again once no more games are to be opened."""
        self._opening = True
        self._tasks: set[asyncio.Task[None]] = set()
        self._report = Report()
        self._reported_at: float | None = None
        self._ended_at: float | None = None
        self.done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        asyncio.get_running_loop().call_soon(self._guarded, self._tick)

    def _tick(self) -> None:
        """Looks at the orders and the clocks, until the leg is done."""
        if self._orders.stop:
            self._end()
        now, pause = self._watch.now(), self._watch.tick
        for chair in self._chairs.values():
            if chair.line and chair.owed and not self.done.done():
                left = chair.clock_started + chair.allowed(self._clock.move) - now
                if left < 0 and chair.overdue:
                    chair.line.time_out()
                else:
                    chair.overdue = left < 0
                    pause = min(pause, max(left, 0) + LAST_LOOK_SECONDS)
        self._move_on(self._watch.now())
        asyncio.get_running_loop().call_later(pause, self._guarded, self._tick)

    @property
    def has_news(self) -> bool:
        """Beyond move times and output, which can wait."""
        return bool(self._report.games or self._report.faults or self._report.started)

    def take_report(self) -> Report:
        report, self._report = self._report, Report()
        if self._reported_at is not None:
            now = self._ended_at or asyncio.get_running_loop().time()
            report.seconds, self._reported_at = now - self._reported_at, now
        # What a bot printed takes another road than its answer, and has arrived by now.
        report.faults = [
            fault if fault.restarted else replace(fault, output=self._chairs[fault.bot].seat.last_output())
            for fault in report.faults
        ]
        for name, chair in self._chairs.items():
            if chair.times.moves:
                report.times[name], chair.times = chair.times, MoveTimes()
            if output := chair.seat.take_output():
                report.output[name] = output
        return report

    async def close(self) -> None:
        """Ends every bot. Games that are still open are set aside as unfinished."""
        self._end()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._report.faults += [chair.debt for chair in self._queue if chair.debt]
        self._unfinished.update(self._open)
        await asyncio.gather(*map(self._send_home, self._queue))

    async def _send_home(self, chair: Chair) -> None:
        if chair.line and not self._open:
            _, remains = await chair.seat.close(None)
            self._report.exits[chair.name] = remains.exit_status
        else:
            await chair.seat.dismiss()

    # Games

    def _open_games(self) -> None:
        while len(self._open) < min(self._most_open, self._pace.games):
            series = None if self._orders.drain else next(self._series, None)
            if series is None:
                self._most_open, self._opening = 0, False
            else:
                self._begin(series, series[0].leader)

    def _begin(self, series: Sequence[Fixture], leader: int | None) -> None:
        if match := self._unfinished.pop(series[0].id, None):
            match.later = series[1:]
            for view in match.views:
                view.forget()
        else:
            match = Match(self._leg.terms, series, leader)
            if len(match.game.legal) == match.unasked:
                match.play(0)
        match.queues = [self._chairs[bot].waiting for bot in match.fixture.bots]
        self._open[match.fixture.id] = match
        self._pass_on(match)

    def _pass_on(self, match: Match) -> None:
        if not match.game.over:
            match.queues[match.game.seat].append(match)
            return
        del self._open[match.fixture.id]
        record = match.record()
        self._report.games.append(record)
        self._report.faults += match.faults
        self._tell_ending(match)
        if match.later and not any(chair.withdrawal for chair in self._queue):
            self._begin(match.later, next_leader(record))

    def _tell_ending(self, match: Match) -> None:
        for bot, view in zip(match.fixture.bots, match.views, strict=True):
            chair = self._chairs[bot]
            if view.number and chair.line:
                chair.endings.append(chair.line.encoder.ending(view))

    def _forfeit(self, match: Match, fault: Fault) -> None:
        match.forfeit(fault)
        self._pass_on(match)

    # Turns

    def _move_on(self, now: float) -> None:
        if self.done.done():
            return
        self._open_games()
        while self._collect_debts():
            self._open_games()
        busy = 0
        for chair in self._queue:
            if chair.owed or chair.starting:
                busy += chair.seat.cores
        for chair in self._queue.copy():
            if chair.owed or chair.starting or chair.recovering or chair.withdrawal:
                continue
            if not chair.waiting and (chair.open_games or not self._opening):
                continue
            if busy and chair.seat.cores and busy + chair.seat.cores > self._leg.cores:
                continue
            busy += chair.seat.cores
            self._queue.remove(chair)
            self._queue.append(chair)
            if chair.line and chair.moves_to_drill <= 0:
                chair.moves_to_drill = math.inf
                chair.line.fail(DRILL)
            elif chair.line:
                chair.ask(chair.line, self._pace.turns[chair.name], now)
            else:
                chair.starting = True
                self._spawn(self._start(chair))
        if not (self._open or self._opening or self._tasks):
            self._end()
        self._watch.skip()

    def _answered(self, chair: Chair, choices: Sequence[int]) -> None:
        owed, now = chair.owed, self._watch.now()
        assert chair.line
        if len(choices) > len(owed):
            chair.line.fail(too_many_answers(len(choices), len(owed)))
            return
        started = chair.clock_started
        chair.charge(now, len(choices), self._clock.move)
        chair.owed = owed[len(choices) :]
        if not chair.owed:
            chair.line.owing = False
            chair.seat.owes(False)
            self._pace.answered(
                chair.name, chair.asked, monotonic() - chair.asked_at, chair.held_back, len(self._open)
            )
        for match, choice in zip(owed, choices, strict=False):
            game = match.game
            if choice >= len(game.legal):
                self._out_of_range(chair, match, choice, now - started if match is owed[0] else 0.0)
                continue
            match.play(choice)
            if game.over:
                self._pass_on(match)
            else:
                match.queues[game.seat].append(match)
        self._move_on(now)

    # Faults

    def _out_of_range(self, chair: Chair, match: Match, choice: int, used: float) -> None:
        detail = f"answered {choice}, but the legal moves had the indexes 0 to {len(match.game.legal) - 1}"
        if choice == NO_MOVE:
            detail = "chose something that is none of its legal moves"
        allowed = self._clock.move + match.view_of(chair.name).overtime_ms / 1000
        fault = Fault(chair.name, "illegal", detail, used=used, allowed=_finite(allowed), restarted=False)
        self._forfeit(match, fault)

    def _failed(self, chair: Chair, failure: Failure) -> None:
        times = (
            (self._watch.now() - chair.clock_started, _finite(chair.allowed(self._clock.move)))
            if chair.owed
            else None
        )
        owed, chair.owed, chair.endings = chair.owed, [], []
        chair.line, chair.recovering, chair.overdue = None, True, False
        self._pace.turns[chair.name] = 1
        for match in self._open.values():
            match.view_of(chair.name).forget()
        self._spawn(self._blame(chair, failure, owed, times or (None, None)))

    async def _blame(
        self, chair: Chair, failure: Failure, owed: list[Match], times: tuple[float | None, float | None]
    ) -> None:
        seen, remains = await chair.seat.close(failure)
        chair.recovering = False
        if failure is DRILL:
            return
        fault = replace(_evidence(chair.name, seen or failure, remains), used=times[0], allowed=times[1])
        if len(owed) == 1:
            self._forfeit(owed[0], fault)
        elif chair.one_at_a_time:
            chair.debt = replace(fault, detail=f"{fault.detail} between turns, and not for the first time")
        else:
            chair.one_at_a_time = True
            chair.waiting[:0] = owed
            self._report.faults.append(fault)

    def _collect_debts(self) -> bool:
        for chair in self._queue:
            if chair.waiting and (fault := chair.debt or chair.withdrawal):
                chair.debt = None
                match = chair.waiting.pop(0)
                if fault is chair.withdrawal and not match.view_of(chair.name).head:
                    # The bot was never asked a turn of this game, so it stays unplayed.
                    self._tell_ending(self._open.pop(match.fixture.id))
                else:
                    self._forfeit(match, fault)
                return True
        return False

    # Starts

    async def _start(self, chair: Chair) -> None:
        began = self._watch.now()
        try:
            line = await self._watch.wait_for(
                chair.seat.open(), self._clock.start if chair.seat.cores else math.inf
            )
        except Absent:
            self._end()
        except TimeoutError:
            await self._not_started(
                chair, Failure("timeout", f"said no hello within {show_seconds(self._clock.start)}")
            )
        except CannotStart as error:
            await self._not_started(chair, Failure("crash", str(error)))
        else:
            self._report.started[chair.name] = self._watch.now() - began
            chair.line, chair.open_games, chair.failed_starts = line, line.open_games, 0
            line.encoder.move_ms = self._clock.move_ms
            if self._opening:
                self._most_open = min(self._leg.terms.open_games, *[each.open_games for each in self._queue])
            if self._most_open and self._reported_at is None:
                self._reported_at = asyncio.get_running_loop().time()
            line.listen(
                partial(self._guarded, self._answered, chair), partial(self._guarded, self._failed, chair)
            )
        finally:
            chair.starting = False

    async def _not_started(self, chair: Chair, failure: Failure) -> None:
        seen, remains = await chair.seat.close(failure)
        fault = _evidence(chair.name, seen or failure, remains)
        self._report.faults.append(replace(fault, detail=f"did not start: it {fault.detail}"))
        chair.failed_starts += 1
        if chair.failed_starts < self._leg.start_attempts:
            return
        chair.withdrawal = replace(
            fault, detail=f"was withdrawn, as it would not start again: it {fault.detail}"
        )
        self._report.withdrawn = {**self._report.withdrawn, chair.name: _withdrawal_notice(chair, fault)}
        self._most_open, self._opening = 0, False

    # The loop

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(partial(self._guarded, self._task_ended))

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.result()
            self._move_on(self._watch.now())

    def _guarded(self, callback: Callable[..., None], *arguments: object) -> None:
        """The event loop would only log an error in a callback, and leave the leg hanging."""
        try:
            if not self.done.done():
                callback(*arguments)
        except Exception as error:
            if self.done.done():
                raise
            self.done.set_exception(error)

    def _end(self) -> None:
        """A guest's stream outlasts the leg, so it is left with no game open."""
        if self._ended_at is not None:
            return
        self._ended_at = asyncio.get_running_loop().time()
        if not self.done.done():
            self.done.set_result(None)
        for match in self._open.values():
            self._tell_ending(match)
        for chair in self._queue:
            if chair.line:
                chair.line.stop_listening(len(chair.owed))
                if chair.endings:
                    chair.tell(chair.line, [])


def _finite(seconds: float) -> float | None:
    return seconds if math.isfinite(seconds) else None


def _evidence(bot: str, failure: Failure, remains: Remains) -> Fault:
    detail, _, private = failure.detail.partition("\n")
    return Fault(
        bot,
        failure.reason,
        detail,
        exit_status=remains.exit_status if failure.reason == "crash" else None,
        limit=failure.limit and f"limits.{failure.limit}",
        output=f"{remains.output}\n{private}".strip(),
    )


def _withdrawal_notice(chair: Chair, fault: Fault) -> str:
    lines = [fault.detail, chair.seat.describe()]
    if fault.exit_status is not None:
        lines.append(show_exit(fault.exit_status))
    lines.append(f"the end of its output:\n{indent(fault.output)}" if fault.output else "it printed nothing")
    return "\n".join(lines)
