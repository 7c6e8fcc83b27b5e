"""Runs a bot's `build`: once, and again only when its files have changed."""

import asyncio
import fcntl
import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from arena.conduct import show_exit
from arena.errors import UsageError
from arena.ignoring import BUILD_STAMP, read_stamp
from arena.referee.process import CannotStart, Process, Remains
from arena.referee.program import Program
from arena.referee.sandbox_build import PassedLimit, SandboxedBuild
from arena.referee.stopwatch import Stopwatch
from arena.text import show_seconds
from arena.tournament.bot_files import BotFiles, Version, hash_of
from arena.tournament.players import Player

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


async def ensure_built(
    program: Program, files: BotFiles, on_build: Callable[[str], None] = lambda _: None
) -> str | None:
    """Returns the problem, if there is one, as text that follows the bot's name."""
    if not program.build:
        return None
    lock = os.open(program.folder, os.O_RDONLY)
    try:
        # Several bots, workers or runs may share the folder.
        while not _try_lock(lock):
            await asyncio.sleep(0.1)
        stamp, source = read_stamp(program.folder), _source(program, files)
        products = [name for name in stamp.get("products", []) if os.path.lexists(program.folder / name)]
        if source and stamp == {"source": source, "products": products}:
            return None
        on_build(program.name)
        before = _contents(program, files)
        try:
            _write_stamp(program.folder, None, products)
            problem = await _run(program)
        finally:
            products = sorted({*products, *(_contents(program, files) - before)})
            _write_stamp(program.folder, None, products)
        if problem is None:
            _write_stamp(program.folder, _source(program, files), products)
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


def _source(program: Program, files: BotFiles) -> str | None:
    """None for a bot whose files we cannot know, which is built every time."""
    digests = Version(program, files).digests
    return hash_of([program.build, digests]) if digests else None


def _contents(program: Program, files: BotFiles) -> set[str]:
    """The bot's files, and all at the top of its folder, where ignored build output shows."""
    names = {*files.paths(program), *(path.name for path in program.folder.iterdir())}
    return {name for name in names if not name.startswith(BUILD_STAMP)}


def _write_stamp(folder: Path, source: str | None, products: list[str]) -> None:
    # In a folder that is read-only, the build just runs each time.
    with suppress(OSError):
        (folder / BUILD_STAMP).unlink(missing_ok=True)
        with (folder / BUILD_STAMP).open("x") as stamp:
            json.dump({"source": source, "products": products}, stamp)
