"""Plays a round: an ordinary tournament among the versions that it has pinned."""

import threading
from dataclasses import dataclass
from pathlib import Path

from arena.contest.database import now
from arena.contest.examiner import Examiner
from arena.contest.rounds import Round, round_name
from arena.contest.workshop import Workshop
from arena.errors import UsageError
from arena.results import DATABASE, Store
from arena.results.reader import Status
from arena.text import plural
from arena.tournament.bots.players import Player
from arena.tournament.config import Config
from arena.tournament.pools.pool import Pool
from arena.tournament.progress import Watcher
from arena.tournament.resuming import changed_settings
from arena.tournament.run import Outcome, Run
from arena.tournament.schedule.tables import check_size

_WAY_OUT = "begin a round of another name."


@dataclass
class RoundPlay:
    workshop: Workshop
    pool: Pool
    watcher: Watcher
    stop: threading.Event

    def play(self, name: str, games: int | None, house: bool, wait: bool) -> tuple[Path, Outcome]:
        """Begins the round of that name, or goes on with it. Returns its folder too."""
        contest, workshop, name = self.workshop.contest, self.workshop, round_name(name)
        if contest.rounds.find(name) is None:
            if contest.round_folder(name).exists():
                raise UsageError(f"{contest.round_folder(name)} is in use. Give the round another name.")
            if wait:
                self._clear_queue()
            if self.stop.is_set():
                return contest.round_folder(name), Outcome()
            self._pin(name, games or contest.settings.round_games, house)
        which = contest.rounds.find(name)
        assert which
        folder = contest.round_folder(which.name)
        with contest.playing_round():
            players = [workshop.player(each, each.entrant) for each in contest.submissions.pinned(which.id)]
            players += [player for player in workshop.house_players() if player.name in which.house]
            config = self._config(which.name, games or which.games, [player.name for player in players])
            self._check_settings(which, config)
            contest.rounds.set_games(which, config.games)
            run = Run(config, players, folder, self.pool, self.watcher, self.stop, contest.path)
            run.left_out, run.way_out = self._left_out(players), _WAY_OUT
            outcome = run.play()
            if outcome.began:
                # An entrant may have been disqualified meanwhile.
                with Store(folder) as store:
                    for entrant, why in self._left_out(players).items():
                        store.set_status(entrant, *why)
            return folder, outcome

    def _left_out(self, players: list[Player]) -> dict[str, tuple[Status, str]]:
        """So that the round's sheet has a row for every entrant."""
        playing = {player.name for player in players}
        return {
            entrant.name: ("removed", "is disqualified")
            if entrant.disqualified
            else ("absent", "had no version in play when the round began")
            for entrant in self.workshop.contest.accounts.all()
            if entrant.disqualified or entrant.name not in playing
        }

    def _clear_queue(self) -> None:
        """What was uploaded in time takes part. With no server up, it is checked here."""
        contest, began = self.workshop.contest, now()
        while not self.stop.is_set():
            waiting = [each for each in contest.submissions.queue() if each.uploaded <= began]
            if not waiting:
                return
            self.watcher.step(
                f"Waiting for {plural(len(waiting), 'submission')} in the queue (--now would not)"
            )
            with contest.hosting() as alone:
                if alone and waiting[0] in contest.submissions.queue():
                    Examiner(self.workshop, self.pool, self.watcher, self.stop).examine(waiting[0])
                    continue
            self.stop.wait(0.5)

    def _pin(self, name: str, games: int, house: bool) -> None:
        contest = self.workshop.contest
        versions, house_names = contest.submissions.current(), contest.house_names() if house else []
        self._config(name, games, [each.entrant for each in versions] + house_names)
        contest.rounds.pin(name, games, versions, house_names)
        self.watcher.notice(f"Pinned: {', '.join([each.bot for each in versions] + house_names)}.")

    def _config(self, name: str, games: int, bots: list[str]) -> Config:
        config = self.workshop.contest.settings.tournament(name, games, bool(self.workshop.sandbox))
        if len(bots) < config.rules.players:
            raise UsageError(
                f"A table needs {config.rules.players} bots, and the round has {len(bots)}. "
                "Wait for more entrants, or let house bots play."
            )
        check_size(config, bots)
        return config

    def _check_settings(self, which: Round, config: Config) -> None:
        """A tournament's own message would advise options that a round does not have."""
        folder = self.workshop.contest.round_folder(which.name)
        if (folder / DATABASE).exists():
            with Store(folder) as store:
                if store.count() and (changes := changed_settings(store, config)):
                    raise UsageError(
                        f"{which.name} holds games under other settings: {'; '.join(changes)}. "
                        f"Change them back, or {_WAY_OUT}"
                    )
