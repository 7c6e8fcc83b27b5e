"""What one seat has been told of one game, and what it may be told."""

from abc import ABC, abstractmethod

from arena.durak import Event, Game, Kind
from arena.durak.cards import cards_in

NO_CLOCK_MS = 2**31 - 1
NO_MOVE = 2**32 - 1
"""The index that stands for an answer which is no legal move, and has no index of its own."""

_DRAW = Kind.DRAW


def visible_cards(event: Event, viewer: int, trump_card: int) -> bytes:
    """Of another seat's draw only the turned-up card shows, and that is always the last one drawn."""
    cards = event.numbers
    if event.kind is not _DRAW or event.seat == viewer:
        return cards
    if cards[-1] == trump_card:
        return b"\0" * (len(cards) - 1) + cards[-1:]
    return b"\0" * len(cards)


def as_seen(event: Event, viewer: int, trump_card: int) -> Event:
    return Event(event.kind, event.seat, visible_cards(event, viewer, trump_card), event.target)


class SeatView:
    """Make it before the first move, since it notes the hand as dealt."""

    __slots__ = (
        "dealt",
        "game",
        "head",
        "lead_by_lowest_trump",
        "number",
        "overtime_ms",
        "scored_by_places",
        "seat",
        "seed",
        "told",
    )

    def __init__(
        self,
        game: Game,
        seat: int,
        seed: int,
        scored_by_places: bool = False,
        lead_by_lowest_trump: bool = True,
        overtime_ms: int = 0,
    ) -> None:
        self.game = game
        self.seat = seat
        self.seed = seed
        self.scored_by_places = scored_by_places
        self.lead_by_lowest_trump = lead_by_lowest_trump
        self.overtime_ms = overtime_ms
        self.dealt = cards_in(game.hands[seat])
        self.number = 0
        """The game's number on the current stream; 0 until that stream has carried its start."""
        self.told = 0
        """How many of the game's events that stream has carried."""
        self.head = b""
        """The encoder's bytes for the fields that never change."""

    def forget(self) -> None:
        """The stream is gone: the next turn carries the start and all events again."""
        self.number = self.told = 0


class Encoder(ABC):
    """Writes the messages of one stream, and numbers its games."""

    def __init__(self, move_ms: int = NO_CLOCK_MS) -> None:
        self.move_ms = move_ms
        self._games = 0

    def _open(self, view: SeatView) -> None:
        self._games += 1
        view.number = self._games

    @abstractmethod
    def turn(self, view: SeatView) -> bytes:
        """For the seat that is to move. The events in it count as told."""

    @abstractmethod
    def ending(self, view: SeatView) -> bytes:
        """Without places if the game is not over, which means that it was abandoned."""

    @abstractmethod
    def request(self, turns: list[bytes], endings: list[bytes]) -> bytes: ...
