"""One leg: starting bots, talking to them, the clock and the faults. `play.play_leg` is the way in.

Nothing is imported here, so that a process which only plans legs does not load gRPC.
"""
