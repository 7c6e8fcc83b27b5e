"""How much of two workers' time goes to bots that think 10 ms a move."""

from benchmarks.harness import Scorecard, bench_bot, run_arena

THINK = 0.01


def measure(card: Scorecard, full: bool) -> None:
    thinking, available = [], []
    for _ in range(3 if full else 1):
        start_up = run_arena(
            {"games": 2, "bots": [bench_bot(name) for name in "ab"]}, "--workers", "2"
        ).seconds
        run = run_arena(
            {"games": 200, "bots": [bench_bot(name, 0, THINK) for name in "ab"]}, "--workers", "2"
        )
        thinking.append(run.decisions * THINK)
        available.append(2 * (run.seconds - start_up))
    card.ratio("Thinking, against the cores' time less start-up", thinking, available, "seconds", 0.95)
