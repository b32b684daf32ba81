"""`ocdprof top`, in tmux and in a pipe."""
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.firmware import firmware
from harness.ocdprof import Process, environment, run
from harness.paths import OCDPROF
from harness.reports import board_flags
from harness.sampling import debug_state, wait_until


class Terminal:
    """A tmux server of its own, with one window."""

    def tmux(self, *words):
        return subprocess.check_output(["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null",
                                        *map(str, words)], text=True, env=environment())

    def start(self, *words):
        command = shlex.join(map(str, [OCDPROF, "top", *words]))
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, "sh", "-c",
                  f"trap : INT; stty -g >before; {command}; s=$?; stty -g >after; "
                  'echo "ended with $s"; read line')

    def shows(self, pattern):
        """Returns the screen once it does."""
        screens = []

        def matches():
            screens.append(self.tmux("capture-pane", "-p"))
            return re.search(pattern, screens[-1], re.DOTALL)

        wait_until(matches)
        return screens[-1]


@pytest.fixture
def terminal():
    yield Terminal()
    Terminal().tmux("kill-server")


def test_it_follows_keys_and_resizing_and_leaves_all_as_it_was(sim, terminal):
    found = debug_state(sim)
    terminal.start(*board_flags(sim), "--elf", sim.elf, "--interval", "0.2")
    terminal.shows(r"CPU load 100.*█+ +burn .*q quit")
    terminal.tmux("send-keys", "v")
    terminal.shows(r"Symbol.* heavy .* medium .* light .* rare ")

    terminal.tmux("resize-window", "-x", 50, "-y", 9)
    screen = terminal.shows(r"^CPU load.*…\n.* heavy .* medium [^\n]*\n[^\n]* more\nq quit")
    assert len(screen.splitlines()) == 9

    terminal.tmux("resize-window", "-x", 100, "-y", 40)
    terminal.tmux("send-keys", "q")
    assert "q quit" not in terminal.shows(r" heavy .*ended with 0")
    assert Path("before").read_text() == Path("after").read_text()
    assert debug_state(sim) == found


def test_it_reads_a_rebuilt_elf(sim, terminal):
    shutil.copy(firmware("ram"), "app.elf")
    terminal.start(*board_flags(sim), "--elf", "app.elf", "--interval", "0.2", "--by", "symbol")
    terminal.shows(r"app.elf is not what the target runs.* in_flash ")
    Path("app.elf").write_bytes(sim.elf.read_bytes()[:100])
    terminal.shows(r"keeping the old names: app.elf: truncated.* in_flash ")
    shutil.copy(sim.elf, "app.elf")
    terminal.shows(r"^CPU load.* heavy .*read again")
    terminal.tmux("send-keys", "C-c")
    terminal.shows(r" heavy .*ended with 130")
    assert Path("before").read_text() == Path("after").read_text()


def test_a_pipe_gets_plain_snapshots_of_a_window_that_does_not_grow(sim):
    with Process("top", *board_flags(sim), "--elf", sim.elf, "--interval", "0.05",
                 "--window", "0.1", stdout=subprocess.PIPE, text=True) as top:
        text = ""
        while len(seconds := re.findall(r"samples in ([\d.]+) s", text)) < 30:
            line = top.process.stdout.readline()
            assert line, top.log
            text += line
        top.process.stdout.close()
        assert top.wait() == 0
    assert " burn " in text and "\x1b" not in text
    # Two intervals each: the whole run would be fifteen times the start.
    assert min(map(float, seconds[-10:])) < 3 * max(map(float, seconds[:3]))


def test_it_ends_by_itself_with_a_last_snapshot(sim):
    text = run("top", *board_flags(sim), "--elf", sim.elf, "-t", "0.3", "--interval", "60",
               "--window", "60").stdout
    assert text.count("samples in") == 1 and " burn " in text


def test_the_last_snapshot_counts_no_sample_twice(sim):
    done = run("top", *board_flags(sim), "--elf", sim.elf, "-t", "0.5", "--interval", "0.1",
               "--window", "60")
    counts = re.findall(r"([\d,]+) samples in", done.stdout)
    taken = re.search(r"Profiling completed. (\d+) samples", done.stderr)[1]
    assert len(counts) > 1 and int(counts[-1].replace(",", "")) <= int(taken)
