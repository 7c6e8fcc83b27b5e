"""For a bot that its author starts, in a debugger."""

import secrets
import shlex

from arena.errors import UsageError
from arena.tournament.bots.players import Player


def new_token(player: Player) -> str:
    if player.program and player.program.transport == "stdio":
        raise UsageError(
            "A stdio bot has no address to dial. Write one position to a file with "
            "`arena replay DIR GAME --move N --request > turn.json`, and give that to it as its input."
        )
    return secrets.token_hex(8)


def instructions(player: Player, address: str, token: str) -> str:
    variables = {
        **(player.program.env if player.program else {}),
        "ARENA_ADDRESS": address,
        "ARENA_TOKEN": token,
    }
    lines = ["The clock is off. Start the bot, in a debugger if you like, with these variables:"]
    lines.append("  export " + " ".join(shlex.quote(f"{key}={value}") for key, value in variables.items()))
    if program := player.program:
        lines.append(
            f"  cd {shlex.quote(str(program.folder))} && {shlex.join(program.words(program.command))}"
        )
    return "\n".join(lines)
