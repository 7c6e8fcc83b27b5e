"""What a sandbox shows and hides, as a value that travels with a Program."""

import os
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from arena.bundled import LANGUAGES
from arena.errors import ArenaError
from arena.referee.sandbox import machine
from arena.referee.toolchains import how_to_get
from arena.text import show_seconds, show_size

if TYPE_CHECKING:
    from arena.referee.program import Limits

FETCHED = "fetched"
"""The last file that the fetch writes in a language's folder."""
_NEEDED = {
    "python": (),
    "go": ("go",),
    "rust": ("cargo", "cc"),
    "java": ("mvn", "java"),
    "javascript": ("npm", "node"),
    "cpp": ("g++",),
}


class Facts(NamedTuple):
    """For the entrants' page."""

    languages: tuple[str, ...]
    """Those of `bundled.LANGUAGES` whose starters build here."""
    missing: dict[str, str]
    """For the organiser: each other language, with what to do about it."""
    python: str
    packages: tuple[str, ...]
    """As "numpy 2.1.0"."""
    folders: tuple[str, ...]
    limits: list[tuple[str, str]]
    """Labelled lines."""


@dataclass(frozen=True)
class Sandbox:
    folders: tuple[Path, ...] = ()
    """Shown read-only, at their own paths."""
    packages: tuple[str, ...] = ()
    """Python packages, as pip takes them."""
    libraries: Path | None = None
    """None for the default of the machine that runs the bot."""
    hidden: tuple[str, ...] = ()
    """Real paths that stay out of sight even where they lie inside something that is shown."""
    only: tuple[str, ...] = ()
    """For a bot in a shared folder: its own files, by their paths from there."""

    @property
    def library_folder(self) -> Path:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return self.libraries or Path(cache, "durak-arena", "libraries")

    @property
    def package_folder(self) -> Path:
        """One for each list of packages, so that contests which share the libraries do not mix theirs."""
        import hashlib

        wanted = repr((sys.implementation.cache_tag, sorted(self.packages)))
        return self.library_folder / f"python-{hashlib.sha256(wanted.encode()).hexdigest()[:12]}"

    def hiding(self, paths: Iterable[Path]) -> "Sandbox":
        return replace(self, hidden=tuple(sorted({*self.hidden, *map(os.path.realpath, paths)})))

    def hides(self, real: str, top: str) -> bool:
        """Whether it is hidden from a bot whose files are under `top`. Both are real paths."""
        return any(machine.within(real, path) and not machine.within(top, path) for path in self.hidden)

    def check_supplies(self) -> None:
        """Raises ArenaError unless what the config adds is there."""
        if gone := [folder for folder in self.folders if not folder.exists()]:
            raise ArenaError(f"sandbox_folders names {gone[0]}, which does not exist. Make it, or remove it.")
        if self.packages and not self.package_folder.is_dir():
            raise ArenaError(
                f"The sandbox_packages ({', '.join(self.packages)}) are not fetched yet. "
                "Run `arena fetch CONFIG`, or `arena contest fetch DIR` for a contest."
            )

    def verify(self) -> None:
        """Starts Python in it. Raises ArenaError, with the cause and the fix, where that cannot be done."""
        from arena.referee.sandbox.check import verify

        verify(self)

    def lacks_toolchain(self, language: str) -> str | None:
        for program in _NEEDED[language]:
            if not shutil.which(program, path=machine.toolchains(building=True).path):
                return f'"{program}" is not installed. {how_to_get(program)}'
        return None

    def lacks(self, language: str) -> str | None:
        """Why the starter in that language would not build, and the fix."""
        if why := self.lacks_toolchain(language):
            return why
        if language in ("python", "cpp") or (self.library_folder / language / FETCHED).exists():
            return None
        return "its libraries are not fetched yet. Run `arena fetch`, or `arena contest fetch DIR`."

    def describe(self, limits: "Limits") -> Facts:
        from importlib.metadata import distributions

        missing = {language: why for language in LANGUAGES if (why := self.lacks(language))}
        installed = distributions(path=[str(self.package_folder)])
        return Facts(
            tuple([language for language in LANGUAGES if language not in missing]),
            missing,
            sys.version.split()[0],
            tuple(sorted([f"{each.name} {each.version}" for each in installed], key=str.lower)),
            tuple(map(str, self.folders)),
            [
                ("Memory", show_size(limits.memory)),
                ("Processes and threads", f"{limits.processes:,}"),
                ("Temporary files", show_size(limits.disk)),
                ("Log", show_size(limits.log)),
                ("One message", show_size(limits.message)),
                ("Build time", show_seconds(limits.build)),
                ("Build memory", show_size(limits.build_memory)),
                ("Build files", show_size(limits.build_disk)),
            ],
        )
