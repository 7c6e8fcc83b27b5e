"""How strong the sample bots are, in real tournaments at 50 ms a move."""

import json
import tempfile
from pathlib import Path

from benchmarks.harness import ARENA, Scorecard, timed, write_config

TARGETS = [("counter", "greedy", 0.55), ("search", "greedy", 0.70), ("search", "counter", 0.60)]


def measure(card: Scorecard, full: bool) -> None:
    games = 1000 if full else 200
    for bot, opponent, target in TARGETS:
        bots = [{"sample": name} for name in (bot, opponent)]
        with tempfile.TemporaryDirectory() as scratch:
            settings = {"games": games, "seed": 1, "clock": {"move": "50ms"}, "bots": bots}
            config, folder = write_config(Path(scratch, "match.toml"), settings), f"{scratch}/out"
            timed([*ARENA, "run", str(config), "--out", folder, "--workers", "1"])
            rows = json.loads(timed([*ARENA, "ratings", folder, "--format", "json"])[1])["ratings"]
        (points,) = [row["wins"] + row["draws"] / 2 for row in rows if row["bot"] == bot]
        card.ratio(f"What {bot} scores against {opponent}, out of all", [points], [games], "points", target)
        card.figure("Forfeits in that match", sum(row["forfeits"] for row in rows), "games", 0)
