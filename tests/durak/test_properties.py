"""What holds at every step of every game, whatever the options."""

import pickle

from arena.durak import Game, Kind, full_deck
from tests.durak.positions import every_option, random_game, state, step


def check(game, held_by_defender):
    table = [card for card in game.attacks + game.covers if card]
    hands = [card for seat in range(game.players) for card in game.hand(seat)]
    assert sorted([*hands, *table, *game.stock, *game.discarded]) == full_deck(game.rules.deck)
    if game.over:
        return
    assert len(game.attacks) <= game.limit == min(6 if game.discarded else 5, held_by_defender)
    assert game.attacker != game.defender
    assert game.hand(game.seat)
    assert not any(game.hand(seat) for seat in range(game.players) if game.places[seat])
    order = [(move.kind, move.target or 0, move.cards) for move in game.legal]
    assert order
    assert order == sorted(set(order))
    for move in game.legal:
        assert not move.mask & ~game.hands[game.seat]
        assert game.rules.transfer or move.kind is not Kind.TRANSFER
    for attack, cover in zip(game.attacks, game.covers, strict=True):
        assert not cover or (cover > attack if cover % 4 == attack % 4 else cover % 4 == game.trump)


@every_option
def test_no_card_appears_or_vanishes_limits_hold_and_the_game_ends(rules):
    for seed in range(5):
        game, rng = random_game(rules, seed)
        for _ in range(20_000):
            if not game.attacks or game.history[-1].kind is Kind.TRANSFER:
                held = len(game.hand(game.defender))
            check(game, held)
            if game.over:
                break
            step(game, rng, forfeits=0.01 if seed < 2 else 0)
        assert game.over
        assert game.places == [1 + sum(other < place for other in game.places) for place in game.places]
        assert all(game.places[seat] == max(game.places) for seat in game.forfeited)


@every_option
def test_a_copy_is_equal_and_independent(rules):
    game, rng = random_game(rules, "copy")
    while not game.over:
        before, history, copy = state(game), list(game.history), game.copy()
        assert (state(copy), copy.history) == (before, history)
        step(copy, rng, forfeits=0.003)
        assert (state(game), game.history) == (before, history)
        game = copy


@every_option
def test_any_position_can_be_set_up_from_its_parts(rules):
    game, rng = random_game(rules, "parts")
    names = "trump_card stock discarded leader attacks covers attacker defender seat taking limit places"
    while not game.over:
        parts = {name: getattr(game, name) for name in [*names.split(), "forfeited", "idle_bouts"]}
        hands = [game.hand(seat) for seat in range(rules.players)]
        assert state(Game.from_position(rules, hands=hands, **parts)) == state(game)
        step(game, rng, forfeits=0.003)


@every_option
def test_a_pickled_game_plays_on(rules):
    game, rng = random_game(rules, "pickle")
    for _ in range(9):
        step(game, rng)
    copy = pickle.loads(pickle.dumps(game))
    move = game.legal[0]
    copy.play(move)
    game.play(move)
    assert (state(copy), copy.history) == (state(game), game.history)
