"""How long to think: a share of the clock, or a fixed number of steps."""

import math
import os
import sys
from time import perf_counter

from arena.sdk import Turn

MOST_MS = 100


class OutOfBudget(Exception):
    pass


class Budget:
    """A step is one move tried in thought."""

    def __init__(self, steps: float = math.inf, seconds: float = math.inf) -> None:
        self.steps = steps
        self.deadline = perf_counter() + seconds

    @staticmethod
    def by_clock(turn: Turn) -> "Budget":
        # A busy machine can stop a process at any moment. Without overtime only the margin absorbs that.
        share = 0.4 if turn.overtime_ms >= 2 * turn.move_ms else 0.2
        return Budget(seconds=min(share * turn.move_ms, MOST_MS) / 1000)

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0 or perf_counter() > self.deadline:
            raise OutOfBudget


def fixed_steps() -> int | None:
    text = os.environ.get("BUDGET", "").strip()
    if not text:
        return None
    try:
        if (steps := int(text)) >= 0:
            return steps
    except ValueError:
        pass
    sys.exit(f"BUDGET is the number of moves to try for each decision, such as 2000, not {text!r}")
