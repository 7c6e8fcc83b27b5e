import signal
import socket

import httpx
import pytest

from arena.errors import ArenaError, UsageError
from arena.web import Folder, Site, run_server
from tests.web.conftest import running


def test_serve_prints_its_url_and_ends_quietly_on_ctrl_c(league, tmp_path, request):
    # A job in a shell's background has SIGINT ignored, and its children would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with running("serve", league.path, "--port", 0, log=tmp_path / "log") as server:
        url = server.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        assert httpx.get(f"{url}api/standings", trust_env=False).json()["games"] == len(league.games)
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ArenaError, match="another program"):
        run_server(Site().app(), "127.0.0.1", taken.getsockname()[1], print)


def test_a_file_is_no_results_folder_but_the_database_stands_for_its_own(league, tmp_path):
    (tmp_path / "games.jsonl").touch()
    with pytest.raises(UsageError, match="is a file"):
        Folder(tmp_path / "games.jsonl")
    assert Folder(league.path / "results.db").path == league.path
