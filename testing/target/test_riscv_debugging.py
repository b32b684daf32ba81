"""Run control, registers, memory and breakpoints of RISC-V harts, judged by the simulator."""
import subprocess
from pathlib import Path

import pytest

from harness import riscv
from harness.firmware import firmware, symbols
from harness.gdb import Gdb
from harness.ocdprof import batch
from harness.riscv import debug_state, serve
from harness.sampling import wait_until


def number(server, command):
    return int(server.rpc(command).split()[-1], 16)


@pytest.mark.parametrize("board, features, driver", [
    ("rv32", riscv.FULL, "remote_bitbang"), ("rv32", riscv.SMALLEST, "cmsis-dap"),
    ("rv32", riscv.NO_PROGRAM, "cmsis-dap"), ("rv64", riscv.PROGRAM_ONLY, "cmsis-dap"),
    ("rv64", riscv.ABSTRACT_ONLY, "cmsis-dap"), ("rv64", "progbuf-spoils-dpc=1", "cmsis-dap")])
def test_run_control_registers_and_memory(start_sim, board, features, driver):
    sim = start_sim(board=board, riscv=features)
    found = debug_state(sim)
    flash, spare = riscv.FLASH[board], riscv.RAM[board] + 0x83C1
    Path("pattern.bin").write_bytes(bytes(range(251)))
    with serve(sim, board, driver=driver) as server:
        assert f"XLEN={board[2:]}" in server.log
        assert debug_state(sim) == found
        server.rpc("reset halt")
        assert number(server, "reg pc") == sim.truth()["pc"] == flash
        server.rpc("step")
        assert number(server, "reg pc") == flash + 4

        server.rpc("resume")
        sim.run(0.01)
        server.rpc("halt")
        before = sim.truth()
        server.rpc(f"load_image pattern.bin {spare}; dump_image back.bin {spare} 251")
        assert Path("back.bin").read_bytes() == Path("pattern.bin").read_bytes()
        assert [sim.peek(spare + offset) for offset in (-1, 251)] == [0x02010000, 0]
        assert "cannot read memory at 0x60000000" in server.rpc.error_of("mdw 0x60000000")
        assert [number(server, f"reg {name}") for name in ("sp", "fp", "s1", "pc")] == [
            *(before["x"][index] for index in (2, 8, 9)), before["pc"]]
        server.rpc(f"reg t6 {spare}; reg mscratch {spare + 1}")
        assert number(server, "reg mscratch") == spare + 1
        assert (sim.truth()["x"], sim.truth()["pc"]) == ([*before["x"][:31], spare], before["pc"])
        server.rpc("resume")
    assert debug_state(sim) == found


@pytest.mark.parametrize("board, features", [("rv32", riscv.PROGRAM_ONLY), ("rv64", "v1=1")])
def test_gdb(start_sim, board, features):
    sim = start_sim("debuggee", board=board, riscv=features)
    found = debug_state(sim)
    with serve(sim, board) as server, Gdb(sim.elf) as gdb:
        assert "warning" not in gdb.connect(server)
        assert gdb.value("sizeof $pc") == int(board[2:]) // 8
        assert "in_ram ()" in gdb("break in_ram", "continue")
        assert gdb.value("$pc") == sim.truth()["pc"]
        assert "main ()" in gdb("backtrace")
        assert "twice (number=21)" in gdb("delete", "set var rounds = 21", "hbreak twice",
                                          "continue")
        assert "Value returned is $1 = 42" in gdb("delete", "finish")
        assert "Old value = 21\nNew value = 22" in gdb("watch rounds", "continue")
        assert "Value = 2000" in gdb("delete", "rwatch phase_length", "continue")
        gdb("delete")
        if board == "rv64":
            assert "= 1.5" in gdb("set $ft3.double = 1.5", "maint flush register-cache", "p $ft3")
        assert "mcause" in gdb("info registers csr")
        gdb.start("continue")
        wait_until(lambda: sim.truth()["state"] == "running")
        assert "SIGINT" in gdb.interrupt()
        gdb("monitor resume", "disconnect")
    assert debug_state(sim) == found


def test_breakpoints_outlast_a_reset_and_triggers_run_out(start_sim):
    sim = start_sim("debuggee", board="rv32", riscv="triggers=2")
    at = {name: addresses.start for name, addresses in symbols(sim.elf).items()}
    with serve(sim, "rv32") as server:
        server.rpc(f"bp {at['main']} 2 hw; wp {at['scratch'] + 8} 4 r")
        assert "has 2 triggers" in server.rpc.error_of(f"bp {at['twice']} 2 hw")
        server.rpc("reset run; wait_halt 60000")
        assert sim.truth()["pc"] == at["main"]
    assert debug_state(sim)["triggers"] == 0


