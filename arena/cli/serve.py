"""arena serve"""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free port."
)
def serve(folder: Path, host: str, port: int) -> None:
    """Show a results folder in the browser, live.

    Standings, crosstable, bots, games and replays update themselves while `arena run` is writing to DIR.
    DIR need not exist yet. The URL goes to standard output.

    \b
    Example:
      arena serve results/demo --port 8080
    """
    from arena.results import DATABASE
    from arena.results.reader import NoResults
    from arena.text import plural, printable
    from arena.web import Folder, results_app, run_server

    def announce(url: str) -> None:
        click.echo(url)
        click.echo(printable(f"{note} Ctrl-C stops the server."), err=True)

    try:
        watched = Folder(folder)
        if (database := watched.path / DATABASE).is_file() and database.stat().st_size > 50e6:
            click.echo("Indexing the games, which takes some seconds for each million.", err=True)
        try:
            with watched.read() as tournament:
                standings = tournament.summary.standings
            note = f"Serving {standings.name}, with {plural(standings.games, 'game')}."
        except NoResults:
            note = f"{folder} holds no results yet. The pages come alive when a run starts there."
        run_server(results_app(watched), host, port, announce)
    except KeyboardInterrupt:
        raise SystemExit(130) from None
