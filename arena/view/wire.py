"""Requests in protobuf's wire format, joined from cached bytes.

Building protobuf objects costs several times as much as the rest of a decision. Fields go out in the
order that suits us, which the format allows. tests/view holds the result against the generated classes.
"""

from arena.durak import Event, Move
from arena.durak.cards import cards_in
from arena.durak.memo import Memo
from arena.view.seat_view import Encoder, SeatView, visible_cards


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _move(tag: int, kind: int, cards: bytes, target: int | None, more: bytes = b"") -> bytes:
    body = b"\x08%c" % kind
    if cards:
        body += b"\x12%c%b" % (len(cards), cards)
    if target:
        body += b"\x18%c" % target
    return b"%c%c%b%b" % (tag, len(body) + len(more), body, more)


_VARINTS: dict[int, bytes] = Memo(_varint)
_LEGAL: dict[Move, bytes] = Memo(lambda move: _move(0x22, move.kind, move.numbers, move.target))
_LEGAL_LISTS: dict[tuple[Move, ...], bytes] = Memo(lambda moves: b"".join([_LEGAL[move] for move in moves]))
_TURN_EVENT, _ENDING_EVENT = 0x1A, 0x12
_MOVE_EVENTS: dict[int, dict[int, bytes]] = {_TURN_EVENT: {}, _ENDING_EVENT: {}}

# Card numbers and counts are below 128, so each is its own varint and a row of cards is a packed field.
_TURN = (
    b"%b%b%b"  # the fields that never change, events, legal
    b"\x32%c%b"  # hand
    b"\x3a%c%b"  # attacks
    b"\x42%c%b"  # covers
    b"\x62%c%b"  # discarded
    b"%b"  # hand_sizes
    b"%b"  # stock_size, leader, attacker, defender, taking, limit
    b"\x98\x01%b"  # overtime_ms
)
_HAND_SIZES: dict[tuple[int, ...], bytes] = Memo(lambda sizes: bytes([0x5A, len(sizes), *sizes]))
_BOUT: dict[tuple[int, int, int, int, bool, int], bytes] = Memo(
    lambda fields: b"\x50%c\x68%c\x70%c\x78%c\x80\x01%c\x88\x01%c" % fields
)


def _event(tag: int, event: Event, view: SeatView) -> bytes:
    if event.code:
        data = _move(tag, event.kind, event.numbers, event.target, b"\x20%c" % event.seat)
        _MOVE_EVENTS[tag][event.code] = data
        return data
    cards = visible_cards(event, view.seat, view.game.trump_card)
    return bytes((tag, len(cards) + 6, 0x08, event.kind, 0x20, event.seat, 0x12, len(cards))) + cards


def _news(tag: int, view: SeatView) -> bytes:
    history = view.game.history
    cached = _MOVE_EVENTS[tag]
    news = b""
    for event in history[view.told :]:
        news += cached.get(event.code) or _event(tag, event, view)
    view.told = len(history)
    return news


class WireEncoder(Encoder):
    def turn(self, view: SeatView) -> bytes:
        game = view.game
        head = view.head if view.number else self._start(view)
        hand, attacks, discarded = cards_in(game.hands[view.seat]), game.attacks, game.discarded
        body = _TURN % (
            head,
            _news(_TURN_EVENT, view),
            _LEGAL_LISTS[game.legal],
            len(hand),
            hand,
            len(attacks),
            attacks,
            len(attacks),
            game.covers,
            len(discarded),
            discarded,
            _HAND_SIZES[tuple(map(int.bit_count, game.hands))],
            _BOUT[len(game.stock), game.leader, game.attacker, game.defender, game.taking, game.limit],
            _VARINTS[view.overtime_ms],
        )
        return b"\x0a" + _VARINTS[len(body)] + body

    def ending(self, view: SeatView) -> bytes:
        places = bytes(view.game.places) if view.game.over else b""
        body = b"\x08%b%b\x1a%c%b" % (_varint(view.number), _news(_ENDING_EVENT, view), len(places), places)
        return b"\x12" + _VARINTS[len(body)] + body

    def request(self, turns: list[bytes], endings: list[bytes]) -> bytes:
        return b"".join(turns + endings)

    def _start(self, view: SeatView) -> bytes:
        self._open(view)
        game = view.game
        fixed = (_varint(view.number), view.seat, game.trump_card, _VARINTS[self.move_ms])
        view.head = b"\x08%b\x28%c\x48%c\x90\x01%b" % fixed
        start = b"\x0a\x06\x08%c\x10%c\x18%c" % game.rules
        start += b"\x12%c%b\x18%b" % (len(view.dealt), view.dealt, _varint(view.seed))
        start += b"\x20%c\x28%c" % (view.scored_by_places, view.lead_by_lowest_trump)
        return b"%b\x12%c%b" % (view.head, len(start), start)
