"""How strong are the sample bots? Real tournaments at 50 ms a move: `python -m benchmarks.strength`."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TARGETS = [("counter", "greedy", 0.55), ("search", "greedy", 0.70), ("search", "counter", 0.60)]

CONFIG = """\
games = {games}
seed = 1

[clock]
move = "50ms"

[[bots]]
sample = "{bot}"

[[bots]]
sample = "{opponent}"
"""


def arena(*arguments: object) -> str:
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"arena {arguments[0]} failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def match(bot: str, opponent: str, games: int, workers: int) -> tuple[float, int, int]:
    """The bot's score, the games played, and the forfeits of both."""
    with tempfile.TemporaryDirectory() as folder:
        config, results = Path(folder, "match.toml"), Path(folder, "results")
        config.write_text(CONFIG.format(games=games, bot=bot, opponent=opponent))
        arena("run", config, "--out", results, "--workers", workers)
        rows = json.loads(arena("ratings", results, "--format", "json"))["ratings"]
    (row,) = [row for row in rows if row["bot"] == bot]
    return (row["wins"] + row["draws"] / 2) / row["games"], row["games"], sum(row["forfeits"] for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000, help="in each match (default: 1000)")
    parser.add_argument("--workers", type=int, default=1, help="for arena run (default: 1)")
    options = parser.parse_args()
    missed = False
    for bot, opponent, target in TARGETS:
        score, games, forfeits = match(bot, opponent, options.games, options.workers)
        met = score >= target and games >= options.games and not forfeits
        missed |= not met
        print(
            f"{'ok  ' if met else 'MISS'} {bot} against {opponent}: {score:.1%} of {games} games "
            f"(target {target:.0%}), {forfeits} forfeits (target 0)",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
