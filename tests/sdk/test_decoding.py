"""What a bot reads, from requests that the generated classes wrote, against the game itself."""

import json
import subprocess
import sys

import pytest

from arena.durak import Rules
from arena.sdk import Bot, Start
from arena.sdk.decoding import parse_json_request, parse_request
from arena.sdk.player import BatchPlayer, player_for
from arena.v1 import bot_pb2 as pb
from arena.view import as_seen
from tests.durak.positions import every_option, random_game, step
from tests.view.reference import Reference, as_json


def over_grpc(request):
    return parse_request(request.SerializeToString())


def over_stdio(request):
    return parse_json_request(json.dumps(as_json(request)))


def first_turn(number=1):
    game, _ = random_game(Rules(), number)
    return Reference(game, game.seat, 5, False, True, 1000, 0).turn(number)


@every_option
@pytest.mark.parametrize("carry", [over_grpc, over_stdio])
def test_a_bot_is_told_the_game_as_its_seat_sees_it(rules, carry):
    game, rng = random_game(rules, "decoding")
    seat, calls, choices = game.seat, [], []
    start = Start(rules, seat, game.hand(seat), game.trump_card, 99, True, False)

    class Witness(Bot):
        begin = observe = end = staticmethod(calls.append)

        def choose(self, turn):
            assert turn.legal == game.legal
            assert [start, *turn.history] == calls
            assert (turn.game, turn.seat, turn.rules, turn.trump) == (3, seat, rules, game.trump)
            assert (turn.hand, turn.stock_size) == (game.hand(seat), len(game.stock))
            assert (bytes(turn.attacks), bytes(turn.discarded)) == (game.attacks, game.discarded)
            assert turn.covers == tuple(cover or None for cover in game.covers)
            assert turn.hand_sizes == tuple(len(game.hand(each)) for each in range(rules.players))
            assert (turn.move_ms, turn.overtime_ms) == (50, 2000)
            for name in ("trump_card", "leader", "attacker", "defender", "taking", "limit"):
                assert getattr(turn, name) == getattr(game, name)
            return turn.legal[-1]

    player, reference = player_for(Witness), Reference(game, seat, 99, True, False, 50, 2000)
    while not game.over:
        if game.seat == seat:
            player.answer(carry(pb.Request(turns=[reference.turn(3)])), choices.extend)
            assert choices.pop() == len(game.legal) - 1
        step(game, rng)
    player.answer(carry(pb.Request(endings=[reference.ending()])), choices.extend)
    assert calls[1:-1] == [as_seen(event, seat, game.trump_card) for event in game.history]
    assert (list(calls[-1].places), calls[-1].lost, choices) == (game.places, game.fool == seat, [])


@pytest.mark.parametrize("carry", [over_grpc, over_stdio])
def test_an_event_of_an_unknown_kind_is_ignored(carry):
    message, turns = first_turn(), []
    message.events.add(kind=99, seat=1)
    player = player_for(lambda turn: turns.append(turn) or turn.legal[0])
    player.answer(carry(pb.Request(turns=[message])), len)
    assert turns[0].events == turns[0].history == ()


def test_a_batch_gets_all_the_turns_of_a_request():
    request, choices = pb.Request(turns=[first_turn(number) for number in (1, 2, 3)]), []
    player = BatchPlayer(lambda turns: [turn.legal[len(turns) - turn.game] for turn in turns])
    player.answer(over_grpc(request), choices.extend)
    assert choices == [2, 1, 0]


def test_a_wrong_answer_is_sent_out_of_range_and_explained(capsys):
    message, choices = first_turn(), []
    player_for(lambda turn: 0).answer(over_grpc(pb.Request(turns=[message])), choices.extend)
    assert choices == [2**32 - 1]
    assert "The bot returned 0. Return one of the moves in turn.legal." in capsys.readouterr().err


def test_the_sdk_imports_nothing_heavy():
    code = (
        "import sys, arena.sdk; print(*{'numpy', 'rich', 'pydantic', 'click', 'psutil'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
