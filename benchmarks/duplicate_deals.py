"""What duplicate deals save: `python -m benchmarks.duplicate_deals`.

The games needed for a given precision go with the variance of a bot's points in two games. That is measured
for the two games of one deal, and for two games of different deals.
"""

import runpy
import statistics
from typing import Any

from arena.bundled import SAMPLE_BOTS
from arena.sdk import Kind, Move, Turn
from arena.sdk.training import play_games

DEALS = 3000


def sample(name: str, strategy: str) -> Any:
    return runpy.run_path(str(SAMPLE_BOTS / name / "bot.py"))[strategy]


greedy = sample("greedy", "choose")


def greedy_but_for_aces(turn: Turn) -> Move:
    """Does not throw in an ace while there are cards to draw."""
    move: Move = greedy(turn)
    return (
        turn.legal[-1] if move.kind is Kind.THROW and move.cards[0].rank == 14 and turn.stock_size else move
    )


def main() -> None:
    rivals = {
        "greedy that keeps its aces": greedy_but_for_aces,
        "counter": sample("counter", "Counter"),
        "random": sample("random", "choose"),
    }
    for name, rival in rivals.items():
        games = play_games({name: rival, "greedy": greedy}, 2 * DEALS, seed=1)
        points = [0.5 if game.fool is None else float(game.bots[game.fool] == "greedy") for game in games]
        paired = statistics.variance([sum(points[first : first + 2]) for first in range(0, len(points), 2)])
        saving = 2 * statistics.variance(points) / paired
        score = statistics.mean(points)
        print(f"{name} scores {score:.1%} against greedy; fresh deals need {saving:.2f} times the games")


if __name__ == "__main__":
    main()
