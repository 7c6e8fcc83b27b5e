import pytest

from arena.durak import Card, Move, Suit, full_deck, parse_cards, show_cards


def test_a_card_is_rank_times_four_plus_suit():
    card = Card.parse("TH")
    assert (int(card), card.rank, card.suit, f"{card}") == (42, 10, Suit.HEARTS, "TH")


def test_every_card_reads_back():
    assert parse_cards(show_cards(full_deck(52))) == full_deck(52)


@pytest.mark.parametrize("text", ["th", "10h", " 10♥ ", "T♥\ufe0f"])
def test_cards_as_people_type_them(text):
    assert Card.parse(text) == Card.parse("TH")


def test_there_is_one_object_for_each_move():
    assert Move.parse("LEAD 7d, 7c") is Move.parse("lead 7C 7D")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "begin with lead"),
        ("draw 7C", "begin with lead"),
        ("lead 1X", "not a card"),
        ("cover 7C", "target"),
    ],
)
def test_what_is_no_move_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Move.parse(text)
