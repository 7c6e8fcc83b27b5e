"""Which tables the ladder plays next."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from arena.ratings import Rating
from arena.ratings.scale import expected_score
from arena.tournament.tables import Bots

_HALF_AS_NEW = 40
"""After so many games with one opponent, more of them tell half as much about the whole field."""


class Meetings:
    """How many games each table, each pair and each bot has had."""

    def __init__(self) -> None:
        self.tables: Counter[Bots] = Counter()
        self.pairs: Counter[tuple[str, ...]] = Counter()
        self.bots: Counter[str] = Counter()

    def add(self, table: Bots, games: int) -> None:
        self.tables[table] += games
        self.pairs.update(dict.fromkeys(itertools.permutations(table, 2), games))
        self.bots.update(dict.fromkeys(table, games))


def pick_tables(
    bots: Sequence[str], ratings: Mapping[str, Rating], met: Meetings, seats: int, quota: int, most: int
) -> list[Bots]:
    """At `most` so many, for the bots furthest from their quota; of equals, the earlier in `bots`."""
    if len(bots) < seats:
        return []
    groups = Counter(group for bot in bots if bot in ratings and (group := ratings[bot].group))
    main = max(groups, key=groups.__getitem__, default=None)
    linked = {bot for bot in bots if bot in ratings and ratings[bot].group == main} if main else set()
    tables: list[Bots] = []
    for bot in sorted(bots, key=met.bots.__getitem__):
        if met.bots[bot] >= quota or len(tables) == most:
            break
        if not any(bot in table for table in tables):
            tables.append(_table_for(bot, bots, linked, ratings, met, seats, quota))
    return tables


def _table_for(
    bot: str,
    bots: Sequence[str],
    linked: Collection[str],
    ratings: Mapping[str, Rating],
    met: Meetings,
    seats: int,
    quota: int,
) -> Bots:
    def elo(name: str) -> float:
        known = ratings[name].elo if name in ratings else None
        return 1500.0 if known is None else known

    def worth(other: str) -> float:
        """A game tells most when it is even, between strangers, and when both are short of games."""
        need = 1 + max(0.0, 1 - met.bots[other] / quota)
        scores = [(expected_score(elo(seated) - elo(other)), met.pairs[seated, other]) for seated in table]
        return need * sum(score * (1 - score) / (1 + games / _HALF_AS_NEW) for score, games in scores)

    table = [bot]
    while len(table) < seats:
        others = [other for other in bots if other not in table]
        # Newcomers who met only one another could not be ranked among the rest.
        if linked and not any(seated in linked for seated in table):
            others = [other for other in others if other in linked]
        table.append(max(others, key=worth))
    return tuple(sorted(table))
