"""The steps of `arena check`, which a contest also puts every submission through."""

import queue
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from arena.bundled import SAMPLE_BOTS
from arena.conduct import MoveTimes, show_exit
from arena.durak import GameRecord, Rules
from arena.errors import ArenaError
from arena.referee.leg import Leg, Report, Terms
from arena.referee.program import Program
from arena.results import Block, Table
from arena.text import indent, plural, show_seconds, show_size
from arena.tournament.bots.files import BotFiles, Version
from arena.tournament.bots.players import Player
from arena.tournament.evidence import evidence, fix_for, symptoms_of
from arena.tournament.pools.pool import Pool, next_job
from arena.tournament.progress import Watcher
from arena.tournament.schedule.dealer import Dealer, Stretch
from arena.tournament.trial import prepare, start_each

if TYPE_CHECKING:
    from arena.tournament.pools.guests import Guests

STEP_SECONDS = 2.0
"""After this much play, a step only finishes its open games."""


class Step(NamedTuple):
    verdict: Literal["ok", "warning", "failed"]
    title: str
    summary: str
    details: str = ""
    """Private to the bot's author."""

    def __str__(self) -> str:
        return f"{self.verdict:8}{self.title}: {self.summary}\n{indent(self.details, ' ' * 8)}".rstrip()


class Exercise(NamedTuple):
    title: str
    opponent: str
    rules: Rules
    games: int
    ask_forced: bool = False
    restart: bool = False


EXERCISES = (
    Exercise("Two players, 36 cards, against random", "random", Rules(36, 2), 100),
    Exercise("Two players, 36 cards, against greedy", "greedy", Rules(36, 2), 200),
    Exercise("Two players, 52 cards, against counter", "counter", Rules(52, 2), 100),
    Exercise("Three players, 36 cards, no transfers", "greedy", Rules(36, 3, False), 12),
    Exercise("Six players, 52 cards, forced moves asked", "random", Rules(52, 6), 6, ask_forced=True),
    Exercise("Restart in mid-game", "greedy", Rules(36, 2), 4, restart=True),
)


