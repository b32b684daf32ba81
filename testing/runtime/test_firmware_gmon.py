"""gmon.out as the firmware writes it by itself, judged by gprof."""
import struct
import subprocess
from pathlib import Path

import pytest

from harness.firmware import symbols
from harness.gprof import flat_profile
from harness.runtime import attach, gprof_calls, instrumented
from harness.sampling import wait_until

BINS = 4096  # so that none holds parts of two functions
CALLS = {"on_main_stack": 100, "on_process_stack": 200}
WRITE_FAILED, COUNT_OVERFLOW = 1, 4


def alone(board="stm32f4", *flags, compiler=""):
    return instrumented("alone", parts=["calls", "gmon", "semihosting"], board=board,
                        flags=["-pg", f"-DOCDPROF_BINS={BINS}", *flags], compiler=compiler)


def variable(sim, name):
    return sim.peek(symbols(sim.elf)[name].start)


def finish(sim, flaws=0):
    wait_until(lambda: sim.run(0.1) or variable(sim, "finished") or variable(sim, "hard_faults"))
    assert (variable(sim, "hard_faults"), variable(sim, "flaws")) == (0, flaws)


def save_from_memory(sim):
    start, size = symbols(sim.elf)["file"].start, variable(sim, "file_size")
    words = [sim.peek(address) for address in range(start, start + size, 4)]
    Path("gmon.out").write_bytes(struct.pack(f"<{len(words)}I", *words)[:size])


def check(elf, seconds):
    profile = flat_profile(elf, "gmon.out")
    assert profile.percents["on_main_stack"] == pytest.approx(25, abs=2)
    assert profile.percents["on_process_stack"] == pytest.approx(75, abs=2)
    assert "while_paused" not in profile.percents
    assert seconds <= profile.total <= 1.06 * seconds  # the handler takes its time too
    assert gprof_calls(elf, "gmon.out").items() >= CALLS.items()


@pytest.mark.parametrize("board, compiler", [
    ("stm32f4", "gcc"), ("rp2040", "gcc"), ("rp2350", "clang")])
def test_without_a_debugger_the_firmware_runs_on_and_writes_by_its_own_means(start_sim, board,
                                                                             compiler):
    sim = start_sim(alone(board, compiler=compiler), board=board)
    finish(sim)
    save_from_memory(sim)
    check(sim.elf, 1)


def test_by_semihosting_under_ocdprof(start_sim):
    sim = start_sim(alone(), halted=True)
    with attach(sim, "stm32f4", "init", "arm semihosting enable", "resume"):
        finish(sim)
    check(sim.elf, 1)


def under_qemu(elf, *options):
    """Returns the console's text. An instruction takes 8 ns, and SysTick counts at 168 MHz."""
    return subprocess.run(
        ["qemu-system-arm", "-M", "netduinoplus2", "-display", "none", "-monitor", "none",
         "-serial", "none", "-no-reboot", "-icount", "3", "-kernel", elf, *options],
        check=True, stderr=subprocess.PIPE, text=True).stderr


def test_by_semihosting_under_qemu_and_without_it():
    elf = alone("stm32f4", "-DRESET_AT_THE_END")
    under_qemu(elf)
    assert not Path("gmon.out").exists()
    assert "gmon.out" not in under_qemu(elf, "-semihosting")
    check(elf, 8e-9 * 168e6)


def test_flaws_are_told_on_the_console():
    elf = alone("stm32f4", "-DRESET_AT_THE_END", "-DOCDPROF_ARCS=2")
    assert "calls were dropped; raise OCDPROF_ARCS" in under_qemu(elf, "-semihosting")
    Path("gmon.out").unlink()
    Path("gmon.out").mkdir()
    assert "gmon.out: cannot write it" in under_qemu(elf, "-semihosting")


def preset_bins(sim, function, samples):
    """Of those that lie wholly within it. Returns their addresses, with the debugger gone."""
    histogram, code = (symbols(sim.elf)[name] for name in ("histogram", function))
    with attach(sim) as server:
        low, size = sim.peek(histogram.start), sim.peek(histogram.start + 4)
        bins = histogram[-4 * BINS::4][(code.start - low) // size + 1:(code.stop - low) // size]
        server.rpc(f"mww {bins.start} {samples} {len(bins)}")
    return bins


def test_bins_beyond_16_bits_at_a_rate_that_is_no_whole_number(start_sim):
    sim = start_sim(alone("stm32f4", "-DTIMER_PERIOD=1600000"))  # 2.5 Hz
    bins = preset_bins(sim, "while_paused", 50000)
    finish(sim)
    save_from_memory(sim)
    assert flat_profile(sim.elf, "gmon.out").total == pytest.approx(len(bins) * 50000 / 2.5 + 1,
                                                                    abs=1)


@pytest.mark.parametrize("board", ["stm32f4", "rp2040"])
def test_an_arc_that_wraps_is_reported(start_sim, board):
    sim = start_sim(alone(board), board=board)
    with attach(sim, board) as server:
        for row in symbols(sim.elf)["ocdprof_calls"][16::16]:
            if sim.peek(row + 8):
                server.rpc(f"mww {row + 8} 0xffffffff")
    finish(sim, flaws=COUNT_OVERFLOW)


def test_a_full_bin_stays_full_and_is_reported(start_sim):
    sim = start_sim(alone())
    bins = preset_bins(sim, "on_process_stack", 2**32 - 1)
    finish(sim, flaws=COUNT_OVERFLOW | WRITE_FAILED)  # the file outgrows the firmware's buffer
    assert {sim.peek(address) for address in bins} == {2**32 - 1}
