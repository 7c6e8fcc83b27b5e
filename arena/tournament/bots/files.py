"""Which files make up a bot, and its version: a hash of those files, its command and its env."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.errors import UsageError
from arena.ignoring import files_under, patterns, read_stamp
from arena.referee.program import Program

Manifest = dict[str, Any]


@dataclass(frozen=True)
class BotFiles:
    folder: Path
    """Where the bot runs. Files go by their path from here."""
    root: Path | None = None
    """Its `path`: a folder or a file."""
    exclude: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = ()
    config: Path | None = None
    """The tournament's config, which is no part of a bot whose folder it lies in."""

    def paths(self, program: Program) -> dict[str, Path]:
        products = set(read_stamp(self.folder).get("products", ())) if program.build else set()
        found = dict(self._under(self.root, products, use_gitignore=True)) if self.root else {}
        for path in self._named([*program.command, *program.build]):
            # What a build makes follows from the other files, and is seldom the same twice.
            # Without a `path` those are not known, so there it has to stand for them.
            made = self.root and (path.is_relative_to(self.root) or self._among(self.name_of(path), products))
            if not (program.build and made):
                found[self.name_of(path)] = path
        for path in self.inputs:
            found.update(self._under(path, set(), use_gitignore=False))
        return {name: found[name] for name in sorted(self.not_excluded(found))}

    def not_excluded(self, names: Iterable[str]) -> list[str]:
        excluded = patterns(self.exclude)
        return [name for name in names if not excluded.match_file(name)]

    def name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def _named(self, words: list[str]) -> Iterator[Path]:
        for word in words:
            for candidate in {word, word.partition("=")[2]} - {""}:
                path = Path(os.path.normpath(self.folder / candidate))
                if os.path.isfile(path):
                    yield path

    @staticmethod
    def _among(name: str, products: set[str]) -> bool:
        return name in products or any(str(parent) in products for parent in Path(name).parents)

    def _under(self, top: Path, products: set[str], use_gitignore: bool) -> Iterator[tuple[str, Path]]:
        excluded = patterns(self.exclude)

        def unwanted(path: Path, end: str) -> bool:
            name = self.name_of(path)
            return name in products or path == self.config or excluded.match_file(name + end)

        return ((self.name_of(path), path) for path in files_under(top, unwanted, use_gitignore))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Version:
    """A bot as it was at one moment. Raises UsageError, with text that follows the bot's name."""

    def __init__(self, program: Program, files: BotFiles) -> None:
        self._program, self._files = program, files
        try:
            self.paths = files.paths(program)
            self._marks = {name: _mark(path) for name, path in self.paths.items()}
            self.digests = {name: digest(path) for name, path in self.paths.items()}
        except OSError as error:
            raise UsageError(
                f'has a file that cannot be read, "{Path(error.filename or "").name}": {error.strerror}'
            ) from None
        self.manifest: Manifest = {
            "command": list(program.command),
            "build": list(program.build),
            "env": dict(program.env),
            "files": self.digests,
        }

    def additions(self) -> list[str]:
        try:
            return sorted(self._files.paths(self._program).keys() - self.paths.keys())
        except (OSError, UsageError):
            return []

    def edits(self) -> list[str]:
        """What has happened to its files since. A file that was only touched has not changed."""
        found = []
        for name, path in self.paths.items():
            try:
                if (mark := _mark(path)) != self._marks[name]:
                    if digest(path) != self.digests[name]:
                        found.append(f"{name} changed")
                    else:
                        self._marks[name] = mark
            except OSError:
                found.append(f"{name} was removed")
        return found


def _mark(path: Path) -> tuple[int, int, int]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def differences(old: Mapping[str, Any], new: Mapping[str, Any], files: BotFiles | None) -> list[str]:
    """Between two manifests. A file that is excluded by now makes none."""
    if old.get("remote") != new.get("remote"):
        return ["it is now remote" if new.get("remote") else "it is no longer remote"]
    found = [f"its {key} changed" for key in ("command", "build") if old.get(key) != new.get(key)]
    was, now = old.get("env", {}), new.get("env", {})
    found += [f"env.{key} changed" for key in sorted(was | now) if was.get(key) != now.get(key)]
    was, now = old.get("files", {}), new.get("files", {})
    for name in files.not_excluded(sorted(was | now)) if files else ():
        if was.get(name) != now.get(name):
            found.append(
                f"{name} {'was added' if name not in was else 'changed' if name in now else 'was removed'}"
            )
    return found
