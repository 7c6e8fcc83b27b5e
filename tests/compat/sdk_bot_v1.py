"""A bot on the first release of the SDK, in all three forms. It touches every documented name."""

import sys

from arena.sdk import (
    Bot,
    Card,
    Game,
    IllegalMove,
    Kind,
    Knowledge,
    Move,
    Rules,
    Suit,
    full_deck,
    parse_cards,
    run,
    run_batch,
)
from arena.sdk.training import Table, examples, play_games

TURN = "legal hand discarded attacks covers trump trump_card stock_size seat hand_sizes rules leader attacker"
TURN += " defender taking limit events history start move_ms overtime_ms rng game"


def choose(turn):
    for field in TURN.split():
        getattr(turn, field)
    assert all(card.rank * 4 + card.suit == card for card in turn.hand) and turn.trump in list(Suit)
    assert all(
        Move.parse(str(move)) is move and (move.kind == Kind.COVER) == bool(move.target)
        for move in turn.legal
    )
    return turn.rng.choice(turn.legal)


class Remembering(Bot):
    def begin(self, start):
        assert (start.rules.players, len(start.hand), start.scored_by_places) == (2, 6, False)
        self.knowledge = Knowledge(start)

    def observe(self, event):
        assert event.count >= len(event.cards) and event.seat in (0, 1) and event.kind in list(Kind)
        self.knowledge.observe(event)

    def choose(self, turn):
        assert self.knowledge.sample(turn).copy().legal_moves() == turn.legal
        return choose(turn)

    def end(self, ending):
        print("ended", ending.place, ending.places, ending.lost)


def use_the_library():
    game = Game(Rules(deck=36, players=2, transfer=True), full_deck(36))
    assert list(game.hand(0)[:2]) == parse_cards("6C 6D") and Card.parse("10h").beats(
        Card.parse("6H"), Suit.CLUBS
    )
    try:
        game.play(Move.parse("take"))
    except IllegalMove:
        while not game.over:
            game.play(game.legal_moves()[0])
    assert (game.places, game.fool) == ([1, 2], 1)
    assert all(
        move in turn.legal for turn, move, _ in examples(play_games({"a": choose, "b": choose}, 2, seed=1))
    )
    table = Table(Rules(), seed=1)
    table.play(choose(table.turn))


use_the_library()
if sys.argv[1] == "batch":
    run_batch(lambda turns: [choose(turn) for turn in turns], open_games=8)
else:
    run({"function": choose, "class": Remembering}[sys.argv[1]], open_games=8)
