"""Run control, registers and memory on Cortex-A, Cortex-R and AArch64."""
import pytest

from harness.application import ARMV8, application, serve, untouched
from harness.firmware import symbols
from harness.gdb import Gdb
from harness.ocdprof import Server, batch

BOTH = ["cortex-a7", "cortex-a53"]
PORT = ["swd newdap chip cpu", "dap create chip.dap -chain-position chip.cpu"]


@pytest.fixture
def start(start_sim):
    return lambda board, **options: start_sim(application(board), board=board, **options)


def numbers(text):
    return [int(word, 16) for word in text.split()]


def pc(server):
    return int(server.rpc("dict get [get_reg pc] pc"), 16)


@pytest.mark.parametrize("board", ["cortex-a7", "cortex-r5", "cortex-a53"])
def test_gdb_breaks_steps_and_watches(start, board):
    sim = start(board)
    names = symbols(sim.elf)
    with serve(sim, board) as server, Gdb(sim.elf) as gdb:
        gdb.connect(server)
        for function in "heavy", "medium":
            assert f"{function} ()" in gdb(f"tbreak *{names[function].start}", "continue")
            before = gdb.value("$pc")
            gdb("stepi")
            assert 0 < gdb.value("$pc") - before <= 4
        assert "light ()" in gdb("thbreak light", "continue")
        assert "main" in gdb("backtrace")

        assert "Hardware watchpoint" in gdb("watch rounds")
        rounds = gdb.value("rounds")
        assert f"New value = {rounds + 1}" in gdb("continue")
        gdb("delete", "set var spare[1] = 7")
        assert sim.peek(names["spare"].start + 4) == 7
        gdb("detach")
    truth = sim.truth()
    assert (truth["state"], truth["breakpoints"], truth["watchpoints"]) == ("running", 0, 0)
    assert truth["altered_stops"] == 0


@pytest.mark.parametrize("board", BOTH)
@pytest.mark.parametrize("instruction_microseconds", [0, 30])
def test_memory_of_any_width_and_a_fault_leave_the_registers(start, board,
                                                             instruction_microseconds):
    sim = start(board)
    found, spare = untouched(sim), symbols(sim.elf)["spare"].start
    sim.fault("slow-register", instruction_microseconds)
    with serve(sim, board) as server:
        server.rpc(f"halt; write_memory {spare + 8} 32 {{1 2 3 4}}; mwb {spare + 9} 0xab")
        server.rpc(f"mwh {spare + 14} 0xcdef")
        assert numbers(server.rpc(f"read_memory {spare} 32 6")) == [
            0x11223344, 0x55667788, 0xAB01, 0xCDEF0002, 3, 4]
        assert numbers(server.rpc(f"read_memory {spare + 2} 16 2")) == [0x1122, 0x7788]
        assert numbers(server.rpc(f"read_memory {spare} 64 1")) == [0x5566778811223344]
        for command in "mdw 0x40", "mww 0x40 1", "mdw 0x1003fff8 4", "mww 0x1003fff8 1 4":
            assert "refused the access" in server.rpc.error_of(command)
            assert numbers(server.rpc(f"read_memory {spare} 8 1")) == [0x44]
        server.rpc("resume")
    assert sim.peek(spare + 20) == 4
    assert untouched(sim) == found


@pytest.mark.parametrize("board", BOTH)
def test_written_registers_reach_the_core_and_outlast_the_session(start, board):
    sim = start(board)
    letter, value = ("x", 0x1234567800000000) if board in ARMV8 else ("r", 0x12340000)
    rare = symbols(sim.elf)["rare"].start
    wanted = {**{f"{letter}{i}": value + i for i in (0, 1, 7)}, "sp": 0x10018000, "pc": rare}
    with serve(sim, board) as server:
        server.rpc("reset halt")
        assert pc(server) == symbols(sim.elf)["start"].start
        server.rpc(f"set_reg {{{' '.join(f'{name} {wanted[name]}' for name in wanted)}}}; step")
    assert sim.truth()["state"] == "halted"
    with serve(sim, board) as server:
        assert pc(server) == rare + 4
        for name in f"{letter}1", f"{letter}7", "sp":
            assert numbers(server.rpc(f"dict get [get_reg {name}] {name}")) == [wanted[name]]


@pytest.mark.parametrize("board, control, transmit", [("cortex-a7", 0x6000, 0xEE000E15),
                                                      ("cortex-a53", 0x4000, 0xD5130500)])
def test_words_in_the_debug_channel_survive_a_halt(start, board, control, transmit):
    sim = start(board, halted=True)
    # As firmware that uses the channel would leave it: a word each way. The core's is 0.
    batch(*sim.adapter_commands(), *PORT, "target create apb mem_ap -dap chip.dap -ap-num 0",
          "init", f"mww 0x80410088 {control}; mdw 0x80410088; mww 0x80410084 {transmit}",
          "mww 0x80410080 0xcafe")
    assert sim.truth()["registers"]["channel"] == [0xCAFE, 0]
    with serve(sim, board) as server:
        server.rpc("reg sp; mdw 0x10000000 8; step; resume; halt; resume")
    truth = sim.truth()
    assert (truth["registers"]["channel"], truth["altered_stops"]) == ([0xCAFE, 0], 0)


