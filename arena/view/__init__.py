"""A game as one seat sees it. This is the only code that hides cards."""

from arena.view.json_lines import JsonEncoder
from arena.view.seat_view import NO_CLOCK_MS, NO_MOVE, Encoder, SeatView, as_seen
from arena.view.wire import WireEncoder

__all__ = ["NO_CLOCK_MS", "NO_MOVE", "Encoder", "JsonEncoder", "SeatView", "WireEncoder", "as_seen"]
