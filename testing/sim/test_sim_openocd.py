"""Unmodified OpenOCD, with its own target file, takes the simulator for a real board."""
from pathlib import Path

import pytest

from harness.firmware import symbols
from harness.gprof import flat_profile
from harness.openocd import run_openocd, show, shown


def test_attach_halt_step_and_memory(sim):
    Path("pattern.bin").write_bytes(bytes(range(251)) * 20)
    log = run_openocd(sim, "echo [dap info]", "reset halt", show("reset", "reg pc"),
                      "step", show("stepped", "reg pc"),
                      "reg d3 0x1122334455667788", "step", show("d3", "reg d3 force"),
                      show("vectors", "read_memory 0x08000000 32 2"),
                      "load_image pattern.bin 0x20010ff1", "dump_image back.bin 0x20010ff1 5020",
                      "resume", "halt")

    entry = symbols(sim.elf)["reset_handler"].start
    for found in ("0x4ba00477", "0x06413041", "Cortex-M4 r0p1", "6 breakpoints, 4 watchpoints",
                  "Cortex-M4 SCS"):
        assert found in log
    assert shown(log, "reset") == [entry]
    assert shown(log, "stepped")[0] - entry in (2, 4)
    assert shown(log, "d3") == [0x1122334455667788]
    assert shown(log, "vectors") == [0x20020000, entry | 1]
    assert Path("back.bin").read_bytes() == Path("pattern.bin").read_bytes()
    assert sim.truth()["state"] == "halted"


def test_breakpoints(start_sim):
    sim = start_sim("ram", lockstep=False)
    commands = ["halt"]
    for name, kind in ("in_flash", "hw"), ("in_ram", ""):
        address = symbols(sim.elf)[name].start
        commands += [f"bp {address} 2 {kind}", "resume", "wait_halt 60000", show(name, "reg pc"),
                     f"rbp {address}"]
    log = run_openocd(sim, *commands, "resume")
    for name in "in_flash", "in_ram":
        assert shown(log, name) == [symbols(sim.elf)[name].start]
    sim.run(0.01)
    assert sim.truth()["state"] == "running"


def test_watchpoint(start_sim):
    sim = start_sim(lockstep=False)
    rounds = symbols(sim.elf)["rounds"].start
    log = run_openocd(sim, "halt", show("before", f"read_memory {rounds} 32 1"),
                      f"wp {rounds} 4 w", "resume", "wait_halt 60000",
                      show("after", f"read_memory {rounds} 32 1"), show("pc", "reg pc"))
    assert "halted due to watchpoint" in log
    assert shown(log, "after")[0] == shown(log, "before")[0] + 1
    assert shown(log, "pc")[0] in symbols(sim.elf)["main"]


def test_recovery_from_wait_and_bus_errors(sim):
    # OpenOCD copes with WAIT on JTAG only well inside a batch.
    sim.fault("wait", 3, after=700)
    log = run_openocd(sim, show("flash", "read_memory 0x08000000 32 1000"),
                      "if {![catch {read_memory 0x60000000 32 1}]} {error {no fault}}",
                      show("stack", "read_memory 0x08000000 32 1"))
    assert "WAIT" in log
    assert shown(log, "flash") == [sim.peek(0x08000000 + 4 * i) for i in range(1000)]
    assert shown(log, "stack") == [0x20020000]


def test_profile_agrees_with_the_truth(sim):
    run_openocd(sim, "halt", "profile 100 gmon.out")
    assert sim.truth()["pc_samples"] >= 9000
    percents = flat_profile(sim.elf, "gmon.out").percents
    for name in "heavy", "medium", "light", "rare":
        assert percents[name] == pytest.approx(sim.shares()[name], abs=1.5)
