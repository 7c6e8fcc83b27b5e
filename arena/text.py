"""Text as people save it, and people's text made safe to show."""

import codecs
import difflib
import io
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from arena.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(stream: io.BufferedReader) -> TextIO:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, and any line endings."""
    head = stream.peek(4)[:4]
    encoding = next((name for mark, name in _MARKS if head.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in head[:2]:
        encoding = "utf-16-be" if head[0] == 0 else "utf-16-le"
    return io.TextIOWrapper(stream, encoding)


def open_text(path: Path) -> TextIO:
    try:
        return as_text(path.open("rb"))
    except FileNotFoundError:
        raise UsageError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise UsageError(f"{path}: cannot read it: {error.strerror}.") from None


def read_text(path: Path, limit: int) -> str:
    with open_text(path) as file:
        try:
            text = file.read(limit + 1)
        except UnicodeError as error:
            raise not_unicode(path, error) from None
    if len(text) > limit:
        raise UsageError(f"{path} is larger than the limit of {show_size(limit)}. Is it the right file?")
    return text


def not_unicode(path: Path | str, error: UnicodeError) -> UsageError:
    """An old code page cannot be told from another, so it is not guessed."""
    byte = f" (byte 0x{error.object[error.start]:02X})" if isinstance(error, UnicodeDecodeError) else ""
    return UsageError(f"{path} is not UTF-8 or UTF-16 text{byte}. Save it with the encoding UTF-8.")


def printable(text: str) -> str:
    """Keeps newlines and tabs, drops colours, and spells out whatever else a terminal would obey."""
    text = _COLOURS.sub("", text.replace("\r\n", "\n"))
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def wrapped(text: str, stream: TextIO) -> str:
    """On a terminal, breaks prose between words. An indented line is a command or output, and stays whole."""
    if not stream.isatty():
        return text
    import shutil
    import textwrap

    width = max(40, shutil.get_terminal_size().columns - 1)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join([line if line[:1].isspace() else wrapper.fill(line) for line in text.split("\n")])


def clean_name(name: str) -> str:
    """One spelling for a name, whichever system it was typed on."""
    return " ".join(printable(unicodedata.normalize("NFC", name)).split())


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing."""
    by_lower = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f' Did you mean "{by_lower[close[0]]}"?' if close else ""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def indent(text: str, prefix: str = "    ") -> str:
    return "\n".join(prefix + line for line in text.splitlines())


def show_size(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB"):
        if size < 1024:
            return f"{round(size, 1):g} {unit}"
        size /= 1024
    return f"{round(size, 1):g} GiB"


def show_seconds(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms" if seconds >= 1e-4 else f"{seconds * 1000:.3f} ms"
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