@pytest.mark.parametrize("board", BOTH)
@pytest.mark.parametrize("wiring", ["srst_only", "srst_only srst_nogate"])
def test_srst_halts_at_the_first_instruction(start, board, wiring):
    sim = start(board)
    found = untouched(sim)
    with serve(sim, board, f"reset_config {wiring}") as server:
        server.rpc("reset halt")
        assert pc(server) == symbols(sim.elf)["start"].start
        server.rpc("reset run")
    assert untouched(sim) == found


@pytest.mark.parametrize("board", BOTH)
def test_memory_while_the_core_runs(start, board):
    sim = start(board)
    found, read = untouched(sim), f"read_memory {symbols(sim.elf)['spare'].start} 32 2"
    with serve(sim, board) as server:
        assert numbers(server.rpc(read)) == [0x11223344, 0x55667788]
        assert "halted for a moment" in server.log
        assert (sim.truth()["halts"], untouched(sim)) == (1, found)

        server.rpc("profile start")
        assert "would disturb the capture" in server.rpc.error_of(read)
        server.rpc("[chip.core0 cget -type] memory_ap 1")
        assert numbers(server.rpc(read)) == [0x11223344, 0x55667788]
    assert sim.truth()["halts"] == 1


@pytest.mark.parametrize("board", ["cortex-a8", "cortex-a72"])
def test_breakpoints_return_after_a_power_down(start, board):
    sim = start(board)
    found, names = untouched(sim), symbols(sim.elf)
    with serve(sim, board) as server:
        server.rpc(f"bp {names['rare'].start} 4 hw; wait_halt")
        sim.fault("power-down")
        assert "powered down" in server.rpc.error_of("poll; halt")
        sim.fault("power-down", 0)
        server.rpc("wait_halt")
        assert pc(server) == names["rare"].start

        server.rpc(f"rbp all; wp {names['rounds'].start} 4 w; resume; wait_halt")
        rounds = sim.peek(names["rounds"].start)
        server.rpc("resume; wait_halt")
        assert sim.peek(names["rounds"].start) == rounds + 1
        server.rpc(f"rwp {names['rounds'].start}; reset run")
    assert untouched(sim) == found


def test_a_stock_target_file_serves(start):
    sim = start("cortex-a55")
    with Server(*sim.adapter_commands(transport="jtag"), "set CHIPCORES 2",
                "source [find target/bcm2711.cfg]") as server:
        server.rpc("targets bcm2711.cpu1; halt")
        assert pc(server) in symbols(sim.elf)["secondary"]
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "halted"]


@pytest.mark.parametrize("board, kind, options, cause", [
    ("cortex-a53", "cortex_a", "", "no ARMv7 core"), ("cortex-a7", "aarch64", "", "no ARMv8 core"),
    ("cortex-a7", "cortex_a", "-coreid 1", "lists 1 cores")])
def test_a_wrong_target_is_named(start, board, kind, options, cause):
    sim = start(board)
    with Server(*sim.adapter_commands(), *PORT,
                f"target create chip.core {kind} -dap chip.dap {options}") as server:
        assert cause in server.log


@pytest.mark.parametrize("board, halt", [
    ("cortex-a7", 0xE1200070), ("cortex-a53", 0xD4400000)])
def test_a_breakpoint_in_the_firmware_halts_once(start, board, halt):
    sim = start(board)
    rare = symbols(sim.elf)["rare"].start
    with serve(sim, board) as server:
        server.rpc(f"halt; mww phys {rare} {halt}; resume; wait_halt")
        assert pc(server) == rare
        server.rpc("step")
        assert pc(server) == rare + 4


def test_a_physical_address_is_refused_while_it_would_be_translated(start):
    sim = start("cortex-a7")
    table, code = 0x10030000, 0x10034000
    program = [0xEE020F10, 0xEE031F10,  # TTBR0 = r0, DACR = r1
               0xEE112F10, 0xE3822001, 0xEE012F10, 0xE1200070]  # SCTLR.M = 1; BKPT
    with serve(sim, "cortex-a7") as server:
        assert "halt the core" in server.rpc.error_of(f"mdw phys {code}")
        server.rpc(f"halt; write_memory {code} 32 {{{' '.join(map(str, program))}}} phys")
        for section in 0x100, 0x7FF:  # RAM, and where the simulator runs a debugger's instructions
            server.rpc(f"mww {table + 4 * section} {section << 20 | 0xC02}")
        server.rpc(f"set_reg {{r0 {table} r1 3 pc {code}}}; reg cpsr 0x1df; resume; wait_halt")
        assert "MMU off" in server.rpc.error_of(f"mww phys {code} 0")
        assert numbers(server.rpc(f"read_memory {code} 32 1")) == program[:1]