@pytest.mark.parametrize("board, features", [("rv32", riscv.PROGRAM_ONLY), ("rv64", riscv.FULL)])
def test_semihosting_lasts_through_a_reset(start_sim, board, features):
    sim = start_sim("riscv/greeter", board=board, riscv=features, halted=True, latency=200)
    with serve(sim, board, "init", "arm semihosting enable", "reset run",
               stdout=subprocess.PIPE) as server:
        assert server.process.stdout.readline() == b"hello from a hart\n"
        server.wait_for_log("halted due to breakpoint")
        assert sim.truth()["pc"] in symbols(sim.elf)["plain_ebreak"]
        server.rpc.start(f"resume {sim.truth()['pc'] + 2}")
        assert server.wait() == 7


@pytest.mark.parametrize("features", ["late-triggers=1", "late-triggers=1,v1=1"])
def test_triggers_that_fire_after_the_instruction(start_sim, features):
    elf = firmware("phases", board="rv32", flags=["-DOTHER_CYCLES=2000"])
    sim = start_sim(elf, board="rv32", riscv=features)
    found, other = debug_state(sim), symbols(elf)["other"].start
    with serve(sim, "rv32") as server:
        server.rpc(f"profile start -elf {elf} -from first -until other -passes 5")
        wait_until(lambda: server.status()["state"] == "stopped" or "halted due to" in server.log)
        assert "halted due to" not in server.log
        assert debug_state(sim)["halted"] is False

        server.rpc(f"wp {riscv.RAM['rv32'] + 0x8000} 4 w; bp {other} 2 hw; wait_halt 60000")
        assert sim.truth()["pc"] in (other + 2, other + 4)
        assert "halted due to breakpoint" in server.log
        server.rpc("resume")
    assert debug_state(sim) == found


@pytest.mark.parametrize("features", [riscv.FULL, riscv.NO_PROGRAM])
def test_a_software_breakpoint_gets_past_the_instruction_cache(start_sim, features):
    """The simulator reports a breach when the hart fetches what its cache would hide."""
    sim = start_sim("debuggee", board="rv32", riscv=f"icache=1,{features}".rstrip(","))
    place = symbols(sim.elf)["in_ram"].start
    sim.run(0.02)
    with serve(sim, "rv32") as server:
        server.rpc(f"bp {place} 2; wait_halt 60000")
        assert sim.truth()["pc"] == place
        server.rpc(f"rbp {place}; resume")
        sim.run(0.02)
    assert debug_state(sim)["triggers"] == 0


def test_what_the_system_bus_cannot_reach_is_read_another_way(start_sim):
    sim = start_sim(board="rv32")
    timer_compare = 0x02004000
    with serve(sim, "rv32") as server:
        server.rpc("riscv set_mem_access sysbus progbuf")
        assert "system bus answered with an error" in server.rpc.error_of(f"mdw {timer_compare}")
        assert number(server, f"halt; mdw {timer_compare}") == 0xFFFFFFFF


def test_reg_lists_past_a_missing_csr_and_knows_s0_and_priv(start_sim):
    sim = start_sim(board="rv32")
    with serve(sim, "rv32", "riscv expose_csrs 2047") as server:
        listing = server.rpc("halt; reg")
        assert "csr2047 (/32): unavailable" in listing and "priv (/8): 0x03" in listing
        server.rpc("reg s0 0x1234; reg priv 3")
        assert sim.truth()["x"][8] == number(server, "reg fp") == 0x1234


def test_riscv_commands(start_sim):
    sim = start_sim(board="rv64", riscv="harts=2")
    with serve(sim, "rv64", "riscv expose_csrs 832=spare,833-834", "riscv set_ebreakm off",
               "riscv set_reset_timeout_sec 120", "riscv set_command_timeout_sec 120",
               "riscv set_enable_virt2phys off", harts=2) as server:
        word = f"mdw {riscv.FLASH['rv64']}"
        assert f"{sim.peek(riscv.FLASH['rv64']):08x}" in server.rpc(word)
        server.rpc("riscv set_mem_access progbuf")
        assert "has to be halted" in server.rpc.error_of(word)
        assert "progbuf" in server.rpc.error_of("riscv set_mem_access dma")

        server.rpc("halt; reg mscratch 0x1234")
        assert [core["state"] for core in sim.truth()["cores"]] == ["running", "halted"]
        assert (number(server, "reg csr_spare"), number(server, "reg mhartid")) == (0x1234, 1)
        assert number(server, "reg csr833") == number(server, "reg mepc")
        assert number(server, "riscv dmi_write 4 0xABCD; riscv dmi_read 4") == 0xABCD
        server.rpc("resume")
        assert not sim.truth(1)["registers"]["dcsr"] & 1 << 15


def test_wrong_set_ups_are_named(start_sim):
    sim = start_sim(board="rv64")

    def log_of(*commands):
        return batch(*sim.adapter_commands(transport="jtag"), "jtag newtap chip cpu -irlen 5",
                     "target create hart riscv -chain-position chip.cpu", *commands, "init", "halt",
                     status=1).stderr

    assert "there is no hart 1" in log_of("hart configure -coreid 1")
    assert "there is no hart 8" in log_of("hart configure -coreid 8")
    assert "does not answer as a RISC-V debug transport" in log_of("riscv set_ir dtmcs 0x12")
    sim.fault("locked")
    assert "forbids debugging" in log_of()
    assert sim.truth()["halts"] == 0
