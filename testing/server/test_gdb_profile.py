"""Profiling from inside a debugging run."""
import json
import re
import time
from pathlib import Path

import pytest

from harness.gdb import debugging, wait_until
from harness.ocdprof import run
from harness.paths import TOP

methods = pytest.mark.parametrize("method", ["pcsr", "halt"])


@pytest.fixture
def board(start_sim):
    return start_sim("debuggee", latency=500)


def samples_in(function, path, elf):
    rows = json.loads(run("report", path, "--elf", elf, "--json").stdout)["rows"]
    return sum(row["samples"] for row in rows if function in (row["name"], row.get("inlined_in")))


@methods
def test_monitor_profile_runs_the_core_and_halts_it_again(board, method):
    manual = (TOP / "doc" / "gdb.md").read_text()
    Path("hook.gdb").write_text(re.search(r"define hookpost-monitor.*?\nend\n", manual, re.S)[0])
    with debugging(board) as (server, gdb):
        gdb("break twice", "continue", "backtrace")
        output = gdb(f"monitor profile 0.5 gmon.out -method {method}")
        assert "Wrote gmon.out" in output and "flush register-cache" in output
        assert board.truth()["state"] == "halted"
        gdb("maintenance flush register-cache")
        assert gdb.value("$pc") == board.truth()["pc"]
        assert server.status()["samples"] > 0

        assert "Breakpoint 1, twice" in gdb("continue")
        gdb("source hook.gdb", f"monitor profile 0.1 gmon.out -method {method}")
        assert gdb.value("$pc") == board.truth()["pc"]


@pytest.mark.parametrize("then", ["waits", "types on"])
def test_ctrl_c_ends_the_capture_and_keeps_the_result(board, then):
    with debugging(board) as (server, gdb):
        gdb.start("monitor profile 1000 gmon.out -rate 200")
        wait_until(lambda: server.status()["samples"] > 0)
        assert "Quit" in gdb.interrupt()
        if then == "waits":
            wait_until(Path("gmon.out").exists)
        assert gdb("monitor expr {6 * 7}") == "42\n"
        assert Path("gmon.out").exists()
        gdb("maintenance flush register-cache")
        assert (board.truth()["state"], board.truth()["pc"]) == ("halted", gdb.value("$pc"))


@methods
def test_stretch_between_two_breakpoints(board, method):
    with debugging(board) as (server, gdb):
        gdb("tbreak first_phase", "continue")
        gdb("set phase_length = 1000000", f"monitor profile start -method {method} -budget 50")
        time.sleep(0.2)
        assert (server.status()["samples"], server.status()["seconds"]) == (0, 0)

        assert re.search(r"reakpoint \d, second_phase", gdb("tbreak second_phase", "continue"))
        at_breakpoint = server.status()
        time.sleep(0.2)
        gdb("monitor profile stop", "monitor profile save stretch.pb.gz")
        status = server.status()
        assert status["samples"] == at_breakpoint["samples"] > 0
        assert 0 < status["seconds"] < status["elapsed"] - 0.39
        assert (board.truth()["state"], board.truth()["pc"]) == ("halted", gdb.value("$pc"))
    # The last samples may find the core in main, or just arrived at the breakpoint.
    assert samples_in("first_phase", "stretch.pb.gz", board.elf) >= status["samples"] - 2


@methods
def test_no_stop_is_missed_or_invented_during_a_capture(board, method):
    board.run(0.01)
    with debugging(board) as (server, gdb):
        gdb("tbreak first_phase", "continue", "set phase_length = 30011")
        first = gdb.value("rounds")
        gdb(f"monitor profile start -method {method} -budget 50",
            "break in_ram", "break twice", "watch rounds")
        for count in range(first, first + 10):
            assert ", in_ram ()" in gdb("continue")
            assert f"twice (number={count})" in gdb("continue")
            assert f"New value = {count + 1}\n" in gdb("continue")

        gdb("delete")
        gdb.start("continue")
        samples = server.status()["samples"]
        wait_until(lambda: server.status()["samples"] > samples + 10)
        assert "SIGINT" in gdb.interrupt()
        assert (board.truth()["state"], board.truth()["pc"]) == ("halted", gdb.value("$pc"))
        assert server.status()["state"] == "running"
