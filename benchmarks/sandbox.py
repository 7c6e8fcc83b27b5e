"""Sandboxed play against unsandboxed play."""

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


def measure(card: Scorecard, full: bool) -> None:
    for title, case in CASES.items():
        compare(
            card, f"Sandboxed, against unsandboxed. {title}", {**case, "bots": RANDOM_PAIR}, 5 if full else 3
        )
