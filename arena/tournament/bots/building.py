"""Runs a bot's `build`: once, and again only when its files have changed."""

import asyncio
import fcntl
import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arena.conduct import show_exit
from arena.errors import UsageError
from arena.ignoring import BUILD_STAMP, read_stamp
from arena.referee.process import CannotStart, Process, Remains
from arena.referee.program import Program
from arena.referee.sandbox.build import PassedLimit, SandboxedBuild
from arena.referee.stopwatch import Stopwatch
from arena.text import show_seconds
from arena.tournament.bots.files import BotFiles, Version, hash_of
from arena.tournament.bots.players import Player

MAX_OUTPUT = 1 << 16


def build_all(
    players: Sequence[Player],
    cores: int,
    stop: threading.Event,
    on_build: Callable[[str], None] = lambda _: None,
) -> dict[str, str]:
    """Returns the problem of each bot that failed. `on_build` hears of each build that really runs."""

    async def one(program: Program, files: BotFiles, turns: asyncio.Semaphore) -> dict[str, str]:
        async with turns:
            problem = await ensure_built(program, files, on_build)
        return {program.name: problem} if problem else {}

    async def everything() -> dict[str, str]:
        turns = asyncio.Semaphore(cores)
        tasks = [
            asyncio.create_task(one(player.program, player.files, turns))
            for player in players
            if player.program and player.files and player.program.build
        ]
        while not all(task.done() for task in tasks):
            if stop.is_set():
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
                return {}
            await asyncio.wait(tasks, timeout=0.1)
        return {name: problem for task in tasks for name, problem in task.result().items()}

    return asyncio.run(everything())


def sharing_builds(players: Sequence[Player]) -> list[Player]:
    """A folder holds one build. So that sees only the variables on which all its bots agree."""
    sharers: dict[Path, list[Program]] = {}
    for player in players:
        if player.program and player.program.build:
            sharers.setdefault(player.program.folder, []).append(player.program)

    def shared(player: Player) -> Player:
        program = player.program
        if not (program and program.build and player.files):
            return player
        others = sharers[program.folder]
        if _has_own_folder(player.files) and (
            rival := next((o for o in others if o.build != program.build), None)
        ):
            problem = f'shares its folder with "{rival.name}", which has another `build`: give each a copy'
            return Player(player.name, problem=problem)
        twins = [other.env for other in others if other.build == program.build]
        differing = [key for key, value in program.env.items() if any(env.get(key) != value for env in twins)]
        return replace(player, program=replace(program, play_only=tuple(differing)))

    return list(map(shared, players))


async def ensure_built(
    program: Program, files: BotFiles, on_build: Callable[[str], None] = lambda _: None, parcel: str = ""
) -> str | None:
    """Returns the problem, if there is one, as text that follows the bot's name.

    `parcel` is the key of files that never change, and so need no look.
    """
    if not program.build:
        return None
    program, folder = program.for_building(), program.folder
    # Bots that only run in a folder may each have a build of their own there.
    slot = "" if _has_own_folder(files) else hash_of(program.build)
    lock = os.open(folder, os.O_RDONLY)
    try:
        # Several bots, workers or runs may share the folder.
        while not _try_lock(lock):
            await asyncio.sleep(0.1)
        stamp = read_stamp(folder)
        made_from, known = dict(stamp.get("sources", {})), stamp.get("products", [])
        products = [name for name in known if os.path.lexists(folder / name)]
        source = parcel or _source(program, files)
        if source and made_from.get(slot) == source and (parcel or products == known):
            return None
        on_build(program.name)
        made_from.pop(slot, None)
        for _ in range(2):
            before, digests = _contents(program, files), _digests(program, files) or {}
            try:
                _write_stamp(folder, made_from, products)
                problem = await _run(program)
            finally:
                products = sorted({*products, *(_contents(program, files) - before)})
                _write_stamp(folder, made_from, products)
            # A file that was saved while the compiler ran may not be in the build.
            authors_own = files.root and not (parcel or program.sandbox)
            if problem or not authors_own or digests == (_digests(program, files) or {}):
                break
        if problem is None:
            _write_stamp(folder, made_from | {slot: parcel or _source(program, files)}, products)
        return problem
    except UsageError as error:
        return str(error)
    finally:
        os.close(lock)


async def _run(program: Program) -> str | None:
    output = bytearray()
    process = SandboxedBuild(program, output.extend) if program.sandbox else Process(output.extend)
    try:
        if isinstance(process, SandboxedBuild):
            await process.begin(log=MAX_OUTPUT)
        else:
            await process.prepare(memory=0, log=MAX_OUTPUT)
            await process.start(program.words(program.build), program.folder, program.build_environment())
        remains: Remains = await Stopwatch(0.1).wait_for(asyncio.shield(process.ended), program.limits.build)
        if isinstance(process, SandboxedBuild):
            await process.finish()
        if remains.exit_status == 0:
            return None
        problem = "did not build" + (
            "" if remains.exit_status is None else f" ({show_exit(remains.exit_status)})"
        )
    except (CannotStart, PassedLimit) as error:
        problem = str(error)
    except TimeoutError:
        problem = f"did not finish its build within {show_seconds(program.limits.build)} (limits.build)"
    finally:
        remains = await process.stop()
    text = output[:MAX_OUTPUT].decode(errors="replace").rstrip()
    if len(output) >= MAX_OUTPUT:
        text += f"\n[...]\n{remains.output}"
    return f"{problem}\ncommand: {program.shown(program.build)}\n{text}".rstrip()


def _try_lock(folder: int) -> bool:
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _has_own_folder(files: BotFiles) -> bool:
    return bool(files.root and files.root.is_dir())


def _digests(program: Program, files: BotFiles) -> dict[str, str] | None:
    if files.root:
        return Version(program, files).digests
    # Without a `path`, any file of its folder may be a source. None if they are too many to tell.
    with suppress(UsageError):
        return Version(program, replace(files, root=files.folder)).digests
    return None


def _source(program: Program, files: BotFiles) -> str | None:
    """It covers which words of the command are files, so that a program which is gone is built again."""
    digests = _digests(program, files)
    present = [os.path.isfile(program.folder / word) for word in program.command if not os.path.isabs(word)]
    return hash_of([program.build, dict(program.env), digests, present]) if digests else None


def _contents(program: Program, files: BotFiles) -> set[str]:
    """The bot's files, and all at the top of its folder, where ignored build output shows."""
    names = {*files.paths(program), *(path.name for path in program.folder.iterdir())}
    return {name for name in names if not name.startswith(BUILD_STAMP)}


def _write_stamp(folder: Path, sources: dict[str, str | None], products: list[str]) -> None:
    # In a folder that is read-only, the build just runs each time.
    with suppress(OSError):
        (folder / BUILD_STAMP).unlink(missing_ok=True)
        with (folder / BUILD_STAMP).open("x") as stamp:
            json.dump({"sources": sources, "products": products}, stamp)
