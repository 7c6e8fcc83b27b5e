"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from arena.tournament.pool import Pool

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)

workers = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Worker processes. Default: one for each core.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Play on the Dask cluster of this scheduler.")
seed = click.option("--seed", metavar="S", help="Makes the deals repeatable. Default: a random secret.")
fresh = click.option("--fresh", is_flag=True, help="Delete the results in the folder, and start again.")
no_sandbox = click.option(
    "--no-sandbox", is_flag=True, help="Run a contest's bots with all your rights. Only for bots you trust."
)
time_limit = click.option(
    "--time-limit", metavar="TIME", help="Stop after this long, such as 90s, 10m or 8h."
)


def formats(*names: str) -> Callable[[F], F]:
    choice = click.Choice(names, case_sensitive=False)
    return click.option(
        "--format", "form", type=choice, default=names[0], show_default=True, help="Of the result."
    )


def open_pool(workers: int | None, scheduler: str | None) -> "Pool":
    if scheduler is None:
        from arena.tournament.local_pool import LocalPool

        return LocalPool(workers)
    if workers is not None:
        raise click.UsageError("A cluster has workers of its own. Give --workers or --scheduler, not both.")
    from arena.tournament.cluster_pool import ClusterPool

    return ClusterPool(scheduler)
