"""The sandbox for untrusted bots. docs/sandbox.md describes it.

    settings   `Sandbox`, the value that travels with a Program
    machine    which of this machine's folders hold the system, Python and the toolchains
    plan       the bubblewrap command: all that a bot sees
    syscalls   the system calls that it may not make
    warden     the keeper of a sandboxed bot, which holds it to its limits and its turns
    process    the referee's side of the warden
    build      a build, on a copy of the bot's files
    check      whether it works on this machine, and if not, why

`tournament/bots/sandboxing.py` makes one from a config, and `fetching.py` there fills its libraries.
Nothing is imported here, as that would slow the start of every warden.
"""
