"""Semihosting on Cortex-A, Cortex-R and AArch64. What each request does is tested on a Cortex-M."""
from pathlib import Path

import pytest

from harness.application import application, serve, untouched
from harness.firmware import symbols
from harness.gdb import Gdb
from harness.sampling import gather

LINES = "0\n1\n2\n3\n4\n"
ENABLE = ["init", "arm semihosting enable", "arm semihosting_resexit enable"]


@pytest.fixture
def start(start_sim):
    return lambda board, flags="": start_sim(application(board, "application_semihost", flags),
                                             board=board)


def let_firmware_start(sim, server):
    server.rpc(f"halt; mww {symbols(sim.elf)['may_start'].start} 1; resume")


@pytest.mark.parametrize("board, flags", [("cortex-a7", "-marm"), ("cortex-r5", "-mthumb"),
                                          ("cortex-a53", "")])
def test_requests_are_served_during_a_capture(start, board, flags):
    sim = start(board, flags)
    found = untouched(sim)["registers"]
    with serve(sim, board, *ENABLE) as server:
        server.rpc("profile start -budget 50")
        gather(server, 1)
        let_firmware_start(sim, server)
        server.wait_for_log("application exited with 7")
    assert Path("log").read_text() == LINES
    assert untouched(sim)["registers"] == found


@pytest.mark.parametrize("board, flags", [("cortex-a7", "-mthumb"), ("cortex-a53", "")])
def test_a_request_is_served_once_under_steps_and_breakpoints(start, board, flags):
    sim = start(board, flags)
    with serve(sim, board, *ENABLE) as server, Gdb(sim.elf) as gdb:
        gdb.connect(server)
        gdb("set var may_start = 1", "tbreak request", "continue")
        assert "SIG" not in gdb("stepi", "stepi", "stepi")
        for command in "tbreak *trap", "thbreak *trap":
            assert ", request (" in gdb(command, "continue")
        gdb("continue")
        assert "application exited with 7" in server.log
    assert Path("log").read_text() == LINES


def test_a_step_serves_a_supervisor_call_until_semihosting_is_disabled(start):
    sim = start("cortex-a9", "-marm")
    names, place = symbols(sim.elf), "dict values [get_reg {pc cpsr}]"
    with serve(sim, "cortex-a9", *ENABLE) as server:
        server.rpc(f"halt; set_reg {{pc {names['request'].start} r0 0x31}}")  # SYS_TICKFREQ
        before = [int(word, 16) for word in server.rpc(place).split()]
        server.rpc("step")
        assert [int(word, 16) for word in server.rpc(place).split()] == [before[0] + 4, before[1]]
        assert int(server.rpc("dict get [get_reg r0] r0"), 16) == 1_000_000

        server.rpc("arm semihosting disable; reset run")
        let_firmware_start(sim, server)
        sim.clear()
        sim.run(0.01)
        assert (sim.truth()["state"], sim.truth()["halts"]) == ("running", 0)
