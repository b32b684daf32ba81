"""The command lines that Cortex-Debug, PlatformIO and west build, and what they do next."""
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness.clients import PATIENCE
from harness.gdb import Gdb, config, wait_until
from harness.ocdprof import Process, as_flags, run
from harness.paths import OCDPROF


@pytest.fixture
def board(start_sim):
    """With a config file that leads to it."""
    sim = start_sim("debuggee", latency=500)
    Path("scripts").mkdir()
    Path("scripts/my board.cfg").write_text(config(sim) + "\nset _TARGETNAME chip.cpu\n")
    return sim


def test_cortex_debug(board):
    Path("helpers.tcl").write_text("""
        proc gdb_port {number} { gdb port $number }
        proc set_rtos {name} { [target current] configure -rtos $name }
        proc allow_live_watch {} {
            set core [target current]
            $core configure -gdb-max-connections [expr {[$core cget -gdb-max-connections] + 1}]
        }""")
    with Process("-f", "helpers.tcl", *as_flags("gdb_port 0", "tcl_port 0", "telnet_port 0"),
                 "-s", "scripts", "-f", "my board.cfg",
                 *as_flags("set_rtos FreeRTOS", "allow_live_watch")) as server:
        port = server.wait_for_log(r"Info\s:[^\n]*Listening on port (\d+) for gdb connection")[1]
        commands = [f"-target-select extended-remote 127.0.0.1:{port}",
                    '-interpreter-exec console "monitor reset halt"', "-target-download",
                    '-interpreter-exec console "monitor halt"', "-break-insert -t main",
                    "-exec-continue", "-thread-info", "-stack-list-frames",
                    "-data-list-register-values x", "-target-disconnect"]
        output = subprocess.run(["gdb-multiarch", "-nx", "-q", "--interpreter=mi2", board.elf],
                                input="\n".join(commands) + "\n", text=True, timeout=PATIENCE,
                                capture_output=True, check=True).stdout
        assert "^error" not in output
        assert re.search(r'\*stopped,reason="breakpoint-hit".*func="main"', output)

        with Gdb(board.elf) as gdb, Gdb(board.elf) as live_watch:
            for client in gdb, live_watch:
                client(f"target extended-remote 127.0.0.1:{port}")
            gdb.start("continue")
            wait_until(lambda: live_watch.value("rounds") > 2)
            assert "SIGINT" in gdb.interrupt()


def test_platformio_over_a_pipe(board):
    command = shlex.join([str(OCDPROF), "-s", "scripts", "-c",
                          "gdb_port pipe; tcl_port disabled; telnet_port disabled",
                          "-f", "my board.cfg", "-c", "adapter speed 2000; puts chatter"])
    with Gdb(board.elf) as gdb:
        assert "Remote debugging using" in gdb(f"target extended-remote | {command}")
        assert "Transfer rate" in gdb("monitor init", "load")
        assert "main ()" in gdb("monitor reset halt", "tbreak main", "continue")
        assert "Wrote gmon.out" in gdb("monitor puts chatter; profile 0.2 gmon.out")
        gdb("monitor reset")
    assert board.truth()["state"] == "running"


def test_west(board):
    result = run("--version")
    version = re.search(r"Open On-Chip Debugger v?(\d+.\d+.\d+)", result.stdout + result.stderr)
    assert version[1] == "0.12.0"
    with Process("-s", "scripts", "-f", "scripts/my board.cfg",
                 *as_flags("tcl_port 0", "telnet_port 0", "gdb_port 0",
                           "$_TARGETNAME configure -rtos Zephyr"),
                 "-c init", "-c targets", "-c", "halt") as server:
        port = server.wait_for_log(r"Listening on port (\d+) for gdb")[1]
        with Gdb(board.elf) as gdb:
            assert "Transfer rate" in gdb(f"target extended-remote 127.0.0.1:{port}", "load")
            assert "Breakpoint 1, twice" in gdb("break twice", "continue")
        assert server.stop() == -signal.SIGTERM
