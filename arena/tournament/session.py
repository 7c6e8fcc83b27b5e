"""Plays planned tables to the end: hands out legs, and stores what comes back."""

import math
import queue
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from arena.errors import Setback
from arena.referee.leg import Leg, Report
from arena.results import Store
from arena.tournament.config import Settings
from arena.tournament.pools.pool import MOST_BREAKDOWNS, Ended, Order, Pool, next_job
from arena.tournament.progress import Progress, Watcher
from arena.tournament.schedule.dealer import Stretch
from arena.tournament.schedule.planner import Planner
from arena.tournament.schedule.plans import TablePlan, with_leaders, without
from arena.tournament.trial import Field

if TYPE_CHECKING:
    from arena.tournament.pools.guests import Guests

STOP_SECONDS = 0.7
"""How long stopped legs may take to hand in their last games."""
FILE_CHECK_SECONDS = 2.0
STEADY_SECONDS = 60.0
"""A leg that has stored games for this long is forgiven its earlier breakdowns."""


@dataclass
class _Job:
    stretch: Stretch
    with_guests: bool
    uses_cores: bool
    since: float = field(default_factory=time.monotonic)
    played: list[int] = field(default_factory=list)
    """Deal numbers."""
    draining: bool = False

    @property
    def bots(self) -> tuple[str, ...]:
        return self.stretch.dealer.table.bots


