"""arena check"""

from typing import Any

import click

from arena.cli import INTERRUPTED, options

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command(short_help="Build a bot, try it against the protocol, and say what to fix.")
@click.argument("bot")
@options.settings
@options.by_hand
def check(bot: str, by_hand: bool, **given: Any) -> None:
    """Build BOT, play it under several rules, restart it in mid-game, and say what to fix.

    BOT is a bot's folder, a .py file, a sample's name, or CONFIG.toml:NAME. Exits 1 if a step fails.

    \b
    Examples:
      arena check mybot
      arena check mybot --move 100ms
    """
    import shlex
    from contextlib import ExitStack

    from rich.text import Text

    from arena.cli.progress_line import ProgressLine
    from arena.cli.terminal import console, interruption, say
    from arena.text import printable
    from arena.tournament.bots.players import Player
    from arena.tournament.checkup import Checkup
    from arena.tournament.pools.local import LocalPool

    if by_hand:
        given |= {"move": "off", "open_games": 1}
    settings = options.settings_from(**given)
    (player,) = options.bots_from([bot], settings, given["config"])
    verdicts = []
    with interruption() as interrupt, LocalPool(1) as pool, ExitStack() as stack:
        guests = None
        if by_hand:
            from arena.cli.by_hand import instructions, new_token
            from arena.tournament.pools.guests import Door, Guests

            token = new_token(player)
            guests = Guests(Door("127.0.0.1", 0), {player.name: token}, settings.limits.message, pool.tell)
            guests.for_good = True
            stack.callback(guests.close)
            say(instructions(player, guests.address, token), stderr=True)
            player = Player(player.name)
        line = stack.enter_context(ProgressLine())
        for step in Checkup(player, settings.terms, pool, interrupt.stop, line, guests).steps():
            verdicts.append(step.verdict)
            text = Text(printable(str(step)))
            text.stylize(f"bold {_COLOURS[step.verdict]}", 0, len(step.verdict))
            with line.aside():
                console().print(text, soft_wrap=True)
    if interrupt.happened:
        raise click.exceptions.Exit(INTERRUPTED)
    if "failed" in verdicts:
        raise click.exceptions.Exit(1)
    say(f"\n{player.name} is fit to play. How strong is it? Try: arena compare {shlex.quote(bot)} counter")
