import json

import pytest

from arena.sdk import Bot, IllegalMove, Move, Rules
from arena.sdk.training import BadRecord, GameRecord, Table, examples, play_games
from tests.durak.positions import every_option
from tests.durak.test_record import recorded


def any_move(turn):
    return turn.rng.choice(turn.legal[:2])


def view(turn):
    return str(turn), turn.start._replace(seed=0), turn.events, turn.discarded


def duel(games=4, seed=1):
    return list(play_games({"a": any_move, "b": any_move}, games, seed=seed))


@every_option
def test_a_bot_a_learning_loop_and_the_examples_see_the_same_turns(rules):
    asked, endings = [], {}

    class Witness(Bot):
        def choose(self, turn):
            asked.append((turn, any_move(turn)))
            return asked[-1][1]

        def end(self, ending):
            endings[ending.seat] = ending

    (record,) = play_games({str(seat): Witness for seat in range(rules.players)}, 1, rules, seed=1)
    table = Table(rules, deck=record.deck)
    learnt = examples([json.dumps(record.to_json())])
    for (turn, move), example in zip(asked, learnt, strict=True):
        assert len(turn.legal) > 1
        assert view(turn) == view(table.turn) == view(example.turn)
        assert (example.move, example.outcome) == (move, endings[turn.seat])
        table.play(move)
    assert all(table.ending(seat) == ending for seat, ending in endings.items())
    assert table.record(record.bots) == record._replace(id=0, deal=0)


def test_games_repeat_with_the_seed_and_each_bot_gets_each_hand():
    first, second, third, _ = records = duel()
    assert records == duel() != duel(seed=2)
    assert (first.deck, first.deal, first.bots) == (second.deck, second.deal, second.bots[::-1])
    assert (third.id, third.deal) == (3, 2)
    assert third.deck != first.deck


def test_ask_forced_asks_for_every_move():
    (record,) = duel(1)
    assert (
        len(list(examples([record]))) < len(list(examples([record], ask_forced=True))) == len(record.choices)
    )


def test_a_turn_that_is_not_read_leaves_the_next_ones_as_they_are():
    read, unread = Table(seed=1), Table(seed=1)
    assert read.turn.game != unread.turn.game
    for _ in range(10):
        read.play(read.turn.legal[0])
        unread.play(unread.game.legal[0])
    assert (read.turn.events, read.turn.history) == (unread.turn.events, unread.turn.history)


def test_a_table_survives_an_illegal_move_and_says_when_it_is_asked_too_early_or_late():
    table = Table(seed=1)
    turn = table.turn
    with pytest.raises(IllegalMove, match="opens with a lead"):
        table.play(Move.parse("take"))
    assert table.turn is turn
    with pytest.raises(ValueError, match="not over yet"):
        table.ending(0)
    while not table.over:
        table.play(table.turn.legal[0])
    with pytest.raises(ValueError, match="the game is over"):
        _ = table.turn
    assert GameRecord.from_json(table.record().to_json()) == table.record()


def test_a_bots_mistake_reaches_the_caller():
    with pytest.raises(IllegalMove, match="b returned something"):
        list(play_games({"a": any_move, "b": lambda turn: None}, 1, seed=1))
    with pytest.raises(ZeroDivisionError):
        list(play_games({"a": any_move, "b": lambda turn: 1 / 0}, 1, seed=1))
    with pytest.raises(ValueError, match="seat 3 players"):
        list(play_games({"a": any_move, "b": any_move}, 1, Rules(players=3)))


def test_examples_come_from_records_dicts_and_lines_as_files_hold_them():
    (record,) = duel(1)
    line = json.dumps(record.to_json())
    expected = [(view(turn), move) for turn, move, _ in examples([record])]
    for source in ([record.to_json()], [f"\ufeff{line}\r\n", "\n"], [line.encode()]):
        assert [(view(turn), move) for turn, move, _ in examples(source)] == expected


def test_examples_of_one_bot():
    (record,) = duel(1)
    seat = record.bots.index("b")
    expected = [view(turn) for turn, _, _ in examples([record]) if turn.seat == seat]
    assert [view(turn) for turn, _, _ in examples([record], bot="b")] == expected


def test_examples_know_the_scoring_and_a_leader_that_a_series_chose():
    table = Table(seed=1, leader=1 - Table(seed=1).game.leader)
    while not table.over:
        table.play(table.turn.legal[0])
    start = next(examples([table.record().to_json() | {"scoring": "places"}])).turn.start
    assert (start.scored_by_places, start.lead_by_lowest_trump) == (True, False)


def test_a_game_with_a_forfeit_gives_no_examples():
    assert not list(examples([recorded(Rules(players=3), forfeit_at=9)[0]]))


@pytest.mark.parametrize(("line", "cause"), [("{", "not JSON"), ("[]", "JSON object"), ("{}", "is missing")])
def test_a_bad_record_is_named(line, cause):
    with pytest.raises(BadRecord, match=f"record 2: .*{cause}"):
        list(examples([*duel(1), line]))