@dataclass
class Session:
    store: Store
    settings: Settings
    entered: Field
    pool: Pool
    stop: threading.Event
    watcher: Watcher
    guests: "Guests | None" = None
    deadline: float | None = None
    """When `stop` will be set, by `time.monotonic`, so that the last round can be cut to fit."""
    in_order: bool = False
    withdrawn: dict[str, str] = field(default_factory=dict)
    edited: dict[str, list[str]] = field(default_factory=dict)
    """The withdrawn bots whose files changed, and how."""

    def play(self, plans: Sequence[TablePlan]) -> bool:
        """Returns False if it was stopped, or ran out of time, with games left to play."""
        remote = self.guests.names if self.guests else set()
        self._planner = Planner(plans, self.entered.speeds, remote, self.deadline, self.in_order)
        self._jobs: dict[int, _Job] = {}
        self._left = Counter({plan.bots: plan.missing_games for plan in plans})
        self._grown: set[str] = set()
        self._files_checked: dict[str, float] = {}
        self._games = self.store.count()
        self._planned = self._games + self._left.total()
        self._forfeits = sum(count for _, _, count, _ in self.store.fault_counts())
        self.store.set_meta(planned=self._planned)
        next_progress, self._winding_down = 0.0, False
        try:
            while (self._jobs or (self._planner and not self._winding_down)) and not self.stop.is_set():
                if not self._winding_down:
                    self._hand_out()
                self._receive(0.1)
                if time.monotonic() >= next_progress:
                    next_progress = time.monotonic() + 0.2 + len(self._left) * 2e-5
                    self.store.beat()
                    self.watcher.progress(self._progress())
        finally:
            for job in self._jobs:
                self._order(job, "stop")
        give_up = time.monotonic() + STOP_SECONDS
        while self._jobs and time.monotonic() < give_up:
            self._receive(0.05)
        self.watcher.progress(self._progress())
        return not self._left.total()

    def wind_down(self) -> None:
        """For the watcher to call: the open games are finished, and then `play` returns."""
        if not self._winding_down:
            self._winding_down = True
            for job in self._jobs:
                self._order(job, "drain")

    # Legs out

    def _hand_out(self) -> None:
        absent = self.guests.absent() if self.guests else set()
        remote = self.guests.names if self.guests else set()
        while True:
            idle = self.pool.slots - sum(job.uses_cores for job in self._jobs.values())
            away = absent | {bot for job in self._jobs.values() for bot in job.bots if bot in remote}
            if idle <= 0:
                return
            stretch = self._planner.next(self.pool.slots, idle, away.isdisjoint)
            if stretch is None:
                self._share_out_the_tail()
                return
            bots, job = stretch.dealer.table.bots, next_job()
            programs = [program for bot in bots if (program := self.entered.players[bot].program)]
            leg = self.pool.fit(Leg(self.settings.terms, programs, with_leaders(stretch, self.store)))
            self._jobs[job] = _Job(stretch, with_guests=len(programs) < len(bots), uses_cores=bool(programs))
            if self.guests and len(programs) < len(bots):
                self.guests.submit(job, leg, remote.intersection(bots))
            else:
                self.pool.submit(job, leg)

    def _share_out_the_tail(self) -> None:
        """A worker is idle: a leg with far to go gives back its unopened games, to be cut in two."""
        speeds = self.entered.speeds

        def seconds_to_gain(job: _Job) -> float:
            if job.with_guests or not job.played:
                return 0.0
            return (
                (len(job.stretch) - len(job.played)) * speeds.game(job.bots) / 2
                - 2 * speeds.start(job.bots)
                - 1
            )

        if self._jobs and not any(job.draining for job in self._jobs.values()):
            number = max(self._jobs, key=lambda number: seconds_to_gain(self._jobs[number]))
            if seconds_to_gain(self._jobs[number]) > 0:
                self._jobs[number].draining = True
                self._order(number, "drain")

    def _order(self, job: int, order: Order) -> None:
        (self.guests if self.guests and self._jobs[job].with_guests else self.pool).order(job, order)

    # News in

    def _receive(self, seconds: float) -> None:
        with suppress(queue.Empty):
            number, news = self.pool.news.get(timeout=seconds)
            if number not in self._jobs:
                return
            if isinstance(news, Report):
                job = self._jobs[number]
                self._take(job, news)
                # By then its start is paid for, and the first slow games no longer skew the estimate.
                settled = time.monotonic() - job.since > 3 * self.entered.speeds.start(job.bots)
                if settled and not job.draining and self._planner.too_long(job.stretch):
                    job.draining = True
                    self._order(number, "drain")
            else:
                self._leg_ended(self._jobs.pop(number), news)

    def _take(self, job: _Job, report: Report) -> None:
        self._check_files(job.bots, report)
        for bot, output in report.output.items():
            self.store.append_log(bot, output, self.settings.limits.log)
        if not self.edited.keys().isdisjoint(job.bots):
            return
        if self.stop.is_set() and report.faults:
            # A signal for the whole machine or container may have hit the bots as well.
            if job.stretch.dealer.series_length > 1:
                job.stretch, report = replace(job.stretch, numbers=[]), Report()
            report = replace(report, faults=[], games=[game for game in report.games if not game.forfeits])
        if not job.stretch.numbers:
            return
        dealer = job.stretch.dealer
        if report.games or report.faults or report.times:
            self.store.add(dealer.table, report.games, report.faults, report.times)
        self.entered.speeds.note(job.bots, report)
        job.played += [dealer.locate(game.id)[0] for game in report.games]
        self._games += len(report.games)
        self._forfeits += sum(fault.game is not None for fault in report.faults)
        if job.bots in self._left:
            self._left[job.bots] -= len(report.games)
        self.watcher.stored(report.games)
        for bot, reason in report.withdrawn.items():
            self._withdraw(
                bot, f"failed to start three times in a row; the last time it {reason}", stop_legs=False
            )
        self._count_streaks(job.bots, report)

    def _leg_ended(self, job: _Job, ended: Ended) -> None:
        rest = without(job.stretch.numbers, sorted(job.played))
        breakdowns = 0
        if ended.error and not self.stop.is_set():
            went_well = job.played and time.monotonic() - job.since > STEADY_SECONDS
            breakdowns = 1 if went_well else job.stretch.breakdowns + 1
            leg = f"A leg of {' against '.join(job.bots)} broke down"
            # A leg in this process has no worker that could have died, so it would only fail again.
            if breakdowns >= MOST_BREAKDOWNS or job.with_guests:
                times = f" {breakdowns} times in a row" if breakdowns > 1 else ""
                raise Setback(
                    f"{leg}{times}: {ended.error.rstrip('.')}.\n"
                    "The games so far are stored. Remove the cause, and run the same command again."
                )
            self.watcher.notice(f"{leg}, and is played again: {ended.error}")
        self._planner.give_back(replace(job.stretch, numbers=rest, breakdowns=breakdowns))

    # Withdrawals

    def _check_files(self, bots: Sequence[str], report: Report) -> None:
        """After a bot has started and before its games are stored, so that no edited version slips in."""
        for bot in bots:
            due = time.monotonic() - self._files_checked.get(bot, -math.inf) > FILE_CHECK_SECONDS
            version = self.entered.versions.get(bot)
            if version and bot not in self.edited and (due or bot in report.started or report.faults):
                self._files_checked[bot] = time.monotonic()
                if edits := version.edits():
                    self.edited[bot] = edits
                    self._withdraw(
                        bot, f"had a file changed during the run\n{', '.join(edits)}", stop_legs=True
                    )
                elif bot in report.started and bot not in self._grown and (added := version.additions()):
                    # Most such files are the bot's own notes, so it plays on.
                    self._grown.add(bot)
                    self.watcher.notice(
                        f"{bot} has a new file, {added[0]}. A resume will take that for a new version, "
                        "unless its `exclude` names the file."
                    )

    def _count_streaks(self, bots: Sequence[str], report: Report) -> None:
        """A restart for every game would take for ever, so a bot that needs one is given up."""
        streaks = self.entered.streaks
        restarts = {(fault.game, fault.bot): fault for fault in report.faults if fault.restarted}
        for bot in bots:
            for game in report.games if restarts else report.games[:1]:
                fault = restarts.get((game.id, bot))
                streaks[bot] = streaks[bot] + 1 if fault else 0
                if fault and streaks[bot] >= self.settings.limits.failures_in_a_row:
                    if self._left_for(bot):
                        reason = f"failed in {streaks[bot]} games in a row; in the last it {fault.detail}"
                        self._withdraw(bot, reason, stop_legs=True)
                    break

    def _left_for(self, bot: str) -> int:
        return sum(games for bots, games in self._left.items() if bot in bots)

    def _withdraw(self, bot: str, reason: str, stop_legs: bool) -> None:
        if bot in self.withdrawn:
            return
        self.withdrawn[bot] = reason
        self.store.set_status(bot, "withdrawn", reason)
        self.watcher.notice(f"{bot} is withdrawn: it {reason.splitlines()[0]}.")
        self._planner.drop(bot)
        self._left = Counter({bots: games for bots, games in self._left.items() if bot not in bots})
        for number, job in self._jobs.items():
            if bot in job.bots:
                self._order(number, "stop" if stop_legs else "drain")

    def _progress(self) -> Progress:
        seconds, slow = self.entered.speeds.forecast(self._left)
        if seconds is not None:
            seconds /= max(1, self.pool.slots)
            if self.deadline is not None:
                seconds = max(0.0, min(seconds, self.deadline - time.monotonic()))
        absent = sorted(filter(self._left_for, self.guests.absent())) if self.guests else []
        return Progress(self._games, self._planned, self._forfeits, seconds, slow, absent)
