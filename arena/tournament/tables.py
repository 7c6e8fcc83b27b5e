"""Who sits down with whom: a round robin, a gauntlet, or a balanced sample of either."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from arena.errors import UsageError
from arena.tournament.config import MAX_GAMES, MAX_TABLES, Config
from arena.tournament.dealer import keyed_hash

Bots = tuple[str, ...]


def check_size(config: Config, names: Collection[str]) -> None:
    """Refuses a tournament past the limits, without listing its tables."""
    possible = _count(config, names)
    if not possible:
        raise UsageError(
            f"A gauntlet seats each of its bots with {config.rules.players - 1} of the others, and "
            "there are too few for that. Take bots out of `gauntlet`, or enter more."
        )
    tables = min(possible, config.max_tables or possible)
    if tables > MAX_TABLES:
        raise UsageError(
            f"{len(names)} bots at {config.rules.players} seats make {possible:,} tables, and the limit is "
            f"{MAX_TABLES:,}. Set max_tables = 1000, say, to play a balanced sample of them."
        )
    if tables * config.games > MAX_GAMES:
        raise UsageError(
            f"{tables:,} tables of {config.games:,} games are past the limit of {MAX_GAMES:,} games. "
            "Lower `games`, or set `max_tables`."
        )


def choose_tables(
    config: Config, names: Collection[str], seed: str, begun: Iterable[Bots] = ()
) -> list[Bots]:
    """Any stretch of the list seats the bots about equally. A sample keeps the tables already `begun`."""
    seats, hosts = config.rules.players, sorted(set(config.gauntlet) & set(names))
    others = sorted(set(names) - set(hosts))
    if config.gauntlet and not hosts:
        return []
    if config.max_tables and config.max_tables < _count(config, names):
        kept = [
            bots
            for bots in begun
            if set(bots) <= set(names) and (not hosts or len(set(bots) & set(hosts)) == 1)
        ]
        return _sample(
            hosts, others, seats, config.max_tables, kept, random.Random(keyed_hash(seed, "tables"))
        )
    if hosts:
        return [tuple(sorted((host, *rest))) for rest in _round_robin(others, seats - 1) for host in hosts]
    return _round_robin(others, seats)


def _count(config: Config, names: Collection[str]) -> int:
    hosts = len(set(config.gauntlet) & set(names))
    if config.gauntlet:
        return hosts * math.comb(len(names) - hosts, config.rules.players - 1)
    return math.comb(len(names), config.rules.players)


def _round_robin(names: Sequence[str], seats: int) -> list[Bots]:
    """With the bots in a ring, tables of one shape come together, and those seat every bot equally often."""

    def shape_and_turn(table: tuple[int, ...]) -> tuple[list[int], bool, int]:
        gaps = [(table[(seat + 1) % seats] - table[seat]) % len(names) for seat in range(seats)]
        shape, turn = min((gaps[seat:] + gaps[:seat], table[seat]) for seat in range(seats))
        return shape, turn % seats > 0, turn

    tables = sorted(itertools.combinations(range(len(names)), seats), key=shape_and_turn)
    return [tuple([names[index] for index in table]) for table in tables]


def _sample(
    hosts: list[str], others: list[str], seats: int, size: int, kept: list[Bots], rng: random.Random
) -> list[Bots]:
    """Greedy: each seat goes to one of the bots seated least, the one that has met the others least."""
    tables = dict.fromkeys(kept)
    seated = Counter(bot for table in tables for bot in table)
    met = Counter(pair for table in tables for pair in itertools.permutations(table, 2))
    fair = max(1, size * (seats - bool(hosts)) // len(others) - 1)
    possible = len(hosts) * math.comb(len(others), seats - 1) if hosts else math.comb(len(others), seats)
    slack = 0
    # A bot that is added later gets its share, also if that makes more tables than `size`.
    while len(tables) < possible and (
        len(tables) < size or min(map(seated.__getitem__, others)) < fair or not all(map(seated.get, hosts))
    ):
        pool = sorted(others, key=lambda bot: seated[bot] + rng.random() * (1 + slack))[: 4 * seats + slack]
        table = [min(hosts, key=lambda bot: seated[bot] + rng.random() * (1 + slack))] if hosts else []
        while len(table) < seats:
            bot = (
                pool[0]
                if slack
                else min(pool, key=lambda bot: (seated[bot], sum(met[bot, at] for at in table)))
            )
            pool.remove(bot)
            table.append(bot)
        if tuple(sorted(table)) in tables:
            slack += 1
            continue
        slack = 0
        tables[tuple(sorted(table))] = None
        seated.update(table)
        met.update(itertools.permutations(table, 2))
    return list(tables)
