"""Debugging with the real GDB."""
import re
import subprocess

import pytest

from harness.firmware import firmware, symbols
from harness.gdb import Gdb, config, debugging, wait_until
from harness.ocdprof import Server
from harness.sim import FOREVER

FLASH_BANK = "flash bank chip.flash stm32f2x 0x08000000 0x100000 0 0 chip.cpu"


@pytest.fixture
def board(start_sim):
    """In lockstep, the latency is what lets the core get on between two polls."""
    return start_sim("debuggee", latency=500)


@pytest.mark.parametrize("protocol", ["remote", "extended-remote"])
def test_attaching_halts_and_detaching_leaves_the_core_as_found(board, protocol):
    with debugging(board, protocol=protocol) as (_, gdb):
        assert board.truth()["state"] == "halted"
        assert gdb.value("$pc") == board.truth()["pc"]
        assert "Breakpoint 1, second_phase" in gdb("break second_phase", "continue")
        assert re.search(r"#1 .* in main ", gdb("backtrace"))
        assert "detached" in gdb("detach")
        assert (board.truth()["state"], board.truth()["breakpoints"]) == ("running", 0)


def test_core_found_halted_stays_halted(start_sim):
    board = start_sim("debuggee", halted=True)
    with debugging(board) as (_, gdb):
        assert "detached" in gdb("detach")
        assert board.truth()["state"] == "halted"


def test_registers(board):
    with debugging(board) as (server, gdb):
        gdb("tbreak first_phase", "continue")
        assert gdb.value("$sp") == gdb.value("$msp")
        gdb("set $r4 = 0x12345678", "set $s0 = 1.5", "set $s1 = -2", "set $primask = 1")
        assert "0x12345678" in server.rpc("reg r4")
        assert "0xc00000003fc00000" in server.rpc("reg d0")
        assert "0x01" in server.rpc("reg primask")
        assert "fpscr" in gdb("info all-registers")
        assert "= 42" in gdb("print twice(21)")

        gdb("set remote set-register-packet off", "set $r5 = 0xabcd")
        assert "0x0000abcd" in server.rpc("reg r5")


def test_core_without_an_fpu(start_sim):
    with debugging(start_sim("debuggee", board="rp2040", latency=500),
                   port="-dp-id 0x01002927 -instance-id 0") as (_, gdb):
        listing = gdb("info all-registers")
        assert "xPSR" in listing and "fpscr" not in listing
        assert "Breakpoint 1, twice" in gdb("break twice", "continue")


def test_breakpoints_in_flash_and_ram(board):
    board.run(0.01)
    with debugging(board) as (_, gdb):
        gdb("tbreak first_phase", "continue", "hbreak second_phase", "break *in_ram", "break twice")
        for function in ["second_phase", "in_ram", "twice"] * 2:
            assert re.search(rf"Breakpoint \d, {function} ", gdb("continue"))
        assert "Value returned" in gdb("finish")

        code = gdb("x/2xh in_ram")
        assert gdb("set breakpoint always-inserted on", "enable", "x/2xh in_ram") == code
        assert board.peek(symbols(board.elf)["in_ram"].start) >> 8 & 0xFF == 0xBE


def test_running_out_of_comparators_is_an_error(board):
    with debugging(board) as (server, gdb):
        gdb(*[f"break *{symbols(board.elf)['main'].start + 4 * n}" for n in range(7)])
        assert "Cannot insert breakpoint" in gdb("continue")
        server.wait_for_log("none is free")


def test_stepping(board):
    with debugging(board) as (_, gdb):
        gdb("tbreak twice", "continue")
        before = board.truth()["cycles"]
        assert "SIG" not in gdb("stepi", "stepi")
        assert board.truth()["cycles"] == before + 2
        assert gdb.value("$pc") == board.truth()["pc"]
        assert "rounds++" in gdb("next")


def test_watchpoints(board):
    board.run(0.01)
    with debugging(board) as (_, gdb):
        rounds = gdb.value("rounds")
        assert f"New value = {rounds + 1}\n" in gdb("watch rounds", "continue")
        assert f"Value = {0x12345678}\n" in gdb("delete", "rwatch constant", "continue")
        assert "Value = 2000\n" in gdb("delete", "awatch phase_length", "continue")
        assert board.truth()["watchpoints"] == 0


def test_interrupt_and_halts_by_others(board):
    with debugging(board) as (server, gdb):
        gdb.start("continue")
        wait_until(lambda: board.truth()["state"] == "running")
        assert "SIGINT" in gdb.interrupt()
        assert gdb.value("$pc") == board.truth()["pc"]

        gdb.start("continue")
        wait_until(lambda: board.truth()["state"] == "running")
        server.rpc("reset halt")
        assert "reset_handler" in gdb.finish()

        assert "Breakpoint 1, twice" in gdb("break twice", "monitor resume", "continue")


def test_restarting_and_attaching_again(board):
    with debugging(board) as (_, gdb):
        resets = board.truth()["resets"]
        assert "main ()" in gdb("start")
        assert board.truth()["resets"] == resets + 1
        gdb("detach")
        assert board.truth()["state"] == "running"
        gdb("attach 1")
        assert gdb.value("$pc") == board.truth()["pc"]


