"""-stacks on, on the cores that are sampled by pausing them."""
import subprocess
from pathlib import Path

import pytest

from harness import qemu, riscv, sampling
from harness.application import application, serve, untouched
from harness.firmware import firmware
from harness.ocdprof import Server
from harness.stacks import names, take_stacks

SAMPLES = 120


@pytest.mark.parametrize("board, compiler, flags", [
    ("cortex-a9", "gcc", "-O2"), ("cortex-r5", "clang", "-O2"),
    ("cortex-a53", "clang", "-O2 -mbranch-protection=standard"),
    ("cortex-a53", "clang", "-Os -fomit-frame-pointer")])
def test_application_core_stacks_are_right(start_sim, board, compiler, flags):
    sim = start_sim(application(board, "calls", flags, compiler), board=board, packet_size=512)
    sim.run(0.01)
    with serve(sim, board) as server:
        verdict = take_stacks(sim, server, SAMPLES)
    assert not verdict.wrong and not verdict.cut
    assert max(map(len, verdict.right)) >= 6


@pytest.mark.parametrize("board, module, level", [("rv32", riscv.PROGRAM_ONLY, "-O2"),
                                                  ("rv64", riscv.FULL, "-O0")])
def test_riscv_stacks_are_right_through_traps(start_sim, board, module, level):
    sim = start_sim(firmware("calls", board=board, flags=[level]), board=board, riscv=module,
                    packet_size=512)
    sim.run(0.01)
    found = riscv.debug_state(sim)
    with riscv.serve(sim, board) as server:
        verdict = take_stacks(sim, server, SAMPLES)
    assert not verdict.wrong and not verdict.cut and riscv.debug_state(sim) == found
    assert any({"trap_handler", "main"} <= set(names(sim.elf, stack)) for stack in verdict.right)


def test_riscv_stacks_lead_through_shared_prologues_and_epilogues(start_sim):
    sim = start_sim(firmware("calls", board="rv32", flags=["-Os", "-msave-restore"],
                             compiler="gcc"), board="rv32", packet_size=512)
    sim.run(0.01)
    with riscv.serve(sim, "rv32") as server:
        verdict = take_stacks(sim, server, 2 * SAMPLES)
    assert not verdict.cut
    # GCC 12 misdescribes one instruction, after a large frame is freed.
    assert all("large_frame" in names(sim.elf, stack) for stack in verdict.wrong)
    assert any(names(sim.elf, stack)[0].startswith("__riscv_save") for stack in verdict.right)


def test_stacks_are_right_through_a_gdb_server(start_sim):
    sim = start_sim(firmware("calls", flags=["-O2", "-DON_PSP"]), packet_size=512)
    sim.run(0.01)
    with sampling.serve(sim) as other, Server(*qemu.config(other.port("gdb"))) as server:
        verdict = take_stacks(sim, server, SAMPLES)
    assert not verdict.wrong and not verdict.cut
    assert any({"systick_handler", "main"} <= set(names(sim.elf, stack)) for stack in verdict.right)


def test_signed_return_addresses_are_followed(monkeypatch):
    monkeypatch.setitem(qemu.MACHINES, "signing", qemu.Machine(
        "aarch64 -M virt -cpu max,pauth-impdef=on", "aarch64-linux-gnu-",
        f"{qemu.CLANG} --target=aarch64-none-elf -march=armv8.3-a "
        "-mbranch-protection=pac-ret+leaf portable.c", 0x4100_0000))
    with qemu.qemu("signing") as machine, Server(*qemu.config(machine.port)) as server:
        sampling.sample(server, 30, f"-stacks on -budget 100 -elf {machine.elf}")
        server.rpc("profile save out.folded")
        server.rpc(f"halt; bp {qemu.addresses(machine.elf)['heavy'] + 4} 4 hw; resume; wait_halt")
        assert int(server.rpc("dict get [get_reg x30] x30"), 16) >> 48  # it does sign them
    stacks = Path("out.folded").read_text()
    assert "main;heavy " in stacks and "unknown" not in stacks


def test_a_corrupt_stack_is_cut_and_a_fault_leaves_no_trace(start_sim):
    sim = start_sim(application("cortex-a7", "smashed", "-mthumb", "gcc"), board="cortex-a7",
                    packet_size=512)
    found = untouched(sim)
    with serve(sim, "cortex-a7") as server:
        verdict = take_stacks(sim, server, SAMPLES, "-stack-memory 0x30000000-0x30001000")
        assert server.status()["lost"] == 0
    assert not verdict.wrong and untouched(sim) == found
    assert {names(sim.elf, stack)[0] for stack in verdict.cut} == {
        "wild_return", "wild_frame", "wild_stack", "bottomless"}
    assert "leads to 0x4000100" in server.log


def test_only_known_memory_is_read(start_sim):
    subprocess.run(["llvm-objcopy", "--strip-symbol=stack_top",
                    application("cortex-a53", "calls", "-O2", "clang"), "calls.elf"], check=True)
    sim = start_sim(Path("calls.elf").resolve(), board="cortex-a53", packet_size=512)
    sim.run(0.01)
    with serve(sim, "cortex-a53") as server:
        verdict = take_stacks(sim, server, 20)
        assert max(map(len, verdict.cut)) <= 2  # as far as the link register goes
        assert server.log.count("say so with -stack-memory") == 1
        assert "two rising addresses" in server.rpc.error_of("profile start -stack-memory 8-4")

        server.rpc("profile reset; profile configure -stack-memory 0x1001f000-0x10020000")
        assert take_stacks(sim, server, 20).percent_right == 100
