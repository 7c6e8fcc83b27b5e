"""Puts a tournament's bots in the sandbox, and decides what each must not see."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import UsageError
from arena.referee.sandbox.machine import toolchains, within
from arena.referee.sandbox.settings import Sandbox
from arena.results import DATABASE
from arena.tournament.bots.players import Player, resolve
from arena.tournament.config import Settings

_RESERVED = ("/bot", "/dev", "/proc", "/run/arena", "/etc/passwd")


def sandbox_of(settings: Settings, base: Path) -> Sandbox | None:
    """`base` is the config's folder."""
    if not settings.sandbox:
        return None
    folders = tuple([resolve(folder, base) for folder in settings.sandbox_folders])
    for folder in map(str, folders):
        if folder == "/tmp" or any(within(folder, place) or within(place, folder) for place in _RESERVED):
            raise UsageError(
                f"sandbox_folders names {folder}, where the sandbox has files of its own. "
                "Name a folder that holds only what the bots need."
            )
    libraries = resolve(settings.sandbox_libraries, base) if settings.sandbox_libraries else None
    return Sandbox(folders, tuple(settings.sandbox_packages), libraries)


def keep_apart(players: Sequence[Player], results: Path | None = None) -> list[Player]:
    """Hides the results, the config and the other bots from each, where they lie in what it is shown."""
    sandboxes = [each.program.sandbox for each in players if each.program and each.program.sandbox]
    if not sandboxes:
        return list(players)
    common = _real([*map(Path, toolchains(True).shown), *sandboxes[0].folders])
    owned = {player.name: _own_files(player) for player in players}
    configs = {each.files.config for each in players if each.files and each.files.config}
    secrets = _real([*configs, results] if results else configs)
    bots = set().union(*owned.values())
    in_common = {path for path in secrets | bots if any(within(path, top) for top in common)}
    apart = []
    for player in players:
        if not (player.program and player.program.sandbox):
            apart.append(player)
            continue
        sandbox, folder = player.program.sandbox, os.path.realpath(player.program.folder)
        tops = _real([player.program.folder / name for name in sandbox.only or "."])
        if results and os.path.realpath(results) in tops:
            raise UsageError(
                f'The results folder is that of the bot "{player.name}", so the sandbox cannot hide it. '
                "Choose another with --out."
            )
        others = {path for path in bots if not any(within(own, path) for own in owned[player.name])}
        hidden = in_common & (secrets | others)
        hidden |= {path for path in secrets | others if any(within(path, top) for top in tops)}
        if any(within(path, folder) for path in hidden) and not sandbox.only:
            # Its history may hold what is hidden.
            hidden |= {path for path in _real([Path(folder, ".git")]) if within(path, folder)}
        hidden |= _real([found for top in tops for found in _older_results(Path(top))])
        sandbox = replace(sandbox, hidden=tuple(sorted({*sandbox.hidden, *hidden} - tops)))
        apart.append(replace(player, program=replace(player.program, sandbox=sandbox)))
    return apart


def _own_files(player: Player) -> set[str]:
    """Its `path`; for a bot that is only a command, its `dir` and the files there that the command names."""
    if not (player.program and player.files):
        return set()
    if player.files.root:
        return _real([player.files.root])
    folder = player.program.folder
    named = [path for word in player.program.command if os.path.isfile(path := folder / word)]
    installed = toolchains(True).shown
    own = [path for path in named if not any(within(str(path), top) for top in installed)]
    return _real([folder]) | {path for path in _real(own) if within(path, os.path.realpath(folder))}


def _older_results(top: Path) -> Iterable[Path]:
    for folder, inner, files in os.walk(top):
        if DATABASE in files:
            yield Path(folder)
        if DATABASE in files or len(Path(folder).parts) - len(top.parts) >= 3:
            inner.clear()


def _real(paths: Iterable[Path]) -> set[str]:
    return {os.path.realpath(path) for path in paths}
