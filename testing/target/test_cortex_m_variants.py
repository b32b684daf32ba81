"""What sets real Cortex-M cores apart: the M7's errata and caches, TrustZone, boot ROMs."""
import pytest

from harness.firmware import firmware, symbols
from harness.ocdprof import Server
from harness.sampling import debug_state, sample, wait_until
from harness.tasks import capture, shares_by

DEMCR, DHCSR, DWT_PCSR = 0xE000EDFC, 0xE000EDF0, 0xE000101C
CATCH_RESET = 1


def serve(sim):
    return Server(*sim.adapter_commands(), "source [find target/cortex-m.cfg]",
                  "adapter speed 4000")


def register(server, name):
    return int(server.rpc(f"reg {name}").split()[-1], 16)


@pytest.fixture
def m7(start_sim):
    sim = start_sim(firmware("cached"), board="cortex-m7")
    sim.run(0.001)
    return sim


def test_m7_halts_only_at_the_breakpoint_when_an_interrupt_coincides(m7):
    place = symbols(m7.elf)["critical"].start
    with serve(m7) as server:
        server.rpc(f"bp {place} 2 hw")
        m7.clear()
        for _ in range(30):
            m7.run(0.001)
            server.rpc("wait_halt 60000")
            assert m7.truth()["pc"] == place
            server.rpc("resume")
        handler = symbols(m7.elf)["systick_handler"].start
        assert any(int(stack.split()[0], 16) == handler for stack in m7.truth()["stacks"])


def test_m7_region_outlasts_halts_in_a_handler(m7):
    found = debug_state(m7)
    with serve(m7) as server:
        server.rpc(f"profile start -elf {m7.elf} -from inside -until critical -passes 40")
        wait_until(lambda: server.status()["state"] == "stopped" or "halted due to" in server.log)
        assert "halted due to" not in server.log
    assert debug_state(m7) == found


def test_m7_steps_past_a_pending_interrupt_and_keeps_the_firmware_s_masks(m7):
    at = symbols(m7.elf)
    with serve(m7) as server:
        server.rpc(f"bp {at['critical'].start} 2 hw; wait_halt 60000; rbp all")
        m7.interrupt(0)
        masks = []
        for _ in range(7):
            server.rpc("step")
            assert m7.truth()["pc"] in at["critical"]
            masks.append((register(server, "primask"), register(server, "faultmask")))
        assert masks == [(0, 0), (0, 0), (1, 0), *[(0, 0)] * 4]
        assert [m7.peek(at[name].start) for name in ("primask", "requests")] == [0, 0]
        server.rpc("resume")
        m7.run(0.001)
    assert m7.peek(at["requests"].start) == 1


def test_m7_runs_the_code_that_was_written_into_cached_ram(m7):
    """The simulator reports a breach when the core fetches what its caches would hide."""
    place = symbols(m7.elf)["in_ram"].start
    with serve(m7) as server:
        server.rpc(f"halt; bp {place} 2; resume; wait_halt 60000")
        assert m7.truth()["pc"] == place
        server.rpc(f"rbp all; dump_image code.bin {place} 8; load_image code.bin {place}; resume")
        m7.clear()
        m7.run(0.001)
    assert m7.truth()["calls"]["in_ram"] > 1


@pytest.mark.parametrize("method", ["pcsr", "halt"])
def test_handlers_are_named_from_the_table_of_their_own_security_state(start_sim, method):
    sim = start_sim(firmware("trustzone"), board="cortex-m33")
    found = debug_state(sim)
    with serve(sim) as server:
        capture(sim, server, 600, f"-exceptions on -budget 100 -method {method}")
    assert shares_by("exception") == pytest.approx(
        {"Thread": 50, "IRQ 0 (secure_handler)": 30, "IRQ 1 (irq1_handler)": 20}, abs=9)
    assert debug_state(sim) == found


def test_secure_time_goes_to_no_other_code(start_sim):
    sim = start_sim(firmware("trustzone"), board="cortex-m33-ns")
    with serve(sim) as server:
        for options in "-method halt", f"-stacks on -elf {sim.elf}":
            assert "forbids Secure debug" in server.rpc.error_of(f"profile start {options}")
        status = capture(sim, server, 5000, "-exceptions on")
    assert sim.truth()["halts"] == 0
    assert status["invalid"] / status["samples"] == pytest.approx(0.55, abs=0.04)
    shares = shares_by("symbol")
    assert [shares["caller"], shares["irq1_handler"]] == pytest.approx([25, 20], abs=3)
    assert {"IRQ 0", "IRQ 1 (irq1_handler)"} <= set(shares_by("exception"))


@pytest.mark.parametrize("board, missed", [("cortex-m7", False), ("cortex-m33", True)])
def test_reset_halt_tells_when_the_core_has_run(start_sim, board, missed):
    sim = start_sim(firmware("mix"), board=board)
    with serve(sim) as server:
        server.rpc("reset halt")
        assert (sim.truth()["pc"] != symbols(sim.elf)["reset_handler"].start) == missed
        assert ("did not halt at its reset vector" in server.log) == missed


def test_a_vector_catch_that_was_left_inert_stays_so(start_sim):
    sim = start_sim(firmware("mix"), board="cortex-m7")
    with serve(sim) as server:
        server.rpc(f"mww {DEMCR} {CATCH_RESET}")
    found = debug_state(sim)
    assert found["demcr"] == CATCH_RESET
    with serve(sim) as server:
        sim.fault("reset", after=1500)
        sample(server, 500, "-method halt -budget 100")
        assert sim.truth()["resets"] == 1
    assert debug_state(sim) == found


def test_a_live_vector_catch_of_another_debugger_is_named(start_sim):
    sim = start_sim(firmware("mix"), board="cortex-m7")
    with serve(sim) as server:
        server.rpc(f"mww {DEMCR} {CATCH_RESET}; mww {DHCSR} 0xA05F0001")
    with serve(sim) as server:
        assert "another debugger has left vector catches on" in server.log


def test_scripts_can_use_the_dwt_without_turning_it_on(start_sim):
    sim = start_sim(firmware("mix"), board="cortex-m7")
    found = debug_state(sim)
    with serve(sim) as server:
        pc = int(server.rpc(f"read_memory {DWT_PCSR} 32 1"), 0)
        assert any(pc in addresses for addresses in symbols(sim.elf).values())
    assert debug_state(sim) == found


@pytest.mark.parametrize("program, flags, second", [
    ("dispatcher", ["-g0"], "IRQ 1 (transmit)"),
    ("forwarded", [], "IRQ 1 ([0x20000000-0x2000ffff])")])
def test_handlers_behind_a_second_table_are_named(start_sim, program, flags, second):
    sim = start_sim(firmware(program, flags=flags), board="cortex-m7")
    with serve(sim) as server:
        capture(sim, server, 1000, "-exceptions on")
    assert shares_by("exception") == pytest.approx(
        {"Thread": 50, "IRQ 0 (receive)": 30, second: 20}, abs=8)
