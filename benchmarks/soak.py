"""A long run against one a tenth as long: time, memory and descriptors."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import ARENA, Scorecard, bench_bot, played, write_config


class Footprint(NamedTuple):
    seconds: float
    mebibytes: float
    """The most that the run and all its processes held."""
    descriptors: float
    """The median over the run's last half, as a start briefly holds a few more."""


def footprint(games: int) -> Footprint:
    with tempfile.TemporaryDirectory() as scratch:
        config = write_config(
            Path(scratch, "soak.toml"), {"games": games, "bots": [bench_bot(name) for name in "ab"]}
        )
        began, memory, descriptors = time.perf_counter(), [], []
        command = [*ARENA, "run", str(config), "--out", f"{scratch}/out"]
        run = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while run.poll() is None:
            with suppress(psutil.Error):
                tree = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
                memory.append(sum(process.memory_info().rss for process in tree))
                descriptors.append(sum(process.num_fds() for process in tree))
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.5)
        result = played(Path(scratch, "out"), time.perf_counter() - began)
    if run.returncode or result.games != games:
        sys.exit(f"The soak run ended with status {run.returncode} after {result.games:,} games.")
    return Footprint(
        result.seconds, max(memory) / 2**20, statistics.median(descriptors[len(descriptors) // 2 :])
    )


def measure(card: Scorecard, full: bool) -> None:
    games = 1_000_000 if full else 100_000
    short, long = footprint(games // 10), footprint(games)
    title = f"at {games:,} games, against {games // 10:,}"
    card.ratio(f"Time {title}", [long.seconds], [short.seconds], "seconds", 11, at_most=True)
    card.ratio(f"Memory {title}", [long.mebibytes], [short.mebibytes], "MiB", 1.3, at_most=True)
    card.ratio(
        f"Open descriptors {title}", [long.descriptors], [short.descriptors], "open", 1.05, at_most=True
    )
