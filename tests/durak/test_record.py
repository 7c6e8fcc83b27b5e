import json
import random

import pytest

from arena.durak import BadRecord, Game, GameRecord, Rules
from arena.durak.record import FORFEIT
from tests.durak.positions import every_option, shuffled, state


def recorded(rules, forfeit_at=None):
    rng = random.Random(str(rules))
    deck = bytes(shuffled(rules, rng))
    game = Game(rules, deck)
    leader, choices, forfeits = game.leader, bytearray(), ()
    while not game.over:
        if len(choices) == forfeit_at:
            choices.append(FORFEIT)
            forfeits = ((game.seat, "timeout"),)
            game.forfeit()
        else:
            choices.append(0 if game.seat in game.forfeited else rng.randrange(max(1, len(game.legal) - 1)))
            game.play(game.legal[choices[-1]])
    bots = tuple(f"бот {seat}" for seat in range(rules.players))
    return GameRecord(17, 8, rules, bots, deck, leader, bytes(choices), tuple(game.places), forfeits), game


RECORD, _ = recorded(Rules())
DATA = RECORD.to_json()


@every_option
@pytest.mark.parametrize("forfeit_at", [None, 5])
def test_a_record_survives_json_and_replays_to_the_same_end(rules, forfeit_at):
    record, game = recorded(rules, forfeit_at)
    assert GameRecord.from_json(json.loads(json.dumps(record.to_json()))) == record
    assert state(record.position(len(record.choices))) == state(game)
    assert record.fool == game.fool


def test_a_position_is_the_game_after_that_many_entries():
    assert RECORD.position(0).history == []
    assert list(map(str, RECORD.position(1).history)) == DATA["moves"][:1]


@pytest.mark.parametrize(
    "change",
    [
        {"unknown": [1]},
        {"id": "17", "deal": 8.0},
        {"places": [float(place) for place in DATA["places"]]},
        {"rules": {}},
        {"rules": {"deck": "36", "players": 2.0, "transfer": "True"}},
        {"leader": None},
        {"deck": DATA["deck"].lower().replace("t", "10").replace(" ", ", ")},
        {"moves": [f" {move.upper()} ".replace(" ", "  ") for move in DATA["moves"]]},
    ],
    ids=lambda change: " ".join(change),
)
def test_a_record_as_other_tools_write_it_reads_the_same(change):
    assert GameRecord.from_json(DATA | change) == RECORD


def test_a_forfeit_for_an_unknown_reason_is_accepted():
    data = recorded(Rules(), forfeit_at=3)[0].to_json()
    data["moves"][3] = data["moves"][3].replace("timeout", "power cut")
    assert GameRecord.from_json(data).to_json() == data


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer arena"),
        ({"bots": ["a", "b", "c"], "places": [1, 2, 3]}, "all 2 players"),
        ({"bots": ["a", ""]}, "2 to 6 names"),
        ({"deck": DATA["deck"][3:]}, "each of the 36 cards once"),
        ({"deck": [24, 25]}, '"deck" must be'),
        ({"leader": 5}, "seat from 0 to 1"),
        ({"rules": {"transfer": "maybe"}}, "true or false"),
        ({"moves": DATA["moves"][:-1]}, "stop before the game is over"),
        ({"moves": [*DATA["moves"], "0 pass"]}, "the game is over"),
        ({"moves": ["lead 6S"]}, "the seat, the kind and the cards"),
        ({"moves": [f"{1 - RECORD.leader} forfeit crash"]}, "at its own move"),
        ({"places": [2, 2]}, "the places are"),
        ({"fool": 7}, '"fool" is wrong'),
        ({"id": "seventeen"}, "whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_with_its_cause(change, cause):
    with pytest.raises(BadRecord, match=cause):
        GameRecord.from_json(DATA | change)


@pytest.mark.parametrize("key", ["bots", "places", "deck", "moves"])
def test_a_missing_key_is_named(key):
    with pytest.raises(BadRecord, match=f'"{key}" is missing'):
        GameRecord.from_json({name: value for name, value in DATA.items() if name != key})
