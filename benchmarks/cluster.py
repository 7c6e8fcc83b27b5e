"""Two Dask workers on this machine, against two local worker processes."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import RANDOM_PAIR, Scorecard, interleaved, run_arena

SETTINGS = {"games": 20_000, "bots": RANDOM_PAIR}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def measure(card: Scorecard, full: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "scheduler.json")
        roles = [
            ["scheduler", "--port", "0"],
            *[["worker", "--nthreads", "1", "--no-nanny", "--local-directory", scratch]] * 2,
        ]
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", "dask", *role, *LOOPBACK, "--scheduler-file", str(file)],
                stderr=subprocess.DEVNULL,
            )
            for role in roles
        ]
        try:
            while not (file.exists() and file.read_text().rstrip().endswith("}")):
                if processes[0].poll() is not None:
                    sys.exit("The Dask scheduler did not start.")
                time.sleep(0.1)
            address = json.loads(file.read_text())["address"]
            run_arena({**SETTINGS, "games": 200}, "--scheduler", address)
            rates = interleaved(
                5 if full else 3,
                cluster=lambda: run_arena(SETTINGS, "--scheduler", address).rate,
                local=lambda: run_arena(SETTINGS, "--workers", "2").rate,
            )
        finally:
            for process in processes:
                process.kill()
                process.wait()
    card.ratio(
        "Decisions on 2 Dask workers, against 2 local ones",
        rates["cluster"],
        rates["local"],
        "a second",
        0.85,
    )
