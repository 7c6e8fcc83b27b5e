"""Which files under a folder belong to a bot. `arena submit` uses this on Windows too."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from arena.errors import UsageError
from arena.text import as_text

MAX_FILES = 20_000
BOT_FILE = "bot.toml"
BUILD_STAMP = ".arena-build"
LITTER = (".DS_Store", "._*", "__MACOSX", "Thumbs.db", "desktop.ini", "*~", ".*.sw?", ".idea/", ".vscode/")
CACHES = (
    *(".git", ".hg/", ".venv/", "venv/", "node_modules/", "__pycache__/", "*.pyc", ".*_cache/", ".cache/"),
    *(".gradle/", ".ipynb_checkpoints/", ".hypothesis/", f"{BUILD_STAMP}*"),
)
# What these two say counts through its effect, so that adding an `exclude` does not change the version.
_NEVER = GitIgnoreSpec.from_lines([*LITTER, *CACHES, f"/{BOT_FILE}", ".gitignore"])
_MARK_OF_RESULTS = "results.db"


def files_under(top: Path, unwanted: Callable[[Path, str], bool], use_gitignore: bool) -> Iterator[Path]:
    """`unwanted` gets a path and its ending, which is "/" for a folder. Errors follow the bot's name."""
    if top.is_file():
        yield top
        return
    folders: list[tuple[Path, list[tuple[Path, GitIgnoreSpec]]]] = [(top, [(top, _NEVER)])]
    seen, count = {top.resolve()}, 0
    for folder, rules in folders:
        if use_gitignore:
            rules = [*rules, (folder, gitignore_in(folder))]
        for path in folder.iterdir():
            end = "/" if path.is_dir() else ""
            if unwanted(path, end):
                continue
            if any(spec.match_file(f"{path.relative_to(base)}{end}") for base, spec in rules):
                continue
            count += 1
            if count > MAX_FILES:
                raise UsageError(
                    f"has more than {MAX_FILES:,} files: name those that it does not need in `exclude`"
                )
            if path.is_file():
                yield path
            elif end and path.resolve() not in seen and not (path / _MARK_OF_RESULTS).exists():
                seen.add(path.resolve())
                folders.append((path, rules))


def gitignore_in(folder: Path) -> GitIgnoreSpec:
    try:
        with as_text((folder / ".gitignore").open("rb")) as file:
            return patterns(file.read(1 << 16).splitlines())
    except (OSError, UnicodeError):
        return patterns([])


def patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Like git, passes over a line that is no pattern."""
    spec = GitIgnoreSpec([])
    for line in lines:
        with suppress(ValueError):
            spec += GitIgnoreSpec.from_lines([line.removeprefix("./")])
    return spec


def read_stamp(folder: Path) -> dict[str, Any]:
    """What the builds in this folder were made from, and which files they made."""
    path = folder / BUILD_STAMP
    try:
        # A stranger's build may have left a link, a pipe or a mountain under this name.
        if path.is_symlink() or not path.is_file() or path.stat().st_size > 1 << 24:
            return {}
        stamp = json.loads(path.read_bytes())
        return {"sources": dict(stamp["sources"]), "products": [str(name) for name in stamp["products"]]}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return {}
