import pytest

from arena.sdk import player
from arena.v1 import bot_pb2 as pb
from tests.sdk.test_decoding import first_turn, over_grpc


@pytest.mark.parametrize(
    ("move_ms", "overtime_ms", "sizes"),
    [
        (1000, 2000, [7, 7, 2]),
        (1000, 0, [4, 4, 4, 4]),
        (3_600_000, 0, [7, 7, 2]),
        (200, 2000, [2] * 8),
        (200, 0, [1] * 16),
    ],
)
def test_answers_are_held_for_a_small_share_of_the_clock(monkeypatch, move_ms, overtime_ms, sizes):
    now, sent = [0.0], []
    monkeypatch.setattr(player, "perf_counter", lambda: now[0])

    def think_15_ms(turn):
        now[0] += 0.015
        return turn.legal[0]

    turns = [first_turn(number) for number in range(1, 17)]
    for turn in turns:
        turn.move_ms, turn.overtime_ms = move_ms, overtime_ms
    player.Player(think_15_ms).answer(over_grpc(pb.Request(turns=turns)), sent.append)
    assert [len(choices) for choices in sent] == sizes
