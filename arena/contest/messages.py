"""What a contest's server and `arena submit` tell each other, as JSON. Unknown keys are ignored."""

from pydantic import BaseModel

from arena.errors import UsageError
from arena.text import show_size

_LEAVE_OUT = "Leave out build output and data that the bot does not need"


class Refusal(UsageError):
    """Of a request to a contest. Its text is fit for the one who asked."""

    def __init__(self, text: str, status: int = 400) -> None:
        super().__init__(text)
        self.status = status


class UploadLimits(BaseModel):
    size: int
    unpacked: int
    files: int

    def check_size(self, size: int) -> None:
        if size > self.size:
            raise Refusal(f"The upload is past the limit of {show_size(self.size)}. {_LEAVE_OUT}.", 413)

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked:
            limit = show_size(self.unpacked)
            raise Refusal(f"Unpacked, the bot is past the limit of {limit}. {_LEAVE_OUT}.", 413)

    def check_files(self, count: int) -> None:
        if count > self.files:
            raise Refusal(f"The bot is past the limit of {self.files:,} files. {_LEAVE_OUT}.", 413)


class Account(BaseModel):
    contest: str
    entrant: str
    limits: UploadLimits
    refusal: str | None
    """Why the entrant may not submit now."""


class Receipt(BaseModel):
    id: int
    version: int
    state: str
    """queued, building, checking, accepted or rejected."""
    ahead: int
    """Submissions before it in the queue."""
    log: str
    playing: int | None
    """The entrant's current version."""

    @property
    def settled(self) -> bool:
        return self.state in ("accepted", "rejected")