def test_gdb_that_dies_leaves_no_breakpoints(board):
    with debugging(board) as (server, gdb):
        gdb("break unexpected_exception", "watch scratch[3]")
        gdb.start("continue")
        wait_until(lambda: board.truth()["state"] == "running")
        gdb.process.kill()
        server.wait_for_log("dropped 'gdb' connection")
        truth = board.truth()
        assert (truth["state"], truth["breakpoints"], truth["watchpoints"]) == ("running", 0, 0)


def test_event_scripts_replace_the_halt_and_the_resume(board):
    events = "chip.cpu configure -event gdb-attach {} -event gdb-detach {halt}"
    with debugging(board, events) as (_, gdb):
        wait_until(lambda: gdb.value("rounds") > 2)
        assert "unavailable" in gdb("print $r0")
        assert board.truth()["halts"] == 0
        gdb("detach")
        assert board.truth()["state"] == "halted"


def test_memory(board, tmp_path):
    data = bytes(range(256)) * 100
    (tmp_path / "in.bin").write_bytes(data)
    with debugging(board) as (_, gdb):
        gdb("restore in.bin binary 0x20001001",
            f"dump memory out.bin 0x20001001 {0x20001001 + len(data)}")
        assert (tmp_path / "out.bin").read_bytes() == data
        assert "Cannot access memory" in gdb("x 0x30000000")
        assert "Cannot access memory" in gdb("set *(int *)&constant = 1")
        # A device's register need not read back what was written: this one is cleared.
        assert gdb("set *(int *)0xE000E018 = 5") == ""


@pytest.mark.parametrize("bank", ["", FLASH_BANK], ids=["no map", "map"])
def test_load_needs_flash_to_hold_the_bytes(board, bank):
    event = "chip.cpu configure -event gdb-flash-write-end {echo {end of load}}"
    with debugging(board, bank, event) as (server, gdb):
        regions = re.findall(r"0x0*(\w+) 0x0*(\w+) (\w+)", gdb("info mem"))
        assert regions == ([("0", "8000000", "rw"), ("8000000", "8100000", "flash"),
                            ("8100000", "100000000", "rw")] if bank else [])
        assert "Transfer rate" in gdb("load")
        assert "Transfer rate" not in gdb(f"load {firmware('mix')}")
        server.wait_for_log("usual tool")
        assert "MIS-MATCHED" not in gdb("compare-sections -r")
        if bank:
            server.wait_for_log("end of load")
            assert "Error" in gdb("flash-erase")


def test_load_writes_ram(board):
    subprocess.run(["arm-none-eabi-objcopy", "--only-section=.text", "--change-section-address",
                    ".text=0x20008000", board.elf, "text.elf"], check=True)
    with debugging(board) as (_, gdb):
        assert "MIS-MATCHED" in gdb("file text.elf", "compare-sections")
        assert "Transfer rate" in gdb("load")
        assert re.search(r"range 0x20008000 .*: matched", gdb("compare-sections"))


def test_monitor(board):
    with debugging(board) as (_, gdb):
        assert gdb("monitor echo one; expr {6 * 7}") == "one\n42\n"
        assert gdb("monitor string repeat x 9000") == "x" * 9000 + "\n"
        assert gdb(r'monitor format "\x1b\[2J"') == "\\x1b[2J\n"
        assert 'invalid command name "nonsense"' in gdb("monitor nonsense")

        assert "flush register-cache" in gdb("monitor reset halt")
        before = board.truth()["cycles"]
        gdb("monitor gdb_sync", "stepi")
        assert board.truth()["cycles"] == before
        assert gdb.value("$pc") == symbols(board.elf)["reset_handler"].start


def test_settings(board):
    with debugging(board, FLASH_BANK, "gdb_memory_map disable", "gdb_target_description disable",
                   "gdb_breakpoint_override soft") as (server, gdb):
        assert "no memory regions" in gdb("info mem")
        assert gdb.value("$pc") == board.truth()["pc"]
        assert "Cannot insert breakpoint" in gdb("break twice", "continue")
        server.wait_for_log("read-only")
        gdb("monitor gdb_save_tdesc", "set tdesc filename chip.cpu.xml")
        assert "org.gnu.gdb.arm.vfp" in gdb("maintenance print xml-tdesc")


def test_ctrl_c_works_when_the_board_has_gone_silent(board):
    with debugging(board) as (server, gdb):
        gdb.start("continue")
        wait_until(lambda: board.truth()["state"] == "running")
        board.fault("no-answer", FOREVER)
        server.wait_for_log("polling failed")
        assert "Error: no answer" in gdb.interrupt()
        board.fault("no-answer", 0)
        server.wait_for_log("answers again")
        assert "Breakpoint 1, twice" in gdb("break twice", "continue")


def test_each_core_has_a_port(board):
    others = ["target create chip.bus mem_ap -dap chip.dap -ap-num 0",
              "target create chip.hidden cortex_m -dap chip.dap -gdb-port disabled",
              "target create chip.twin cortex_m -dap chip.dap"]
    with Server(config(board), *others) as server, Gdb(board.elf) as gdb:
        first, second = re.findall(r"Listening on port (\d+) for gdb", server.log)
        assert server.rpc("gdb_port") == first
        for port, name in [(first, "chip.cpu"), (second, "chip.twin")]:
            gdb(f"target remote 127.0.0.1:{port}")
            assert gdb("monitor target current") == f"{name}\n"
            gdb("disconnect")
