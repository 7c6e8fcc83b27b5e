"""Plays its cheapest card, and saves its trumps."""

from arena.sdk import Kind, Move, Turn, run


def cost(move: Move, turn: Turn) -> int:
    if not move.cards:
        return 1000
    trump = turn.trump
    dearest = max(card.rank + 20 * (card.suit == trump) for card in move.cards)
    if dearest > 20 and move.kind in (Kind.THROW, Kind.TRANSFER) and turn.stock_size:
        return 2000
    return dearest


def choose(turn: Turn) -> Move:
    return min(turn.legal, key=lambda move: cost(move, turn))


if __name__ == "__main__":
    run(choose)
