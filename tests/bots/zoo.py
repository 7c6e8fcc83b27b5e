"""Misbehaving bots: `python zoo.py VICE [OPEN_GAMES]`, on gRPC without the SDK.

Most commit their vice in cursed games alone, so a test can tell which games they must lose.
"""

import os
import queue
import signal
import subprocess
import sys
import time

import grpc

from arena.v1.bot_pb2 import Hello, Reply, Request

VICE = sys.argv[1] if __name__ == "__main__" else None
outbox = queue.SimpleQueue()


def send(**fields):
    outbox.put(Reply(**fields).SerializeToString())


def is_cursed(seed):
    return seed % 8 == 0


def misbehave():
    """Returns the choice, if it returns at all."""
    print(f"about to {VICE}", flush=True)
    if VICE == "crash":
        os._exit(7)
    elif VICE == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif VICE == "answer-out-of-range":
        return 99
    elif VICE == "send-garbage":
        outbox.put(b"\xff\xff\xff")
    elif VICE == "send-too-much":
        outbox.put(b"\x7a\x80\x80\x80\x01" + bytes(1 << 21))
    elif VICE == "flood-answers":
        send(choices=[0] * 5000)
    elif VICE == "flood-empty-replies":
        while True:
            send()
            time.sleep(0.0002)
    elif VICE == "drop-the-stream":
        outbox.put(None)
    elif VICE == "eat-memory":
        # In a grandchild that has left the session, as the limit is for the whole tree.
        eater = "import time; food = b'x' * (400 << 20); time.sleep(600)"
        subprocess.Popen(["sh", "-c", '"$0" -c "$1" &', sys.executable, eater], start_new_session=True)
    return time.sleep(600)


def main():
    if VICE == "never-connect":
        time.sleep(600)
    if VICE in ("ignore-sigterm", "leave-children"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if VICE == "leave-children":
        subprocess.Popen(["sh", "-c", "sleep 600 & sleep 600 &"], start_new_session=True)
    token = "wrong" if VICE == "send-wrong-token" else os.environ["ARENA_TOKEN"]
    if VICE == "skip-hello":
        send(choices=[0])
    send(hello=Hello(token=token, open_games=int(sys.argv[2]) if sys.argv[2:] else 1))
    channel = grpc.insecure_channel(os.environ["ARENA_ADDRESS"])
    call = channel.stream_stream("/arena.v1.Referee/Play", None, Request.FromString)(iter(outbox.get, None))
    if VICE == "stop-reading":
        time.sleep(600)
    harmless = VICE in (
        "behave",
        "ignore-sigterm",
        "leave-children",
        "flood-output",
        "exit-after-each-answer",
    )
    for request in call:
        choices = []
        for turn in request.turns:
            if VICE == "flood-output":
                sys.stdout.write("o" * (1 << 20))
                sys.stderr.write("e" * (1 << 20))
            cursed = turn.HasField("start") and is_cursed(turn.start.seed) and not harmless
            choices.append(misbehave() if cursed else 0)
        if choices:
            send(choices=choices)
            if VICE == "exit-after-each-answer":
                time.sleep(0.02)
                os._exit(0)
    if VICE == "ignore-sigterm":
        time.sleep(600)


if __name__ == "__main__":
    main()
