"""Unmodified OpenOCD takes the simulated RISC-V boards for real ones."""
from pathlib import Path

import pytest

from harness import riscv
from harness.firmware import symbols
from harness.openocd import run_openocd, show, shown


@pytest.mark.parametrize("board, features", [
    ("rv32", riscv.FULL), ("rv32", riscv.PROGRAM_ONLY), ("rv32", riscv.NO_PROGRAM),
    ("rv64", "v1=1,idle=5"), ("rv64", riscv.PROGRAM_ONLY), ("rv64", riscv.ABSTRACT_ONLY)])
def test_attach_halt_step_and_memory(start_sim, board, features):
    sim = start_sim(board=board, riscv=features)
    Path("pattern.bin").write_bytes(bytes(range(251)))
    flash, spare = riscv.FLASH[board], riscv.RAM[board] + 0x8001
    log = run_openocd(sim, "reset halt", show("reset", "reg pc"), "step", show("stepped", "reg pc"),
                      show("code", f"read_memory {flash} 32 4"), f"load_image pattern.bin {spare}",
                      f"dump_image back.bin {spare} 251", "resume", "halt",
                      show("pc", "reg pc"), show("sp", "reg sp"), "reg t6 0x1234", "step",
                      setup=riscv.board_commands(board))

    assert f"XLEN={board[2:]}" in log
    assert shown(log, "reset") == [flash]
    assert shown(log, "stepped") == [flash + 4]
    assert shown(log, "code") == [sim.peek(flash + 4 * i) for i in range(4)]
    assert Path("back.bin").read_bytes() == Path("pattern.bin").read_bytes()
    assert any(shown(log, "pc")[0] in symbols(sim.elf)[name]
               for name in ("main", "heavy", "medium", "light", "rare"))
    truth = sim.truth()
    assert (truth["state"], truth["x"][31]) == ("halted", 0x1234)
    assert abs(truth["x"][2] - shown(log, "sp")[0]) < 64


@pytest.mark.parametrize("board, features", [("rv32", riscv.PROGRAM_ONLY), ("rv64", "v1=1")])
def test_breakpoints_and_watchpoints(start_sim, board, features):
    sim = start_sim("debuggee", board=board, riscv=features)
    at = {name: addresses.start for name, addresses in symbols(sim.elf).items()}
    commands = ["halt"]
    for name, kind in ("twice", "hw"), ("in_ram", ""):
        commands += [f"bp {at[name]} 2 {kind}", "resume", "wait_halt 60000", show(name, "reg pc"),
                     f"rbp {at[name]}"]
    rounds = f"read_memory {at['rounds']} 32 1"
    log = run_openocd(sim, *commands, show("before", rounds), f"wp {at['rounds']} 4 w", "resume",
                      "wait_halt 60000", show("at", rounds), "step", show("after", rounds),
                      setup=riscv.board_commands(board))
    for name in "twice", "in_ram":
        assert shown(log, name) == [at[name]]
    assert shown(log, "before") == shown(log, "at") == [shown(log, "after")[0] - 1]


def test_two_harts(start_sim):
    sim = start_sim(board="rv64", riscv="harts=2")
    log = run_openocd(sim, "targets hart1", "halt", show("id", "reg mhartid"),
                      setup=riscv.board_commands("rv64", harts=2))
    assert "found 2 harts" in log
    assert shown(log, "id") == [1]
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "halted"]
