"""Unmodified OpenOCD judges the simulated Cortex-A and Cortex-R boards."""
import subprocess

import pytest

from harness.application import ARMV7, ARMV8, application, target_commands
from harness.firmware import symbols
from harness.ocdprof import as_flags
from harness.openocd import NO_SERVERS, show, shown
from harness.paths import OPENOCD


def openocd(sim, config, *commands):
    script = [*NO_SERVERS, *sim.adapter_commands("remote_bitbang", "jtag"), *config, "init",
              *commands, "shutdown"]
    result = subprocess.run([OPENOCD, *as_flags(*script)], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, timeout=120)
    # A Cortex-A8 has no such register format, and OpenOCD complains of that.
    log = result.stdout.replace("Error: MPIDR not in multiprocessor format", "")
    assert result.returncode == 0 and "Error" not in log, log
    return log


# OpenOCD does not open the software locks, which the cortex-a72 board shows.
@pytest.mark.parametrize("board", [*ARMV7, *ARMV8[:2]])
def test_openocd_halts_and_reads_registers_and_memory(start_sim, board):
    sim = start_sim(application(board), board=board, core_clock=100_000)
    names = symbols(sim.elf)
    spare = names["spare"].start
    sim.run(0.01)
    log = openocd(sim, target_commands(board), "halt", show("pc", "reg pc"), show("sp", "reg sp"),
                  show("words", f"read_memory {spare} 32 3"),
                  show("bytes", f"read_memory {spare + 1} 8 2"),
                  f"write_memory {spare + 8} 32 {{1 2 3}}", f"mwh {spare + 8} 0xbeef", "resume")
    assert shown(log, "pc")[0] in names["heavy"]
    assert 0x1001F000 < shown(log, "sp")[0] < 0x10020000
    assert shown(log, "words") == [0x11223344, 0x55667788, 0]
    assert shown(log, "bytes") == [0x33, 0x22]
    assert [sim.peek(spare + offset) for offset in (8, 12, 16)] == [0xBEEF, 2, 3]
    truth = sim.truth()
    assert (truth["state"], truth["halts"], truth["altered_stops"]) == ("running", 1, 0)


@pytest.mark.parametrize("board", ["cortex-a7", "cortex-a53"])
def test_openocd_steps_and_meets_breakpoints_and_watchpoints(start_sim, board):
    sim = start_sim(application(board), board=board)
    names = symbols(sim.elf)
    rare, medium = names["rare"].start, names["medium"].start
    log = openocd(sim, target_commands(board), "halt",
                  f"bp {rare} 4 hw", "resume", "wait_halt", show("hardware", "reg pc"),
                  f"rbp {rare}", "step", show("step", "reg pc"),
                  f"bp {medium} 4", "resume", "wait_halt", show("software", "reg pc"),
                  f"rbp {medium}",
                  f"wp {names['rounds'].start} 4 w", "resume", "wait_halt", show("watch", "reg pc"))
    assert shown(log, "hardware") + shown(log, "step") + shown(log, "software") == [
        rare, rare + 4, medium]
    assert shown(log, "watch")[0] in names["main"]


def test_openocd_attaches_by_a_stock_target_file(start_sim):
    sim = start_sim(application("cortex-a55"), board="cortex-a55")
    log = openocd(sim, ["set CHIPCORES 2", "source [find target/bcm2711.cfg]"],
                  "targets bcm2711.cpu1", "halt", show("pc", "reg pc"))
    assert shown(log, "pc")[0] in symbols(sim.elf)["secondary"]
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "halted"]
