"""Before any game: every bot is built, and started once."""

import queue
import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.errors import ArenaError, UsageError
from arena.referee.leg import Leg, Report, Terms
from arena.referee.program import Program
from arena.text import indent
from arena.tournament.bots.building import sharing_builds
from arena.tournament.bots.files import Version
from arena.tournament.bots.players import Player
from arena.tournament.pools.pool import MOST_BREAKDOWNS, Pool, next_job
from arena.tournament.progress import Watcher
from arena.tournament.schedule.speeds import Speeds


@dataclass
class Field:
    """The entered bots, and what is known of each."""

    players: dict[str, Player]
    problems: dict[str, str]
    """Of those that cannot play."""
    versions: dict[str, Version] = field(default_factory=dict)
    speeds: Speeds = field(default_factory=Speeds)
    streaks: Counter[str] = field(default_factory=Counter)
    """How many games in a row have cost each a restart."""

    @property
    def fit(self) -> list[Player]:
        return [player for name, player in self.players.items() if name not in self.problems]

    def list_problems(self) -> str:
        def entry(name: str, problem: str) -> str:
            first, _, rest = problem.partition("\n")
            return f"{name} {first.removesuffix('.')}.\n{indent(rest)}".rstrip()

        return "\n".join([entry(name, self.problems[name]) for name in self.players if name in self.problems])


def prepare(players: Sequence[Player], pool: Pool, stop: threading.Event, watcher: Watcher) -> Field:
    """Builds the bots and takes their versions, in that order, since a build may touch their files."""
    players = sharing_builds(players)
    entered = Field(
        {player.name: player for player in players},
        {each.name: each.problem for each in players if each.problem},
    )
    entered.problems |= pool.prepare(entered.fit, stop, lambda name: watcher.step(f"Building {name}"))
    for player in entered.fit:
        if player.program and player.files and not stop.is_set():
            try:
                entered.versions[player.name] = Version(player.program, player.files)
            except UsageError as error:
                entered.problems[player.name] = str(error)
    return entered


def start_each(entered: Field, terms: Terms, pool: Pool, stop: threading.Event, watcher: Watcher) -> None:
    """Adds those that do not say hello to the field's problems."""
    waiting = deque(player.program for player in entered.fit if player.program)
    total = len(waiting)
    running: dict[int, Program] = {}
    breakdowns: Counter[str] = Counter()
    while (waiting or running) and not stop.is_set():
        while waiting and len(running) < pool.starts_at_once:
            job = next_job()
            program = running[job] = waiting.popleft()
            pool.submit(job, pool.fit(Leg(terms, [program], start_attempts=1)))
        names = ", ".join(program.name for program in running.values())
        watcher.step(
            f"Starting {names} ({total - len(waiting)} of {total})" if running else "Waiting for workers"
        )
        try:
            job, news = pool.news.get(timeout=0.1)
        except queue.Empty:
            continue
        if job not in running:
            continue
        if isinstance(news, Report):
            entered.speeds.note([], news)
            entered.problems |= news.withdrawn
            continue
        program = running.pop(job)
        if news.error:
            breakdowns[program.name] += 1
            if breakdowns[program.name] >= MOST_BREAKDOWNS:
                raise ArenaError(f"Starting {program.name} broke down {MOST_BREAKDOWNS} times: {news.error}")
            waiting.append(program)
    for job in running:
        pool.order(job, "stop")
