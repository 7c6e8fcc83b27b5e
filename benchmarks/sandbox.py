"""Sandboxed play against unsandboxed play: `python -m benchmarks.sandbox`."""

import argparse
import sys
from typing import Any

from benchmarks.harness import RANDOM_PAIR, Scorecard, interleaved, run_arena

TARGET = 0.85
CASES: dict[str, dict[str, Any]] = {
    "Two random bots, many games open": {"games": 8000},
    "The same as in a contest: one game open, every move asked": {
        "games": 200,
        "open_games": 1,
        "ask_forced": True,
    },
}


def compare(scorecard: Scorecard, title: str, settings: dict[str, Any], rounds: int) -> None:
    rates = interleaved(
        rounds,
        inside=lambda: run_arena({**settings, "sandbox": True}).rate,
        outside=lambda: run_arena(settings).rate,
    )
    scorecard.ratio(title, rates["inside"], rates["outside"], "decisions a second", TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of games")
    options = parser.parse_args()
    scorecard = Scorecard()
    for title, case in CASES.items():
        games = max(2, round(case["games"] * options.scale))
        compare(scorecard, title, {**case, "games": games, "bots": RANDOM_PAIR}, options.rounds)
    sys.exit(scorecard.missed)


if __name__ == "__main__":
    main()
