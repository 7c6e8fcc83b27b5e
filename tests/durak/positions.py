"""Positions written as text, and seeded random games over all the options."""

import random

import pytest

from arena.durak import Game, Move, Rules, full_deck, parse_cards, show_cards

ALL_RULES = [
    Rules(deck, players, transfer)
    for deck in (36, 52)
    for players in range(2, 7)
    for transfer in (True, False)
]
every_option = pytest.mark.parametrize("rules", ALL_RULES, ids=str)


def position(hands, trump="S", stock="", moves=(), transfer=True, discarded="2C 2D", **more):
    """Seat 0 leads, unless `leader` says otherwise. The last card of a `stock` is the turned-up one."""
    stock = parse_cards(stock)
    game = Game.from_position(
        Rules(52, len(hands), transfer),
        hands=[parse_cards(hand) for hand in hands],
        trump_card=stock[-1] if stock else parse_cards(f"2{trump}")[0],
        stock=stock,
        discarded=parse_cards(discarded),
        **more,
    )
    return play(game, *moves)


def play(game, *moves):
    for move in moves:
        if move == "forfeit":
            game.forfeit()
        else:
            game.play(Move.parse(move))
    return game


def legal(game):
    return [str(move) for move in game.legal_moves()]


def hand(game, seat):
    return show_cards(game.hand(seat))


def deck_from(top, size=36):
    """These cards, then the others in ascending order."""
    cards = parse_cards(top)
    return cards + [card for card in full_deck(size) if card not in cards]


def shuffled(rules, rng):
    return rng.sample(full_deck(rules.deck), rules.deck)


def random_game(rules, seed):
    rng = random.Random(f"{rules} {seed}")
    return Game(rules, shuffled(rules, rng)), rng


def step(game, rng, forfeits=0.0):
    """A random move, which seldom gives up so that games stay short; or with that chance, a forfeit."""
    if game.seat in game.forfeited:
        game.play(game.legal[0])
    elif rng.random() < forfeits:
        game.forfeit()
    else:
        game.play(rng.choice(game.legal[:-1] if len(game.legal) > 1 and rng.random() < 0.8 else game.legal))


def state(game):
    """All that the rest of a game depends on."""
    fields = {name: getattr(game, name) for name in Game.__slots__ if name != "history"}
    # The low bits of a mask stand for no card.
    fields["ranks_on_table"] >>= 8
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
