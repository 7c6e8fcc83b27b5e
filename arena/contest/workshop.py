"""Makes a player of a submission. Its bot.toml is a stranger's, and is believed only on how to start it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from arena.contest.archives import MAX_PATH, unpack
from arena.contest.folder import BUILDS, Contest
from arena.contest.submissions import Submission
from arena.errors import ArenaError, UsageError
from arena.referee.program import Program
from arena.referee.sandbox.settings import Sandbox
from arena.tournament.bots.files import BotFiles
from arena.tournament.bots.players import Player, bot_file, default_command
from arena.tournament.bots.sandboxing import sandbox_of
from arena.tournament.config import BotFile

MAX_WORDS = 1 << 15
"""Bytes of `command`, `build` and `env` together."""
_IGNORED = {
    "python": "bots run on the contest's Python",
    "cores": "every bot has one core",
    "name": "a bot plays under its entrant's name",
}


@dataclass(frozen=True)
class _Source(BotFiles):
    """The files as they were uploaded. Nothing runs among them, so no build's link is ever followed."""

    def paths(self, program: Program) -> dict[str, Path]:
        return {self.name_of(path): path for path in sorted(self.folder.rglob("*")) if path.is_file()}


class Workshop:
    def __init__(self, contest: Contest, sandboxed: bool) -> None:
        """Raises, with the fix, where the sandbox is wanted and does not work."""
        self.contest = contest
        self._builds = contest.path / BUILDS
        self.sandbox: Sandbox | None = None
        if sandboxed:
            sandbox = sandbox_of(contest.settings, contest.path)
            assert sandbox, "a contest's settings cannot turn it off"
            self.sandbox = sandbox.hiding(
                [contest.path, contest.ladder, contest.round_folder(""), self._builds]
            )
            try:
                self.sandbox.verify()
            except ArenaError as error:
                raise ArenaError(f"{error}\nOnly if you trust every entrant, add --no-sandbox.") from None

    def house_players(self) -> list[Player]:
        return [
            replace(player, program=replace(player.program, sandbox=self._hiding(player.program.sandbox)))
            if player.program
            else player
            for player in self.contest.house_players(sandboxed=self.sandbox is not None)
        ]

    def _hiding(self, own: Sandbox | None) -> Sandbox | None:
        return own.hiding(map(Path, self.sandbox.hidden)) if own and self.sandbox else own

    def player(self, submission: Submission, name: str) -> Player:
        """It is unpacked if need be, and built by whichever pool prepares it."""
        home = self._unpacked(submission)
        try:
            root, bot = bot_file(home / "source", has_command=False, sandboxed=True)
            _check(bot, root)
            program = Program(
                name,
                tuple(bot.command or default_command(root, root)),
                home / "bot" / root.relative_to(home / "source"),
                "unix" if bot.transport == "auto" else bot.transport,
                bot.env,
                build=tuple(bot.build or ()),
                limits=self.contest.settings.bot_limits,
                sandbox=self.sandbox,
            )
        except UsageError as error:
            return Player(name, problem=str(error).removesuffix(f"\nin {home / 'source'}"))
        return Player(name, program, _Source(root, root))

    def remarks(self, submission: Submission) -> Iterator[str]:
        """On the settings of its bot.toml that count for nothing here."""
        with suppress(UsageError):
            _, bot = bot_file(self._unpacked(submission) / "source", has_command=False, sandboxed=True)
            for key, why in _IGNORED.items():
                if key in bot.model_fields_set:
                    yield f"`{key}` is ignored, as {why}"

    def discard(self, submission: Submission) -> None:
        shutil.rmtree(self._home(submission), ignore_errors=True)

    def keep_only(self, submissions: Iterable[Submission]) -> None:
        """Call it between rounds, which may have pinned others."""
        wanted = set(map(self._home, submissions))
        for path in set(self._builds.glob("*")) - wanted:
            shutil.rmtree(path, ignore_errors=True)

    def _home(self, submission: Submission) -> Path:
        """An older contest.db may be restored beside newer builds, so the id alone would not do."""
        return self._builds / f"{submission.id}-{submission.digest}"

    def _unpacked(self, submission: Submission) -> Path:
        home = self._home(submission)
        if not home.exists():
            self._builds.mkdir(exist_ok=True)
            source, draft = (
                self.contest.submissions.source(submission),
                Path(tempfile.mkdtemp(dir=self._builds)),
            )
            try:
                unpack(source, draft / "source")
                unpack(source, draft / "bot")
                draft.rename(home)
            except OSError:
                shutil.rmtree(draft, ignore_errors=True)
                # A round may have been quicker.
                if not home.exists():
                    raise
        return home


def _check(bot: BotFile, root: Path) -> None:
    """The arena looks for a bot's program before the sandbox starts, and must not be sent prying."""
    words = [*(bot.command or ()), *(bot.build or ()), *bot.env, *bot.env.values()]
    if sum(len(word.encode()) + 1 for word in words) > MAX_WORDS:
        raise UsageError("has too long a `command`, `build` or `env`: put the details in a script")
    for program in [command[0] for command in (bot.command, bot.build) if command]:
        if ".." in program.split("/") or len(program.encode()) > MAX_PATH:
            raise UsageError(
                "names a program outside its folder: give one of its own files, such as ./bot, or the bare "
                f"name of an installed one, such as java\n{program[:MAX_PATH]}"
            )
    for each in bot.inputs:
        if _leaves(each) or not os.path.exists(root / each.replace("\\", "/")):
            raise UsageError(
                f"lacks a file that `inputs` names: put it inside the bot's folder\n{each[:MAX_PATH]}"
            )


def _leaves(path: str) -> bool:
    return path.startswith(("/", "~")) or ".." in path.replace("\\", "/").split("/")
