"""-stacks on, on a Cortex-M, against the simulator's true call stacks."""
import subprocess
from pathlib import Path

import pytest

from harness.firmware import DEMO, PROGRAMS, firmware, symbols
from harness.ocdprof import Server, run
from harness.reports import board_flags, report
from harness.sampling import debug_state, gather, serve, wait_until
from harness.stacks import built_by, judge, names, take_stacks

CALLS = PROGRAMS / "calls.c"
KERNEL = [DEMO / "demo.c", DEMO / "kernel.c"]


@pytest.fixture
def sampled(start_sim):
    """Samples firmware on either board, and gives the verdict."""
    def sample(elf, count, board="stm32f4", options=""):
        sim = start_sim(elf, board=board, packet_size=512)
        sim.run(0.01)
        rp2040 = ["set USE_CORE 0", "source [find target/rp2040.cfg]", "adapter speed 4000"]
        with serve(sim) if board == "stm32f4" else Server(*sim.adapter_commands(), *rp2040) as ours:
            return take_stacks(sim, ours, count, options)
    return sample


@pytest.mark.parametrize("compiler, board, flags", [
    ("gcc", "stm32f4", "-O2 -DON_PSP"), ("gcc", "rp2040", "-O2"),
    ("clang", "stm32f4", "-O2"), ("clang", "rp2040", "-O2 -DON_PSP")])
def test_every_stack_is_right_through_epilogues_and_nested_interrupts(sampled, compiler, board,
                                                                      flags):
    elf = built_by(compiler, CALLS, board=board, flags=f"-g {flags}")
    verdict = sampled(elf, 600, board)
    assert not verdict.wrong and not verdict.cut
    assert any({"irq0_handler", "systick_handler", "main"} <= set(names(elf, stack))
               for stack in verdict.right)


@pytest.mark.parametrize("compiler, board", [("gcc", "rp2040"), ("clang", "stm32f4")])
def test_stacks_are_right_under_a_preemptive_kernel(sampled, compiler, board):
    elf = built_by(compiler, *KERNEL, board=board, flags="-g -O2")
    verdict = sampled(elf, 1000, board)
    assert verdict.percent_right >= 99
    assert {"analyse", "log_results", "control"} <= {
        name for stack in verdict.right for name in names(elf, stack)}


def test_code_without_unwind_data_is_traced_or_cut_but_never_guessed(sampled):
    elf = built_by("gcc", CALLS, board="stm32f4", flags="-O2")
    verdict = sampled(elf, 600)
    assert not verdict.wrong
    assert {names(elf, stack)[-1] for stack in verdict.cut} <= {"variable_frame"}
    assert any(names(elf, stack)[:2] == ["recursive"] * 2 for stack in verdict.right)


@pytest.mark.parametrize("compiler, board, flags", [
    ("gcc", "stm32f4", "-O2"), ("gcc", "rp2040", "-O0"), ("clang", "stm32f4", "-O2")])
def test_arm_exception_tables_serve_where_there_is_no_dwarf(sampled, compiler, board, flags):
    Path("personality.c").write_text(
        "".join(f"void __aeabi_unwind_cpp_pr{model}(void) {{}}\n" for model in range(3)))
    elf = built_by(compiler, CALLS, Path("personality.c"), board=board,
                   flags=f"-funwind-tables {flags}")
    verdict = sampled(elf, 600, board)
    assert not verdict.wrong and verdict.percent_right >= 85
    assert {names(elf, stack)[-1] for stack in verdict.cut} <= {"large_frame", "variable_frame"}
    assert {"large_frame", "variable_frame"} <= {
        name for stack in verdict.right for name in names(elf, stack)[1:]}


def test_discarded_functions_do_not_hide_firmware_at_address_zero(sampled, tmp_path):
    unused = tmp_path / "unused.c"
    unused.write_text("volatile int v; void f(void); void unused(void) { f();" + "v++;" * 200 + "}")
    (tmp_path / "stm32f4.ld").write_text(
        (DEMO / "stm32f4.ld").read_text().replace("0x08000000", "0"))
    elf = firmware(unused, "deep", flags=["-ffunction-sections", "-Wl,--gc-sections"])
    assert symbols(elf)["main"].start < 0x400
    assert sampled(elf, 50).percent_right == 100


