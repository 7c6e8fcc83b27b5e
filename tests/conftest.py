import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import processes_marked  # noqa: E402


@pytest.fixture
def short_tmp():
    """A TMPDIR with a path short enough for the arena to keep its sockets there."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def marked(tmp_path):
    """Lists the test's living processes, and ends those that a failed test leaves."""
    yield lambda: processes_marked(tmp_path)
    for process in processes_marked(tmp_path):
        with suppress(psutil.Error):
            process.kill()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report