@dataclass
class Checkup:
    player: Player
    terms: Terms
    """Its clock and `open_games` apply; the rules vary from step to step."""
    pool: Pool
    stop: threading.Event = field(default_factory=threading.Event)
    watcher: Watcher = field(default_factory=Watcher)
    guests: "Guests | None" = None
    """For a bot that is started by hand, and whose player is remote."""
    exercises: Sequence[Exercise] = EXERCISES

    def steps(self) -> Iterator[Step]:
        """Ends after the first that fails, or early once `stop` is set."""
        self._times, self._printed = MoveTimes(), 0
        self._exits: set[int | None] = set()
        for step in self._steps():
            if self.stop.is_set():
                return
            yield step
            if step.verdict == "failed":
                return

    def _steps(self) -> Iterator[Step]:
        name, program = self.player.name, self.player.program
        # A cluster has to be sent the opponents too.
        samples = {each.name: each for exercise in self.exercises for each in self._opponents(exercise)}
        opponents = [Player(bot, each, BotFiles(each.folder, each.folder)) for bot, each in samples.items()]
        self.pool.prepare(opponents, self.stop, self.watcher.step)
        entered = prepare([self.player], self.pool, self.stop, self.watcher)
        if entered.problems:
            yield _failure("Build" if program and program.build else "Find", entered.problems[name])
        if program:
            yield Step("ok", "Build", "done" if program.build else "nothing to build")
            start_each(entered, self.terms, self.pool, self.stop, self.watcher)
            if entered.problems:
                yield _failure("Connect", entered.problems[name])
            used, allowed = show_seconds(entered.speeds.hello(name)), show_seconds(self.terms.clock.start)
            yield Step(
                "ok", "Connect", f"said hello on {program.transport} after {used}, of {allowed} allowed"
            )
        for exercise in self.exercises:
            if program or not exercise.restart:
                self.watcher.step(exercise.title)
                yield self._exercise(exercise)
        if program:
            yield self._move_times()
            yield from self._manners(program, entered.versions[name])

    def _exercise(self, exercise: Exercise) -> Step:
        name, games, faults = self.player.name, list[GameRecord](), []
        for report in self._play(self._leg(exercise)):
            games += report.games
            faults += [fault for fault in report.faults if fault.bot == name]
            self._times.merge(report.times.get(name, MoveTimes()))
            self._printed += len(report.output.get(name, b""))
            self._exits |= {status for bot, status in report.exits.items() if bot == name}
            if others := {bot: why for bot, why in report.withdrawn.items() if bot != name}:
                raise ArenaError(
                    f"A sample bot would not start, so the check cannot go on: {others.popitem()[1]}"
                )
        if faults:
            fault = min(faults, key=lambda fault: fault.game is None)
            record = next((game for game in games if game.id == fault.game), None)
            return _with_fix(
                Step("failed", exercise.title, f"it {fault.detail}", evidence(fault, record)),
                symptoms_of(fault),
            )
        if not games:
            return Step("failed", exercise.title, "no game was finished")
        seats = [(game, game.bots.index(name)) for game in games]
        lost = sum(game.fool == seat for game, seat in seats)
        if exercise.restart or exercise.rules.players > 2:
            return Step("ok", exercise.title, f"finished {plural(len(games), 'game')}, {lost} as the fool")
        score = 1 - (lost + sum(game.fool is None for game in games) / 2) / len(games)
        return Step("ok", exercise.title, f"scored {score:.0%} in {plural(len(games), 'game')}")

    def _opponents(self, exercise: Exercise) -> list[Program]:
        name = self.player.name
        names = [f"{exercise.opponent} ({n})" for n in range(1, 7) if f"{exercise.opponent} ({n})" != name]
        return [
            Program(each, ("python", "bot.py"), SAMPLE_BOTS / exercise.opponent)
            for each in names[: exercise.rules.players - 1]
        ]

    def _leg(self, exercise: Exercise) -> Leg:
        """The deals are the same in every check, so that a failure comes back until it is mended."""
        name, program = self.player.name, self.player.program
        samples = self._opponents(exercise)
        table = Table(0, (name, *[sample.name for sample in samples]), 1)
        dealer = Dealer(exercise.title, exercise.rules.deck, table, [Block(0, 0, 0, exercise.games)])
        terms = replace(
            self.terms, rules=exercise.rules, ask_forced=exercise.ask_forced or self.terms.ask_forced
        )
        stretch = Stretch(dealer, 0, [range(exercise.games)])
        programs = [program, *samples] if program else samples
        return self.pool.fit(
            Leg(terms, programs, stretch, restart_after={name: 5} if exercise.restart else {})
        )

    def _play(self, leg: Leg) -> Iterator[Report]:
        job, seconds, runner = next_job(), 0.0, self.guests or self.pool
        if self.guests:
            while self.guests.absent() and not self.stop.is_set():
                self.watcher.step("Waiting for the bot to connect")
                time.sleep(0.1)
            self.guests.submit(job, leg, [self.player.name])
        else:
            self.pool.submit(job, leg)
        while not self.stop.is_set():
            try:
                number, news = self.pool.news.get(timeout=0.1)
            except queue.Empty:
                continue
            if number != job:
                continue
            if not isinstance(news, Report):
                if news.error:
                    raise ArenaError(f"The check broke down: {news.error}")
                return
            yield news
            seconds += news.seconds
            if any(fault.game is not None and fault.bot == self.player.name for fault in news.faults):
                runner.order(job, "stop")
            elif seconds > STEP_SECONDS and not self.guests:
                runner.order(job, "drain")
        runner.order(job, "stop")

    def _move_times(self) -> Step:
        times, move = self._times, self.terms.clock.move
        mean, p99, most = (show_seconds(each) for each in (times.mean, times.percentile(99), times.most))
        summary = f"mean {mean}, 99th percentile {p99}, most {most}, of {show_seconds(move)} allowed"
        if times.most < 0.8 * move:
            return Step("ok", "Time a move", summary)
        return Step(
            "warning", "Time a move", summary, "That is near the limit. On a busier machine it may forfeit."
        )

    def _manners(self, program: Program, version: Version) -> Iterator[Step]:
        if None in self._exits:
            fix = "Exit when the referee closes the stream, or every leg waits a second and then kills it."
            yield Step("warning", "Exit", "it lingers after its last game", fix)
        elif statuses := sorted(status for status in self._exits if status):
            yield Step(
                "warning",
                "Exit",
                f"it ends with {show_exit(statuses[0])}",
                "Look at how it handles a game's ending.",
            )
        if self._printed >= program.limits.log:
            summary = f"it printed more than its log can hold ({show_size(program.limits.log)})"
            yield Step("warning", "Output", summary, "Print less: printing also counts against its clock.")
        assert self.player.files
        if written := sorted(Version(program, self.player.files).digests.items() ^ version.digests.items()):
            fix = (
                "Name it in `exclude` in bot.toml, or a tournament will take it for a new version of the bot."
            )
            yield Step("warning", "Files", f"it writes to {written[0][0]}", fix)


def _failure(title: str, problem: str) -> Step:
    first, _, rest = problem.partition("\n")
    return _with_fix(Step("failed", title, f"it {first}", rest), problem)


def _with_fix(step: Step, symptoms: str) -> Step:
    fix = fix_for(symptoms)
    return step._replace(details=f"{step.details}\nFix: {fix}".strip()) if fix else step
