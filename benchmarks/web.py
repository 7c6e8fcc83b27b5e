"""Do pages stay flat as games pile up, and does serving slow a run? `python -m benchmarks.web`"""

import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import httpx
import psutil

from arena.conduct import Fault, MoveTimes
from arena.durak import Game, GameRecord, Rules, full_deck
from arena.durak.record import FORFEIT
from arena.results import Results, Store

ARENA = str(Path(sys.executable).with_name("arena"))

SMALL, LARGE = 10_000, 1_000_000
PAGE_TARGET = 3.0
BOTS = ("alpha", "bravo", "charlie", "delta", "echo")
REPEATS = 30
PAGES = (
    "",
    "crosstable",
    "bot?name=alpha",
    "games",
    "games?bot=alpha&opponent=echo&result=loss",
    "games?forfeit=any&page=2",
    "games?page={middle}",
    "games/2",
    "api/standings",
    "api/games?page={middle}",
    "standings.csv",
)

RUN_TARGET = 1.10
RUN_PAIRS = 5
RUN_GAMES = 15_000
VIEWED = ("", "", "crosstable", "games", "bot?name=greedy")
POLL_SECONDS = 2.0  # as in site.js


def random_game(rng: random.Random, forfeit: bool) -> GameRecord:
    deck = bytes(rng.sample(full_deck(36), 36))
    game = Game(Rules(), deck)
    leader, choices = game.leader, bytearray()
    if forfeit:
        game.forfeit()
        choices.append(FORFEIT)
    while not game.over:
        choices.append(rng.randrange(len(game.legal)))
        game.play(game.legal[choices[-1]])
    forfeits = ((leader, "timeout"),) if forfeit else ()
    return GameRecord(0, 0, Rules(), (), deck, leader, bytes(choices), tuple(game.places), forfeits)


def fill(folder: Path, games: int) -> None:
    """With 499 real games over and over, of which 1% are forfeits."""
    rng = random.Random(1)
    pool = [random_game(rng, forfeit=number % 100 == 99) for number in range(1, 500)]
    pairs = list(itertools.combinations(BOTS, 2))
    deals = games // len(pairs) // 2
    settings = {f"rules.{key}": value for key, value in Rules()._asdict().items()}
    times = MoveTimes()
    times.add(0.01, 20)
    with Store(folder) as store:
        store.begin_run("benchmark", "1", settings | {"scoring": "fool"}, {})
        for bot in BOTS:
            store.enter(bot, "1", {})
        tables = store.reserve([(pair, 2, deals) for pair in pairs])
        for start, (table, (block,)) in itertools.product(range(0, 2 * deals, 500), tables):
            records = [
                pool[number % len(pool)]._replace(
                    id=number, deal=number // 2, bots=table.bots[:: -1 if number % 2 else 1]
                )
                for number in range(block.first_id + start, block.first_id + start + 500)
            ]
            faults = [
                Fault(record.bots[record.leader], "timeout", "ran out of time", record.id, 0)
                for record in records
                if record.forfeits
            ]
            store.add(table, records, faults, dict.fromkeys(table.bots, times))


@contextmanager
def serving(folder: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [ARENA, "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            with closing(httpx.Client(base_url=url, trust_env=False, timeout=60)) as client:
                client.get("api/pulse").raise_for_status()
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def seconds_for(client: httpx.Client, path: str) -> float:
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - started


def report(what: str, figures: str, ratio: float, target: float) -> bool:
    print(f"{what:44} {figures:22} {ratio:5.2f}  at most {target:.2f}  {'ok' if ratio <= target else 'MISS'}")
    return ratio <= target


def pages_stay_flat(scratch: Path) -> bool:
    for games in (SMALL, LARGE):
        fill(scratch / str(games), games)
    print(f"Median time of a page at {SMALL:,} and at {LARGE:,} games")
    met = []

    def compare(what: str, samples: list[list[float]]) -> None:
        few, many = (statistics.median(column) for column in zip(*samples, strict=True))
        met.append(report(what, f"{few * 1000:6.1f} ms {many * 1000:6.1f} ms", many / few, PAGE_TARGET))

    with serving(scratch / str(SMALL)) as (small, _):
        started = time.perf_counter()
        with serving(scratch / str(LARGE)) as (large, process):
            start_up = time.perf_counter() - started
            sites = {SMALL: small, LARGE: large}
            for page in PAGES:
                asks = [(client, page.format(middle=games // 100)) for games, client in sites.items()]
                compare(f"/{page}", [[seconds_for(*ask) for ask in asks] for _ in range(REPEATS)])

            def after_a_change(games: int, planned: int) -> float:
                with Store(scratch / str(games)) as store:
                    store.set_meta(planned=planned)
                return seconds_for(sites[games], "")

            samples = [[after_a_change(games, change + 1) for games in sites] for change in range(REPEATS)]
            compare("/ with the ratings fitted anew", samples)
            memory = process.memory_info().rss / 2**20
    print(
        f"At {LARGE:,} games the server starts in {start_up:.1f} s and holds {memory:.0f} MiB (no target)\n"
    )
    return all(met)


@contextmanager
def watching(folder: Path, loads: list[float]) -> Iterator[None]:
    """Spectators who ask as the pages' script does. Adds the server's percent of one core to `loads`."""
    done = threading.Event()
    stamps: set[str] = set()
    failures: list[Exception] = []

    def watch(client: httpx.Client) -> None:
        try:
            for page in itertools.cycle(VIEWED):
                if done.wait(POLL_SECONDS / len(VIEWED)):
                    return
                stamps.add(client.get("api/pulse").raise_for_status().text)
                # A bot has no page until the run has entered it.
                if (answer := client.get(page)).status_code != 404:
                    answer.raise_for_status()
        except httpx.HTTPError as error:
            failures.append(error)

    with serving(folder) as (client, server):
        thread = threading.Thread(target=watch, args=[client])
        server.cpu_percent()
        thread.start()
        try:
            yield
            loads.append(server.cpu_percent())
        finally:
            done.set()
            thread.join()
    if failures or len(stamps) < 3:
        sys.exit(f"The spectators did not see the run go on: {failures or stamps}")


def serving_is_cheap(scratch: Path) -> bool:
    config = scratch / "duel.toml"
    config.write_text(
        f'seed = 1\ngames = {RUN_GAMES}\nbots = [{{sample = "greedy"}}, {{sample = "random"}}]\n'
    )

    loads: list[float] = []

    def run(folder: Path, watched: bool) -> float:
        with watching(folder, loads) if watched else nullcontext():
            started = time.perf_counter()
            subprocess.run([ARENA, "run", str(config), "--out", str(folder)], check=True, capture_output=True)
            seconds = time.perf_counter() - started
        with Results(folder) as results:
            assert results.count() == RUN_GAMES
        return seconds

    print(f"Time of `arena run` for {RUN_GAMES:,} games, alone and with {len(VIEWED)} spectators")
    ratios = []
    for pair in range(RUN_PAIRS):
        order = (True, False) if pair % 2 else (False, True)
        seconds = {watched: run(scratch / f"run-{pair}-{watched}", watched) for watched in order}
        ratios.append(seconds[True] / seconds[False])
        print(f"{f'pair {pair + 1}':44} {seconds[False]:7.1f} s {seconds[True]:7.1f} s    {ratios[-1]:5.2f}")
    print(f"The server used {statistics.median(loads):.1f}% of one core (no target)")
    return report("median", "", statistics.median(ratios), RUN_TARGET)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        met = [pages_stay_flat(Path(scratch)), serving_is_cheap(Path(scratch))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