def test_a_corrupt_stack_is_cut_and_no_peripheral_is_read(start_sim):
    sim = start_sim("smashed", packet_size=512)
    with serve(sim) as server:
        before = debug_state(sim)
        sim.clear()
        verdict = take_stacks(sim, server, 300)
        assert server.status()["lost"] == 0
        assert debug_state(sim) == before
        assert sim.truth()["peripheral_reads"] == 0
        server.rpc("mdw 0x40001000")
        assert sim.truth()["peripheral_reads"] == 1
    assert not verdict.wrong
    assert {(names(sim.elf, stack)[0], len(stack)) for stack in verdict.cut} == {
        ("wild_return", 1), ("wild_frame", 1), ("wild_stack", 1), ("bottomless", 256)}
    assert report("stacks.pb.gz")["cut"] == verdict.cut.total()
    assert "stacks are cut" in run("report", "stacks.pb.gz").stdout
    unknown = report("stacks.pb.gz", "--by", "graph")["rows"]
    assert {row["name"]: row["total"]["samples"] for row in unknown}[
        "[unknown callers]"] == verdict.cut.total()


@pytest.mark.parametrize("fault, amount", [
    ("slow-halt", 300), ("slow-register", 300), ("parity", 1), ("no-answer", 3), ("reset", 1)])
def test_faults_spoil_no_stack_and_leave_the_core_running(start_sim, fault, amount):
    sim = start_sim("deep", breaches_allowed=fault == "reset")
    with serve(sim) as server:
        server.rpc(f"profile start -stacks on -budget 100 -elf {sim.elf}")
        for after in (11, 37, 62):
            gather(server, 10)
            sim.fault(fault, amount, after=after)
        gather(server, 10)
        server.rpc("profile stop; profile save stacks.pb.gz")
        assert sim.truth()["state"] == "running"
    assert not judge(sim, "stacks.pb.gz").wrong
    # A reset cannot call back the rest of a batch that reads registers.
    assert set(sim.truth()["breaches"]) <= {"DCRSR was written while the core was running"}


def test_a_halt_that_a_reset_has_cancelled_is_not_waited_for(start_sim):
    sim = start_sim("deep", breaches_allowed=True)
    with serve(sim, "debug_level 3") as server:
        server.rpc(f"profile start -stacks on -budget 100 -elf {sim.elf}")
        for resets, transfers in enumerate(range(1, 120, 3), sim.truth()["resets"]):
            sim.fault("reset", after=transfers)
            wait_until(lambda: sim.truth()["resets"] > resets)
            gather(server, 3)
        server.rpc("profile stop; profile save stacks.pb.gz")
        assert "does not halt" not in server.log
        assert sim.truth()["state"] == "running"
    assert not judge(sim, "stacks.pb.gz").wrong


def test_a_breakpoint_stops_the_core_for_good(start_sim):
    sim = start_sim("deep")
    address = symbols(sim.elf)["light"].start
    with serve(sim) as server:
        server.rpc(f"profile start -stacks on -budget 100 -elf {sim.elf}")
        gather(server, 20)
        server.rpc(f"bp {address} 2 hw")
        wait_until(lambda: server.rpc("stm32f4x.cpu curstate") == "halted")
        server.rpc("profile stop")
        assert (sim.truth()["state"], sim.truth()["pc"]) == ("halted", address)


def test_stacks_within_a_region(start_sim):
    sim = start_sim("deep")
    with serve(sim) as server:
        verdict = take_stacks(sim, server, 30, "-from heavy -until first")
    assert verdict.percent_right == 100
    assert "light" not in {names(sim.elf, stack)[0] for stack in verdict.right}


def test_auto_halts_and_says_why(start_sim):
    sim = start_sim("deep")
    result = run("record", *board_flags(sim), "-t", "0.2", "--stacks", "on", "--elf", sim.elf)
    assert "stacks can be read only from a halted core" in result.stderr
    assert "by halt" in result.stdout and "Total" in result.stdout


def test_refusals_say_what_to_do_and_touch_nothing(start_sim):
    sim = start_sim("deep")
    subprocess.run(["arm-none-eabi-strip", "-g", sim.elf, "-o", "bare.elf"], check=True)
    for flags, message in [(["--elf", "bare.elf"], "bare.elf has no unwind data; compile with -g"),
                           ([], "name it with -elf"),
                           (["--elf", sim.elf, "--method", "pcsr"], "promises not to halt")]:
        assert message in run("record", *board_flags(sim), "-t", "1", "--stacks", "on", *flags,
                              status=1).stderr
    assert sim.truth()["halts"] == 0
