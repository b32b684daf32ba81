"""The simulated core, its debug units and its ground truth."""
import subprocess
import time
from pathlib import Path

import pytest

from harness.firmware import firmware, symbols
from harness.paths import PREFIX, SIMULATOR
from harness.sim import ControlError
from harness.swd import attach

DFSR, AIRCR = 0xE000ED30, 0xE000ED0C
DHCSR, DCRSR, DCRDR, DEMCR = range(0xE000EDF0, 0xE000EE00, 4)
DWT_CTRL, CYCCNT, PCSR = 0xE0001000, 0xE0001004, 0xE000101C
RUN, HALT, STEP = 0xA05F0001, 0xA05F0003, 0xA05F0005
S_REGRDY, S_HALT, S_SLEEP, S_RESET_ST = 1 << 16, 1 << 17, 1 << 18, 1 << 25
TRCENA = 1 << 24


def variable(sim, name):
    return sim.peek(symbols(sim.elf)[name].start)


@pytest.mark.parametrize("program, shares", [
    ("mix", {"heavy": 50, "medium": 30, "light": 15, "rare": 5}),
    ("spin", {"spin": 100}),
    ("ram", {"in_flash": 60, "in_ram": 40}),
    ("tick", {"load": 30, "idle": 70}),
    ("sleeper", {"work": 10, "doze": 90}),
])
def test_the_truth_has_the_shares_that_firmware_was_built_for(start_sim, program, shares):
    sim = start_sim(program)
    sim.run(0.002)
    sim.clear()
    sim.run(0.25)
    assert {name: sim.shares()[name] for name in shares} == pytest.approx(shares, abs=0.4)
    assert sim.truth()["cycles"] == pytest.approx(1e6, abs=1)


def test_the_installed_demo_works_and_sleeps(start_sim):
    sim = start_sim(PREFIX / "share/ocdprof/demo/demo.elf")
    sim.run(0.1)
    assert min(sim.shares()[name] for name in ("low_pass_filter", "bubble_sort", "crc32")) > 5
    assert sim.truth()["sleep_cycles"] > 0


@pytest.mark.parametrize("board", ["stm32f4", "rp2040"])
def test_firmware_finds_the_core_sound(start_sim, board):
    sim = start_sim("selftest", board=board)
    sim.run(0.1)
    assert (variable(sim, "failed_line"), variable(sim, "rounds") > 100) == (0, True)


