"""The options and the numbers of the rules."""

from typing import NamedTuple

HAND_SIZE = 6
BOUT_LIMIT = 6
FIRST_BOUT_LIMIT = 5
STALEMATE_BOUTS = 100


class Rules(NamedTuple):
    deck: int = 36
    players: int = 2
    transfer: bool = True

    def check(self) -> None:
        if self.deck not in (36, 52):
            raise ValueError(f"a deck has 36 or 52 cards, not {self.deck}")
        if not 2 <= self.players <= 6:
            raise ValueError(f"a game has 2 to 6 players, not {self.players}")

    def __str__(self) -> str:
        transfers = "with" if self.transfer else "without"
        return f"{self.players} players, {self.deck} cards, {transfers} transfers"


class IllegalMove(ValueError):
    """The text names the broken rule."""
