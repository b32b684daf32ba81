"""What every test gets: a working folder of its own, and the closing count."""
import os

import pytest

from harness.paths import BUILD, TOP

pytest_plugins = ["harness.sim", "harness.usb"]

os.environ["LSAN_OPTIONS"] = f"suppressions='{TOP}/testing/leaks.supp':print_suppressions=0"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_terminal_summary(terminalreporter):
    def count(*outcomes):
        return sum(len(terminalreporter.stats.get(outcome, [])) for outcome in outcomes)

    summary = f"{count('passed')} passed, {count('failed', 'error')} failed\n"
    (BUILD / "summary.txt").write_text(summary)
