"""What the command and the SDK cost to start, against the libraries that they cannot do without."""

import sys

from benchmarks.harness import ARENA, Scorecard, interleaved, timed


def importing(module: str) -> float:
    return timed([sys.executable, "-c", f"import {module}"])[0]


def measure(card: Scorecard, full: bool) -> None:
    seconds = interleaved(
        15,
        help=lambda: timed([*ARENA, "--help"])[0],
        click=lambda: importing("click"),
        sdk=lambda: importing("arena.sdk"),
        grpc=lambda: importing("grpc"),
    )
    card.ratio(
        "arena --help, against import click", seconds["help"], seconds["click"], "seconds", 2, at_most=True
    )
    card.ratio(
        "import arena.sdk, against import grpc", seconds["sdk"], seconds["grpc"], "seconds", 2, at_most=True
    )
