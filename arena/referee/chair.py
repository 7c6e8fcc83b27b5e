"""One bot's place in a leg: the turns that wait for it, the turns that it owes, and its clock."""

import math
from time import monotonic

from arena.conduct import Fault, MoveTimes
from arena.referee.match import Match
from arena.referee.seat import Line, Seat

MAX_REQUEST_BYTES = 1 << 20
"""Well below the 4 MiB that most gRPC clients accept."""


class Chair:
    def __init__(self, name: str, seat: Seat) -> None:
        self.name = name
        self.seat = seat
        self.line: Line | None = None
        self.open_games = 0
        """As many as it asked for; 0 until its first hello."""
        self.starting = False
        self.recovering = False
        self.failed_starts = 0

        self.waiting: list[Match] = []
        """Always this same list, since matches hold it as their queue."""
        self.owed: list[Match] = []
        self.endings: list[bytes] = []

        self.asked = 0
        self.asked_at = 0.0
        """In real time: for the pace, a delay counts whoever causes it."""
        self.held_back = False
        self.clock_started = 0.0
        """For the first turn that it owes."""
        self.overdue = False
        self.times = MoveTimes()
        self.moves_to_drill = math.inf

        self.one_at_a_time = False
        """After a fault for which no game could be blamed."""
        self.debt: Fault | None = None
        """A fault that forfeits its next turn."""
        self.withdrawal: Fault | None = None
        """Forfeits every game that it has begun."""

    def ask(self, line: Line, most: int, now: float) -> None:
        waiting = self.waiting
        if self.one_at_a_time:
            # Oldest first, so that the games which it survives end among those which it forfeits.
            waiting.sort(key=lambda match: match.fixture.id)
            most = 1
        self.owed = waiting[:most]
        del waiting[:most]
        self.asked, self.held_back = len(self.owed), bool(waiting)
        self.asked_at, self.clock_started = monotonic(), now
        line.owing = True
        self.seat.owes(True)
        turn = line.encoder.turn
        self.tell(line, [turn(match.views[match.game.seat]) for match in self.owed])

    def tell(self, line: Line, turns: list[bytes]) -> None:
        """Endings go with the first of the turns, so they come before any game that takes their place."""
        request = line.encoder.request(turns, self.endings)
        if len(request) <= MAX_REQUEST_BYTES or len(turns) + len(self.endings) <= 1:
            self.endings = []
            line.send(request)
            return
        endings, self.endings = self.endings, []
        for ending in endings:
            line.send(line.encoder.request([], [ending]))
        for half in filter(None, (turns[: len(turns) // 2], turns[len(turns) // 2 :])):
            self.tell(line, half)

    def allowed(self, move_seconds: float) -> float:
        """For the first turn that it owes."""
        match = self.owed[0]
        return move_seconds + match.views[match.game.seat].overtime_ms / 1000

    def charge(self, now: float, answers: int, move_seconds: float) -> None:
        """Of answers that arrive together the first took all the time, as the clock sees it."""
        used = now - self.clock_started
        self.clock_started, self.overdue = now, False
        self.times.add(used, answers)
        self.moves_to_drill -= answers
        if used > move_seconds:
            match = self.owed[0]
            view = match.views[match.game.seat]
            view.overtime_ms = max(0, view.overtime_ms - round((used - move_seconds) * 1000))