def test_stepping_runs_the_same_instructions_as_running(start_sim):
    """Also through IT blocks and exceptions."""
    stepped, run = start_sim("selftest", halted=True), start_sim("selftest")
    host = attach(stepped)
    host.store(0xE0002008, 0x40000000 | symbols(stepped.elf)["check_conditions"].start | 1)
    host.store(0xE0002000, 3)
    host.store(DHCSR, RUN)
    stepped.run(0.01)
    host.store(0xE0002000, 2)
    for _ in range(400):
        host.store(DHCSR, STEP)

    run.run(stepped.truth()["cycles"] // 4 * 1e-6)
    for name, cycles in stepped.truth()["functions"].items():
        assert run.truth()["functions"][name] == pytest.approx(cycles, abs=3), name
    assert stepped.truth()["functions"]["check_conditions"] > 250
    host.store(DHCSR, RUN)
    stepped.run(0.01)
    assert variable(stepped, "failed_line") == 0


def test_an_external_interrupt_becomes_active_once_enabled(start_sim):
    sim = start_sim("selftest")
    sim.run(0.001)
    host = attach(sim)
    host.store(DHCSR, HALT)
    sim.interrupt(7)
    assert host.load(0xE000E200) & 1 << 7
    host.store(0xE000E100, 1 << 7)
    host.store(DHCSR, RUN)
    sim.run(0.001)
    assert host.load(0xE000E300) & 1 << 7


@pytest.mark.parametrize("pcsr", ["present", "absent", "stub"])
def test_pcsr(start_sim, pcsr):
    sim = start_sim("spin", pcsr=pcsr, breaches_allowed=True)
    host = attach(sim)
    assert host.load(PCSR) == 0x40000000
    assert sim.truth()["breaches"] == ["DWT register 0x1c was used without DEMCR.TRCENA"]

    host.store(DEMCR, TRCENA)
    running = host.load(PCSR)
    host.store(DHCSR, HALT)
    assert (running, host.load(PCSR)) == {
        "present": (symbols(sim.elf)["spin"].start, 0xFFFFFFFF),
        "absent": (0, 0),
        "stub": (0xFFFFFFFF, 0xFFFFFFFF),
    }[pcsr]


def test_cyccnt_and_the_truth_agree_on_a_stop(sim):
    host = attach(sim)
    host.store(DEMCR, TRCENA)
    host.store(DWT_CTRL, 1)
    sim.clear()
    before = host.load(CYCCNT)
    host.store(DHCSR, HALT)
    sim.run(0.01)
    host.store(DHCSR, RUN)
    counted = host.load(CYCCNT) - before
    truth = sim.truth()
    assert counted == truth["cycles"] - 3 * 46
    assert truth["halts"] == 1
    assert truth["stopped_seconds"] == pytest.approx(0.01 + 3 * 46 / 4e6, abs=1e-6)


def test_a_halt_ends_sleep(start_sim):
    sim = start_sim("sleeper")
    host = attach(sim)
    assert host.load(DHCSR) & S_SLEEP
    host.store(DHCSR, HALT)
    assert host.load(DHCSR) & (S_SLEEP | S_HALT) == S_HALT
    assert sim.truth()["pc"] in symbols(sim.elf)["doze"]


def test_a_slow_core_leaves_dcrdr_stale(sim):
    host = attach(sim)
    sim.fault("slow-halt", 500)
    sim.fault("slow-register", 500)
    host.store(DCRDR, 42)
    host.store(DHCSR, HALT)
    host.store(DCRSR, 15)
    assert host.load(DHCSR) & (S_HALT | S_REGRDY) == 0
    sim.run(0.001)
    host.store(DCRSR, 15)
    assert (host.load(DHCSR) & (S_HALT | S_REGRDY), host.load(DCRDR)) == (S_HALT, 42)
    sim.run(0.001)
    assert host.load(DCRDR) == sim.truth()["pc"]


@pytest.mark.parametrize("address, value, breach", [
    (DHCSR, 3, "DHCSR was written without its key"),
    (DHCSR, RUN | 8, "C_MASKINTS changed, but the core was not kept halted"),
    (DCRSR, 15, "DCRSR was written while the core was running"),
    (AIRCR, 4, "AIRCR was written without its key"),
])
def test_misuse_of_core_debug_is_a_breach(start_sim, address, value, breach):
    sim = start_sim(breaches_allowed=True)
    host = attach(sim)
    host.load(DHCSR)
    host.store(address, value)
    assert (sim.truth()["breaches"], sim.truth()["state"]) == ([breach], "running")


def test_an_external_halt_shows_in_dfsr(sim):
    host = attach(sim)
    host.store(DHCSR, RUN)
    sim.fault("external-halt")
    assert (sim.truth()["state"], host.load(DFSR)) == ("halted", 1 << 4)


@pytest.mark.parametrize("cause", ["sysresetreq", "vectreset", "srst", "fault"])
def test_a_reset_is_sticky_and_can_be_caught(sim, cause):
    host = attach(sim)
    host.store(DHCSR, RUN)
    host.store(DEMCR, 1)
    host.load(DHCSR)
    if cause == "srst":
        host.set_srst(True)
        host.set_srst(False)
    elif cause == "fault":
        sim.fault("reset")
    else:
        host.store(AIRCR, 0x05FA0004 if cause == "sysresetreq" else 0x05FA0001)
    assert [host.load(DHCSR) & (S_RESET_ST | S_HALT) for _ in range(2)] == [S_RESET_ST | S_HALT,
                                                                            S_HALT]
    assert (sim.truth()["resets"], sim.truth()["pc"]) == (
        1, symbols(sim.elf)["reset_handler"].start)


def test_firmware_without_a_vector_table_locks_up_and_can_be_halted(start_sim, capfd):
    sim = start_sim(firmware("spin", flags=["-Wl,--section-start=.vectors=0x08004000,-n"]))
    sim.run(0.001)
    assert sim.truth()["state"] == "lockup"
    assert "vector table" in capfd.readouterr().err
    host = attach(sim)
    host.store(DHCSR, HALT)
    assert host.load(DHCSR) & S_HALT


def test_without_lockstep_the_core_follows_the_wall_clock(start_sim):
    started = time.monotonic()
    sim = start_sim(lockstep=False)
    time.sleep(0.1)
    assert 0.1 <= sim.truth()["cycles"] / 4e6 <= time.monotonic() - started


@pytest.mark.parametrize("line, reason", [
    ("dance", "unknown command 'dance'"),
    ("run", "usage: run MICROSECONDS"),
    ("run soon", "soon"),
    ("fault gremlins", "unknown fault 'gremlins'; there are: wait"),
    ("peek 0x60000000", "no memory at 0x60000000"),
    ("interrupt 32", "no interrupt 32"),
])
def test_a_bad_control_command_is_refused(sim, line, reason):
    with pytest.raises(ControlError, match=reason):
        sim.command(line)


@pytest.mark.parametrize("arguments, reason", [
    ([], "name one ELF file"),
    (["missing.elf"], "missing.elf"),
    ([__file__], "not an ELF file"),
    (["cut.elf"], "cut short"),
    ([SIMULATOR], "another kind of processor"),
    (["--board=rp2040", "mix.elf"], "no memory for"),
    (["--board=z80", "mix.elf"], "one of stm32f4, rp2040"),
    (["--packet-size=1", "mix.elf"], "--packet-size"),
    (["--core-clock=168000000", "mix.elf"], "needs --lockstep"),
])
def test_a_bad_command_line_is_refused(arguments, reason):
    Path("mix.elf").symlink_to(firmware("mix"))
    Path("cut.elf").write_bytes(firmware("mix").read_bytes()[:1000])
    result = subprocess.run([SIMULATOR, *arguments], input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr
