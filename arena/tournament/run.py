"""A whole tournament: from a config and its bots to a results folder, afresh or resumed."""

import secrets
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import ArenaError, UsageError
from arena.results import DATABASE, Store
from arena.results.reader import Status
from arena.text import plural
from arena.tournament import resuming
from arena.tournament.bots.files import hash_of
from arena.tournament.bots.players import Player, missing_program
from arena.tournament.bots.sandboxing import keep_apart
from arena.tournament.config import Config
from arena.tournament.pools.pool import Pool
from arena.tournament.progress import Watcher
from arena.tournament.schedule.plans import plan_tables
from arena.tournament.schedule.tables import check_size, choose_tables, count_tables
from arena.tournament.session import Session
from arena.tournament.trial import Field, prepare, start_each

if TYPE_CHECKING:
    from arena.tournament.pools.guests import Door, Guests


@dataclass(frozen=True)
class Outcome:
    began: bool = False
    """False if it was stopped before the folder was touched."""
    complete: bool = False
    """No game is left that could have been played."""
    new_games: int = 0
    edited: dict[str, list[str]] = field(default_factory=dict)


@contextmanager
def alarm(deadline: float | None, stop: threading.Event) -> Iterator[None]:
    """Sets `stop` at that time, by `time.monotonic`."""
    seconds = threading.TIMEOUT_MAX if deadline is None else deadline - time.monotonic()
    timer = threading.Timer(min(seconds, 1e9), stop.set)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@dataclass
class Run:
    config: Config
    players: Sequence[Player]
    folder: Path
    pool: Pool
    watcher: Watcher = field(default_factory=Watcher)
    stop: threading.Event = field(default_factory=threading.Event)
    """Set it, from any thread or a signal handler, to end the run."""
    base: Path = field(default_factory=Path)
    """The config's folder."""
    fresh: bool = False
    again: Collection[str] = ()
    """Bots whose stored games are deleted and played again."""
    in_order: bool = False
    """The watcher reads the deals in order, and first hears of those that are stored already."""
    left_out: Mapping[str, tuple[Status, str]] = field(default_factory=dict)
    """Those who get a row, with this status and reason, though they are not entered."""
    way_out: str = resuming.AGAIN_OR_OTHER_FOLDER
    """What the user can do, short of undoing it, about a bot that has changed."""

    def play(self) -> Outcome:
        config, names = self.config, [player.name for player in self.players]
        deadline = self._deadline()
        check_size(config, names)
        resuming.check_again(self.again, names)
        door = self._door()
        with ExitStack() as stack:
            stack.enter_context(alarm(deadline, self.stop))
            # A new folder is made only when play can begin; an old one is locked and checked first.
            store = stack.enter_context(Store(self.folder)) if (self.folder / DATABASE).exists() else None
            if store and not self.fresh:
                resuming.check_settings(store, config)
            entered = prepare(keep_apart(self.players, self.folder), self.pool, self.stop, self.watcher)
            if store and not self.fresh and not self.stop.is_set():
                resuming.check_versions(store, entered, self.again, self.way_out)
            start_each(entered, config.terms, self.pool, self.stop, self.watcher)
            if self.stop.is_set():
                return Outcome()
            self._check_field(entered)
            if store is None:
                store = stack.enter_context(Store(self.folder))
                # Another run may have come and gone meanwhile.
                resuming.check_settings(store, config)
                resuming.check_versions(store, entered, self.again, self.way_out)
            self._sign_in(store, entered)
            return self._play(store, entered, door, deadline)

    def _deadline(self) -> float | None:
        """The time limit counts from now."""
        return None if self.config.time_limit is None else time.monotonic() + self.config.time_limit

    def _door(self) -> "Door | None":
        if not any(player.remote for player in self.players):
            return None
        from arena.tournament.pools.guests import door_of

        return door_of(self.config.remote, self.base)

    def _check_field(self, entered: Field) -> None:
        if not entered.problems:
            return
        config, listed = self.config, entered.list_problems()
        enough = count_tables(config, [player.name for player in entered.fit]) > 0
        if config.on_broken == "skip" and enough:
            self.watcher.notice(f"Playing without {plural(len(entered.problems), 'bot')}:\n{listed}")
            return
        advice = ' Mend or remove them, or set on_broken = "skip".' if enough and not self.in_order else ""
        broken = [entered.players[name] for name in entered.problems]
        never_ran = all(not player.program or missing_program(player.program) for player in broken)
        error = UsageError if never_ran else ArenaError
        raise error(f"{plural(len(broken), 'bot')} cannot play, so no game was played.{advice}\n{listed}")

    def _sign_in(self, store: Store, entered: Field) -> None:
        config = self.config
        with store.transaction():
            if self.fresh or resuming.changed_settings(store, config):
                store.clear()
            seed = config.seed or store.meta("seed") or secrets.token_hex(32)
            store.begin_run(config.name, seed, config.fixed, config.model_dump(mode="json"))
            store.set_meta(anchor=config.anchor and [config.anchor.bot, config.anchor.elo])
            store.set_meta(comparison="open" if self.in_order else None)
            for bot in self.again:
                self.watcher.notice(f"Deleted {plural(store.delete_games_of(bot), 'game')} of {bot}.")
            played = store.bots_with_games()
            for name in store.bots().keys() - entered.players.keys():
                if name in played:
                    store.set_status(name, "removed", "is no longer in the config")
                else:
                    store.remove(name)
            for name, why in self.left_out.items():
                store.set_status(name, *why)
            for name in entered.players:
                if name in entered.problems:
                    store.set_status(name, "broken", entered.problems[name])
                    store.append_log(
                        name, f"{name} {entered.problems[name]}\n".encode(errors="replace"), config.limits.log
                    )
                else:
                    manifest = resuming.manifest_of(entered, name)
                    store.enter(name, hash_of(manifest), manifest)

    def _play(self, store: Store, entered: Field, door: "Door | None", deadline: float | None) -> Outcome:
        config, before = self.config, store.count()
        begun = [table.bots for table in store.tables().values()]
        tables = choose_tables(
            config, [player.name for player in entered.fit], store.meta("seed"), begun, self.stop
        )
        if self.stop.is_set():
            return Outcome(began=True)
        remote = [player.name for player in entered.fit if player.remote]
        plans = plan_tables(store, config, dict.fromkeys(tables, config.games), never_twice=remote)
        if self.in_order:
            for game in store.games():
                self.watcher.stored([game])
        with self._lobby(store, door, remote) as guests:
            session = Session(
                store, config, entered, self.pool, self.stop, self.watcher, guests, deadline, self.in_order
            )
            complete = session.play(plans)
            if guests:
                guests.for_good = complete
                for bot in guests.absent() if not complete else ():
                    store.set_status(bot, "absent", "was not connected when the run ended")
        return Outcome(True, complete, store.count() - before, session.edited)

    @contextmanager
    def _lobby(self, store: Store, door: "Door | None", remote: list[str]) -> "Iterator[Guests | None]":
        if door is None:
            yield None
            return
        from arena.tournament.pools.guests import Guests, token_of

        tokens = {bot: token_of(store.meta("secret"), bot) for bot in remote}
        guests = Guests(door, tokens, self.config.limits.message, self.pool.tell)
        try:
            self.watcher.invite(guests.address, tokens, door.certificate is not None)
            if door.exposed:
                self.watcher.notice(
                    "Tokens and cards cross the network unencrypted. Set remote.cert and remote.key for TLS."
                )
            yield guests
        finally:
            guests.close()
