"""What the choice of the first leader tells about the hidden cards (point 3).

Put the trumps in order, and the other cards after them. The leader was dealt the first card that anybody
was dealt, so all cards before that one lay in the stock. Each card that this can have been is a Reading.
"""

from collections.abc import Iterator, Sequence
from math import comb
from typing import NamedTuple

from arena.durak import full_deck
from arena.durak.cards import mask_of
from arena.durak.rules import HAND_SIZE
from arena.sdk.turn import Start

DRAWN = 0
"""In a seat's trail: it drew a hidden card. Any other entry is a hidden card that it played."""


class Reading(NamedTuple):
    pinned: int
    """The mask of the card that won the lead, while the leader still hides it; else 0."""
    undealt: int
    """The mask of the unseen cards that lay in the stock after the deal."""
    dealt: Sequence[int]
    """By seat: how many hidden cards, besides `pinned`, it must have held since the deal."""
    weight: float
    """How likely this reading is: exact before the first draw, and an estimate after it."""


def readings(start: Start, leader: int, trails: Sequence[bytearray], unseen: int) -> Iterator[Reading]:
    trump_card = start.trump_card
    dealt_openly = [0] * start.rules.players
    if start.rules.deck == HAND_SIZE * start.rules.players:
        dealt_openly[-1] = 1 << trump_card
    dealt_openly[start.seat] = mask_of(start.hand)
    anyones, size = sum(dealt_openly), unseen.bit_count()
    leaders = dealt_openly[leader] | (0 if leader == start.seat else unseen | mask_of(trails[leader]))
    earlier = 0
    for card in sorted(full_deck(start.rules.deck), key=lambda card: card.suit != trump_card.suit):
        bit = 1 << card
        if bit & leaders:
            dealt = [
                _still_dealt(
                    trail,
                    HAND_SIZE - openly.bit_count(),
                    earlier,
                    card * (seat == leader and not bit & openly),
                )
                for seat, (trail, openly) in enumerate(zip(trails, dealt_openly, strict=True))
            ]
            pinned, undealt = bit & unseen, earlier & unseen
            barred, room = undealt.bit_count(), size - sum(dealt) - bool(pinned)
            if min(dealt) >= 0 and barred <= room:
                weight = comb(room, barred) / comb(size, barred)
                if pinned:
                    weight *= (dealt[leader] + 1) / (size - barred)
                yield Reading(pinned, undealt, dealt, weight)
        if bit & anyones:
            return
        earlier |= bit


def _still_dealt(trail: bytearray, dealt: int, undealt: int, winner: int) -> int:
    """The fewest dealt cards that a seat still hides, `winner` aside; -1 if its trail rules this out."""
    dealt -= bool(winner)
    drawn = 0
    for card in trail:
        if card == DRAWN:
            drawn += 1
        elif card == winner:
            continue
        elif dealt and not undealt >> card & 1:
            dealt -= 1
        elif drawn:
            drawn -= 1
        else:
            return -1
    return dealt
