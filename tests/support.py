"""Running the real `arena` command, with real bots, from tests."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest
import tomli_w

from arena.errors import ArenaError
from arena.results import Results

ROOT = Path(__file__).parents[1]
ARENA = [sys.executable, "-P", "-m", "arena"]


def require(*programs):
    """Skips where a program is missing. In CI, conftest.py turns every skip into a failure."""
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)} on the PATH")


def arena(*arguments, status=0, env=None, timeout=240, **options):
    """Runs it to the end, and checks its exit status unless that is None."""
    result = subprocess.run(
        [*ARENA, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        timeout=timeout,
        **options,
    )
    assert status in (None, result.returncode), (
        f"exit status {result.returncode}\n{result.stdout}\n{result.stderr}"
    )
    return result


def start_arena(*arguments, log, env=None, **options):
    """In a process group of its own, with standard error in `log`."""
    with open(log, "ab") as errors:
        return subprocess.Popen(
            [*ARENA, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
            start_new_session=True,
            **options,
        )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def write_config(path, bots, **settings):
    """A bot is a sample's name or the keys of its entry."""
    entries = [{"sample": bot} if isinstance(bot, str) else bot for bot in bots]
    plain = json.loads(json.dumps({**settings, "bots": entries}, default=os.fspath))
    return write(path, tomli_w.dumps(plain))


def export(folder):
    return [json.loads(line) for line in arena("export", folder).stdout.splitlines()]


def ratings(source):
    return {
        row["bot"]: row for row in json.loads(arena("ratings", source, "--format", "json").stdout)["ratings"]
    }


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def processes_marked(mark):
    """The living processes that inherited ARENA_TEST_MARK=mark: those of one test, wherever they went."""
    found = []
    for process in psutil.process_iter():
        try:
            if (
                process.environ().get("ARENA_TEST_MARK") == str(mark)
                and process.status() != psutil.STATUS_ZOMBIE
            ):
                found.append(process)
        except psutil.Error:
            pass
    return found


BOTS = ROOT / "tests" / "bots"


def shell_bot(name):
    """Starts in no time, and plays the first legal move."""
    return {"name": name, "command": ["sh", BOTS / "first.sh"], "transport": "stdio"}


def zoo_bot(vice, open_games=1, name="zoo"):
    return {"name": name, "command": ["python", BOTS / "zoo.py", vice, str(open_games)]}


def sdk_bot(path, body, imports=""):
    """`body` is that of choose(turn)."""
    head = f"import os, sys, time\nfrom arena.sdk import *\n{imports}\ndef choose(turn):\n"
    write(path, head + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\nrun(choose)\n")
    return {"path": path}


def play(tmp_path, bots, *options, status=0, env=None, **settings):
    """A whole `arena run` into tmp_path/out, with the seed 1 unless another is given."""
    config = write_config(tmp_path / "test.toml", bots, **{"seed": 1, **settings})
    return arena("run", config, "--out", tmp_path / "out", *options, status=status, env=env)


def start_playing(tmp_path, bots, *options, env=None, **settings):
    """Like `play`, in the background. All its processes are marked with tmp_path."""
    config = write_config(tmp_path / "test.toml", bots, **{"seed": 1, **settings})
    env = {"ARENA_TEST_MARK": str(tmp_path), **(env or {})}
    return start_arena("run", config, "--out", tmp_path / "out", *options, log=tmp_path / "stderr", env=env)


def stored(folder):
    try:
        with Results(folder) as results:
            return results.count()
    except ArenaError:
        return 0


def faults(folder):
    with Results(folder) as results:
        return results.faults()


def log_of(folder, bot):
    with Results(folder) as results:
        return results.log_path(bot).read_text(errors="replace")
