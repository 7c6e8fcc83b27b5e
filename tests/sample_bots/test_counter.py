from arena.sdk import Move
from arena.sdk.training import Table, play_games
from sample_bots.counter.bot import Counter
from sample_bots.greedy.bot import choose as greedy
from tests.durak.positions import deck_from, every_option


def test_counter_clearly_beats_greedy():
    records = list(play_games({"counter": Counter, "greedy": greedy}, 200, seed=1))
    fools = [record.bots[record.fool] for record in records if record.fool is not None]
    assert fools.count("greedy") > 1.3 * fools.count("counter")


@every_option
def test_counter_plays_legal_moves_under_every_option(rules):
    bots = {str(seat): Counter for seat in range(rules.players)}
    (record,) = play_games(bots, 1, rules, seed=1, ask_forced=True)
    assert min(record.places) == 1


def test_counter_does_not_lead_a_rank_that_the_defender_picked_up():
    table = Table(deck=deck_from("7C 7D 9H TH JH QH  8D 9C TC JC QC KC  AS KD"), leader=0, ask_forced=True)
    for move in ("lead 7C", "take", "pass"):
        table.play(Move.parse(move))
    bot = Counter()
    bot.begin(table.turn.start)
    for event in table.turn.history:
        bot.observe(event)
    assert (str(greedy(table.turn)), str(bot.choose(table.turn))) == ("lead 7D", "lead 9H")
